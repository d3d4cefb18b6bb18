"""Writing a program as Python that needs only NumPy. Begin with `source.py`."""
