"""The colours and the typeface that every picture and plot shares."""

INK = "#1f2933"
FAINT = "#52606d"
RULE = "#8896a6"
BAND = {"style": "rounded,filled", "fillcolor": "#f7f9fb", "color": "#c5d0db"}
GRADIENT = "#86196e"
GRADIENT_TINT = "#fbeef7"
ALARM = "#c81e1e"
HIGHLIGHT = "#f0a500"
GOOD = "#009e73"
GRID = "#e4e7eb"
NEGATIVE = "#cc5500"
POSITIVE = "#08519c"
ROLES = {"parameter": "#ffe9a8", "data": "#e4e7eb", "computed": "#dceaf7", "folded": "#d9f0e1"}
# Told apart by people with any common colour blindness; after the seventh, only by most.
CLASSES = (
    POSITIVE,
    NEGATIVE,
    GOOD,
    GRADIENT,
    "#56b4e9",
    "#e6b800",
    "#52606d",
    "#cc79a7",
    "#7a4f1d",
    "#8fbf26",
)
FONT = "Helvetica,Arial,Liberation Sans,DejaVu Sans,sans-serif"


def tint(colour: str, strength: float) -> str:
    """The colour mixed with white: none of it at 0, all of it at 1.

    >>> tint("#000000", 0.5)
    '#808080'
    """
    return "#" + "".join(f"{round(255 + (part - 255) * strength):02x}" for part in bytes.fromhex(colour[1:]))


def signed_colour(share: float) -> str:
    """Orange for -1, white for 0 and blue for 1."""
    return tint(POSITIVE if share > 0 else NEGATIVE, min(abs(share), 1))
