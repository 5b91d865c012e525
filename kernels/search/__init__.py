"""Exact nearest neighbours on the CPU."""
