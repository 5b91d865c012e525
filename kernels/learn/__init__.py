"""What is learnt from rows and their neighbours: votes, weights and decision stumps."""
