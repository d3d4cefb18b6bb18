// The SVG that Graphviz drew: finding its parts by name, hiding them, and drawing over them.

class Picture {
  constructor(svg, cards) {
    this.svg = svg;
    this.cards = cards; // what Python says about each, by name
    this.graph = svg.querySelector("g");
    const shift = this.graph.transform.baseVal.consolidate().matrix;
    this.graph.removeAttribute("transform"); // so that the view and the parts are measured alike
    this.whole = {
      x: -shift.e,
      y: -shift.f,
      width: svg.viewBox.baseVal.width,
      height: svg.viewBox.baseVal.height,
    };
    this.parts = new Map([...svg.querySelectorAll("[id]")].map((part) => [Picture.nameOf(part), part]));
    this.waiting = new Set();
  }

  // An id is a prefix, a dash and a name such as "card3-gradient".
  static nameOf(part) {
    return part.id.slice(part.id.indexOf("-") + 1);
  }

  has(name) {
    return this.parts.has(name);
  }

  box(name) {
    const { x, y, width, height } = this.parts.get(name).getBBox();
    return { x, y, width, height };
  }

  setWaiting(name, isWaiting) {
    if (isWaiting) this.waiting.add(name);
    else this.waiting.delete(name);
    this.parts.get(name)?.classList.toggle("waiting", isWaiting);
  }

  // Whether the steps have reached a card's "value" or "gradient".
  isKnown(card, part) {
    return !this.waiting.has(`${card}-${part}`);
  }

  // The innermost part that an element belongs to: its card, and its "value" or "gradient" if it is in one.
  placeOf(target) {
    const [card, part] = Picture.nameOf(target.closest("[id]")).split("-");
    return Object.hasOwn(this.cards, card) ? { card, part } : null;
  }

  // The heat-map of a card that lies under a point, if there is one and its step has come.
  mapAt(card, point) {
    for (const part of ["value", "gradient"].filter((each) => this.isKnown(card, each))) {
      for (let map = 0; this.has(`${card}-${part}-map${map}`); map++) {
        const box = this.box(`${card}-${part}-map${map}`);
        if (holds(box, point)) return { part, map, box };
      }
    }
    return null;
  }

  // A clear sheet on top of the picture.
  newOverlay() {
    return this.graph.appendChild(svgElement("g", { class: "overlay", "aria-hidden": "true" }));
  }
}

const outline = (box, kind, rx = 0) => svgElement("rect", { ...box, class: kind, rx });
