"""Indexes, each of which finds nearest neighbours among a set of rows in its own way."""
