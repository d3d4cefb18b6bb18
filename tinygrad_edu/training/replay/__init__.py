"""How `fit` takes its steps quickly: it traces one, compiles it, and replays it. The plain step is the truth.

`replayer.py` decides when. `tracing.py` and `traced_step.py` turn `train_step` into a program, and
`compiled.py` runs that. `updates.py` stands in for the optimizer. `inventory.py` knows what the step depends
on, and `own_code.py` whose code it is.
"""
