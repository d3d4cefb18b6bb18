"""The two ends of a replay: `step_tracer.py` makes a program for the passes, and `code.py` writes it."""
