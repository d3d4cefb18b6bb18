"""A computation as data: a `Program`, which can be run again, differentiated, exported, or written as Python.

Read `program.py` first. A program comes from a recorded graph (`from_graph.py`) or from watching code run
(`tracing.py`). `differentiation.py` adds its backward pass, and `writing/` turns it into Python.
"""
