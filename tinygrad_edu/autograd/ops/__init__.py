"""Every built-in op, a file for each family. Begin with `arithmetic.py`."""
