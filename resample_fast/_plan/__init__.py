"""Plans: where each output row comes from, without touching the data."""
