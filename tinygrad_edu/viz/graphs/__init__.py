"""Drawing and explaining a computation graph.

`trace.py` reads the graph, with `names.py` and `notation.py`. From a trace, `explanation.py` writes out the
chain rule, and `composing.py` makes a picture: `diagram.py` chooses the cards and edges, `cards.py` and
`sketching.py` write their labels for `layout/` to place, and `steps.py` narrates them.
"""
