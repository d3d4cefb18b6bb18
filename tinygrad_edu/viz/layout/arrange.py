"""Choosing the layout that suits a sketch."""

from typing import Any

from tinygrad_edu.viz.layout.branching import branching_layout
from tinygrad_edu.viz.layout.chain import chain_layout
from tinygrad_edu.viz.layout.frame import Frame
from tinygrad_edu.viz.layout.ranks import ranked_layout
from tinygrad_edu.viz.layout.sketch import Sketch


def arrange(sketch: Sketch, heading: str, frame: Frame, usual_axis: int) -> Any:
    """The Graphviz graph."""
    if sketch.is_chain:
        return chain_layout(sketch, heading, frame, usual_axis)
    return (ranked_layout if sketch.is_large else branching_layout)(
        sketch, heading, frame.axis_or(usual_axis)
    )
