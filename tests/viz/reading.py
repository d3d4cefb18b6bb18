"""Reading a picture as a person would: from the text of its rendered SVG."""

import json
from xml.etree import ElementTree

import numpy as np

import tinygrad_edu as tg

SVG = "{http://www.w3.org/2000/svg}"
AWKWARD_NAMES = [
    'a<b>&"c"',
    "|{x}:y",
    "\\N \\G \\",
    "</script><script>alert(1)",
    "权重",
    "]",
    "&lt;&#93;",
    "$x$ 'q'",
]


def lines(picture):
    root = ElementTree.fromstring(picture._repr_svg_())
    return ["".join(text.itertext()).replace("\xa0", " ").strip() for text in root.iter(f"{SVG}text")]


def words(picture):
    return "\n".join(lines(picture))


def cards(picture):
    """Each card's text, by its first line."""
    groups = ElementTree.fromstring(picture._repr_svg_()).iter(f"{SVG}g")
    texts = [
        [t.text.replace("\xa0", " ").strip() for t in g.iter(f"{SVG}text")]
        for g in groups
        if g.get("class") == "node" and "-card" in g.get("id")
    ]
    return {card[0]: card[1:] for card in texts}


def boxes(picture):
    """The left, top, right and bottom of each card, by its id."""
    found = {}
    for group in ElementTree.fromstring(picture._repr_svg_()).iter(f"{SVG}g"):
        outlines = [each.get("points") for each in group.iter(f"{SVG}polygon")]
        if group.get("class") == "node" and "-card" in group.get("id"):
            points = np.array([pair.split(",") for pair in outlines[0].split()], float)
            found[group.get("id").partition("-")[2]] = (*points.min(0), *points.max(0))
    return found


def heat_map(picture, card, name):
    """The colours of a map's cells, such as "value-map0", on the card with this first line."""
    groups = list(ElementTree.fromstring(picture._repr_svg_()).iter(f"{SVG}g"))
    owner = next(
        g for g in groups if g.get("class") == "node" and g.findtext(f"{SVG}text", "").strip() == card
    )
    cells = list(next(g for g in groups if g.get("id") == f"{owner.get('id')}-{name}").iter(f"{SVG}polygon"))
    rows = {cell.get("points").split()[0].split(",")[1] for cell in cells}
    return np.reshape([cell.get("fill") for cell in cells], (len(rows), -1))


def sentences(picture):
    """What the step-through page says."""
    data = picture.step_through().html.partition('type="application/json">')[2].partition("</script>")[0]
    return [f"{step['sentence']} {step['note']}".strip() for step in json.loads(data)["steps"]]


def worked_example(backward=True):
    w, b = tg.Tensor(2.0, True, name="w"), tg.Tensor(8.0, True, name="b")
    J = 0.5 * (w * tg.Tensor(-2.0, name="x") + b - tg.Tensor(2.0, name="y")) ** 2
    if backward:
        J.backward()
    return J, w
