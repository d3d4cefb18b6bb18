"""Deciding where each box and arrow of a picture goes. Nothing here knows what they stand for.

`sketch.py` says what is to be placed, and `arrange.py` chooses who places it: `chain.py` if it has no
branches, `branching.py` if it has, and `ranks.py` if it is also large. Lengths are in points, 72 to an inch.
"""
