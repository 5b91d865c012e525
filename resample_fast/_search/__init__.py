"""Neighbour search: indexes over blocks of rows, and the questions that samplers ask of them."""

# Here, where the command line can read them without importing NumPy.
ROUTES = ("exact", "approximate", "cuda")
