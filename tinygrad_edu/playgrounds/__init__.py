"""The playground: one web page, which only draws, and the Python that answers its every question.

Begin with `engine.py`, which lists the messages. Then, for each of the page's three views:

- Train: `settings.py`, `presets.py`, `points.py` and `own_table.py` say what is trained, `run.py` trains it,
  and `frames.py` says how it looks, with the help of `pixels.py`. `advice.py` says what is wrong with it,
  `one_weight.py` writes a weight's chain rule, and `program.py` the Python that repeats the run.
- Formula: `formulas.py`.
- Digit: `digits.py`, with `strokes.py` before it and the network of `digit_network.py`.

`server.py` and `static_site.py` are the two ways to put the page before somebody. The page itself is in
`page/`: start at `main.js`.
"""

from tinygrad_edu.playgrounds.server import playground

__all__ = ["playground"]
