"""Drawing and explaining a computation graph.

`trace.py` reads the graph, with `names.py` and `notation.py`. From a trace, `explanation.py` writes out
the chain rule; `diagram.py` gathers the cards, which `chain.py` or `branching.py` lays out; and
`steps.py` narrates them.
"""
