"""Reading a picture as a person would: from the text of its rendered SVG."""

from xml.etree import ElementTree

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


def worked_example(backward=True):
    w, b = tg.Tensor(2.0, True, name="w"), tg.Tensor(8.0, True, name="b")
    J = 0.5 * (w * tg.Tensor(-2.0, name="x") + b - tg.Tensor(2.0, name="y")) ** 2
    if backward:
        J.backward()
    return J, w
