"""A computation as data: a `Program`, which can be run again, differentiated, exported, or written as Python.

Read `program.py` first. A program comes from a recorded graph (`from_graph.py`) or from watching code run
(`tracing.py`). `differentiation.py` adds its backward pass, and `writing/` turns it into Python.

To make `fit` quick, `replaying/` traces a training step and writes it as fast NumPy code. In between, each of
the `passes/` improves the program in one way, some by calling on the `kernels/`.
"""
