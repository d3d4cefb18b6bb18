// The plane: the points, over the network's answers or over what one unit responds to.

import { erase, paintColours, paintSigned } from "./cells.js";
import { byId, element, svgElement } from "./elements.js";
import { distance } from "./pen.js";

export class Plane {
  #frame = null;
  #unit = null; // { column, row, title }
  #training = [];
  #shownDots = "";
  #ring = svgElement("circle", { id: "ring", r: 0 });

  setScene({ train, cv, axes, key }) {
    this.#training = train;
    this.#showDots(train, cv);
    ["across-axis", "up-axis"].forEach((id, i) => {
      const [name, low, high] = axes[i];
      byId(id).replaceChildren(element("span", {}, low), element("b", {}, name), element("span", {}, high));
    });
    byId("key").replaceChildren(
      ...key.map(([name, colour]) => {
        const dot = element("span", { ariaHidden: true }, "● ");
        dot.style.color = colour;
        return element("span", {}, dot, name);
      }),
    );
  }

  // Most settings leave the points as they are, and painting them again would be most of the work.
  #showDots(train, cv) {
    const dots = JSON.stringify([train, cv]);
    if (dots === this.#shownDots) return;
    this.#shownDots = dots;
    const r = train.length > 400 ? 0.009 : 0.012;
    byId("dots").replaceChildren(
      ...cv.map(([cx, cy, colour]) =>
        svgElement("circle", { cx, cy, r: 0.85 * r, class: "cv", stroke: colour }),
      ),
      ...train.map(([cx, cy, colour]) => svgElement("circle", { cx, cy, r, class: "train", fill: colour })),
      this.#ring,
    );
  }

  show(frame) {
    this.#frame = frame;
    const [canvas, unit] = [byId("shading"), this.#unit];
    if (!frame) erase(canvas);
    else if (unit) paintSigned(canvas, frame.responses[unit.column][unit.row]);
    else paintColours(canvas, frame.plane);
    const pieces = frame && !unit ? frame.boundary : [];
    byId("boundary").setAttribute("d", pieces.map((piece) => `M${piece}`).join(""));
    byId("plane").classList.toggle("of-a-unit", Boolean(unit));
    byId("plane-title").textContent = unit ? `The value of ${unit.title}` : "The network's answers";
  }

  lookThrough(unit) {
    this.#unit = unit;
    this.show(this.#frame);
  }

  // Rings a training point, or none.
  ring(example) {
    const [cx, cy] = this.#training[example] ?? [0, 0];
    for (const [name, value] of Object.entries({ cx, cy, r: example === null ? 0 : 0.035 })) {
      this.#ring.setAttribute(name, value);
    }
  }

  trainingPointNearest(place) {
    const distances = this.#training.map((point) => distance(point, place));
    return distances.indexOf(Math.min(...distances));
  }
}
