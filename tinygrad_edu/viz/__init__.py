"""Pictures, explanations, written programs and plots. Nothing below this floor draws anything."""

from tinygrad_edu.viz.animation import Animation, animate
from tinygrad_edu.viz.code.listing import to_python
from tinygrad_edu.viz.drawing import draw, explain
from tinygrad_edu.viz.plots.images import plot_images
from tinygrad_edu.viz.plots.models import plot_decision_boundary, plot_feature_maps, plot_filters
from tinygrad_edu.viz.plots.results import plot

__all__ = [
    "Animation",
    "animate",
    "draw",
    "explain",
    "plot",
    "plot_decision_boundary",
    "plot_feature_maps",
    "plot_filters",
    "plot_images",
    "to_python",
]
