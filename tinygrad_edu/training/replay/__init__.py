"""How `fit` takes its steps quickly: it traces one, compiles it, and replays it. The plain step is the truth.

`replayer.py` decides when. `tracing.py` turns `train_step` into a program, and `compiled.py` runs that.
`inventory.py` knows what the step depends on, and `updates.py` stands in for the optimizer.
"""
