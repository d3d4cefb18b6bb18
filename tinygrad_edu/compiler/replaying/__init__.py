"""The two ends of a replay: `tracing.py` makes the program for the passes, and `code.py` writes it out."""
