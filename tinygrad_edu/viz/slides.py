"""The steps through a picture, as slides in one PDF."""

import io
import textwrap
from collections import defaultdict
from typing import Any

import numpy as np

from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.packages import require
from tinygrad_edu.viz import style
from tinygrad_edu.viz.painting import fonts, marks_of, paint
from tinygrad_edu.viz.script import Script, Step

MOST_SLIDES = 300
WIDTH, HEIGHT, MARGIN = 960, 540, 24  # in points: the usual 16:9 slide
ROOM = np.array([WIDTH - 2 * MARGIN, 405])  # for the picture, under the words
# Points on the slide to a unit of the picture, in which the smallest text is 10 high.
FITS_WHOLE, CLOSE_UP, LARGEST = 0.8, 1.2, 1.8
# Type 42 keeps the text as text that can be searched. The rest undo settings that a user may have made.
SETTINGS: Any = {
    "pdf.fonttype": 42,
    "savefig.bbox": None,
    "text.usetex": False,
    "figure.facecolor": "white",
    "figure.constrained_layout.use": False,
    "figure.autolayout": False,
}


def slides(title: str, svg: str, script: Script) -> bytes:
    require("matplotlib")
    import matplotlib
    from matplotlib.backends.backend_pdf import PdfPages
    from matplotlib.figure import Figure

    if not script.steps:
        raise ValueError('Only a graph of tensors has steps. For one slide, use .save("picture.pdf").')
    if len(script.steps) > MOST_SLIDES:
        raise ValueError(
            f"That would be {len(script.steps):,} slides, and {MOST_SLIDES} is the most. Draw with a lower "
            'max_cards, or use .save("steps.html").'
        )
    marks, corners = marks_of(svg), defaultdict(list)
    for mark in marks:
        for part in mark.parts:
            corners[part].append(mark.box)
    boxes = {part: _around(each) for part, each in corners.items()}
    whole = _around([mark.box for mark in marks if not {"words", "sizes"} & {*mark.parts}])
    hidden = {"words", *(part for step in script.steps for part in step.reveals)}  # the slide has its own

    file = io.BytesIO()
    with matplotlib.rc_context(SETTINGS), PdfPages(file, metadata={"Title": title}) as pdf:
        for number, step in enumerate(script.steps):
            hidden -= set(step.reveals)
            slide = Figure((WIDTH / 72, HEIGHT / 72))
            axes = slide.add_axes((MARGIN / WIDTH, MARGIN / HEIGHT, ROOM[0] / WIDTH, ROOM[1] / HEIGHT))
            axes.set_axis_off()
            paint(axes, marks, hidden, *_view(step, boxes, whole))
            _highlight(axes, [boxes[part] for part in (step.result, step.label) if part in boxes])
            _write(slide, step, f"{title}    {number} of {len(script.steps) - 1}: {step.phase}")
            slide.savefig(pdf, format="pdf")
    return file.getvalue()


def _around(boxes: list[Array]) -> Array:
    return np.array([np.min(boxes, (0, 1)), np.max(boxes, (0, 1))])


def _view(step: Step, boxes: dict[str, Array], whole: Array) -> tuple[Array, float]:
    """The whole picture if it can be read from a seat. Or else the step, with as much as fits round it."""

    def scale_for(box: Array) -> float:
        return float(min(ROOM / (box[1] - box[0] + MARGIN)))

    whole = _around([whole, boxes[step.card]])
    wanted, scale = whole, min(scale_for(whole), LARGEST)
    if scale < FITS_WHOLE and step.phase != "start":
        new = [step.card, step.result, step.label]
        choices = [*new, *step.near], [*new, *step.near[:1]], new, [step.card]
        around = [_around([boxes[part] for part in parts if part in boxes]) for parts in choices]
        wanted = next((box for box in around if scale_for(box) >= FITS_WHOLE), around[-1])
        scale = min(scale_for(wanted), CLOSE_UP)
    half = ROOM / scale / 2
    # It looks no further past the picture's edge than it must.
    nearest, furthest = whole[0] - MARGIN / 2 + half, whole[1] + MARGIN / 2 - half
    middle = np.where(nearest < furthest, np.clip(wanted.mean(0), nearest, furthest), whole.mean(0))
    return np.array([middle - half, middle + half]), scale


def _highlight(axes: Any, boxes: list[Array]) -> None:
    from matplotlib.patches import FancyBboxPatch

    for low, high in boxes:
        frame = FancyBboxPatch(low, high[0] - low[0], high[1] - low[1], "round,pad=4", fill=False)
        frame.set(edgecolor=style.HIGHLIGHT, linewidth=2.5, zorder=np.inf)
        axes.add_artist(frame)


def _write(slide: Any, step: Step, footer: str) -> None:
    colour = style.GRADIENT if step.phase == "backward" else style.INK
    end = _paragraph(slide, step.sentence, top=18, height=56, largest=22, colour=colour)
    _paragraph(slide, step.note, top=end + 4, height=36, largest=14, colour=style.FAINT)
    _paragraph(slide, footer, top=HEIGHT - 17, height=13, largest=10, colour=style.FAINT)


def _paragraph(slide: Any, words: str, top: float, height: float, largest: int, colour: str) -> float:
    """Write in the largest size that fits the height, and say where the words end."""
    for size in range(largest, 6, -1):
        lines = textwrap.wrap(words, int(1.9 * ROOM[0] / size))  # a letter is about half as wide as its size
        if 1.25 * size * len(lines) <= height:
            break
    look = {"size": size, "color": colour, "family": fonts(), "va": "top", "parse_math": False}
    slide.text(MARGIN / WIDTH, 1 - top / HEIGHT, "\n".join(lines), **look)
    return top + 1.25 * size * len(lines)
