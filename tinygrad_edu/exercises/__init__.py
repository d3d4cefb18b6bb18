"""Exercises with a checker: write the course's functions, and then a small framework of your own.

`tinygrad-edu learn` sets them out as files. In a notebook, `check` runs the same checks on one function.
"""

from tinygrad_edu.exercises.notebook import check
from tinygrad_edu.exercises.result import Result

__all__ = ["Result", "check"]
