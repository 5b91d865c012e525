"""The GPU's filter for nearest neighbours."""
