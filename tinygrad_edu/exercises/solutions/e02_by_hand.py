"""Backpropagation by hand: forward through the small steps, and then back by the chain rule."""


def by_hand(w: float, x: float, b: float, y: float) -> dict[str, float]:
    """The value of J, and its derivative by each step and by each parameter."""
    c = w * x
    a = c + b
    d = a - y
    J = d**2 / 2

    dJ_dd = d
    dJ_da = dJ_dd * 1
    dJ_dc = dJ_da * 1
    dJ_db = dJ_da * 1
    dJ_dw = dJ_dc * x
    return {"J": J, "dJ_dd": dJ_dd, "dJ_da": dJ_da, "dJ_dc": dJ_dc, "dJ_db": dJ_db, "dJ_dw": dJ_dw}
