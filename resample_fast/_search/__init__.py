"""Neighbour search: indexes over blocks of rows, and the questions that samplers ask of them."""
