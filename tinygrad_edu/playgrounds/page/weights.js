// A line for each weight, behind the network's tiles. A weight is named by { layer, source, target }.

import { byId, clamp, svgElement } from "./elements.js";

const REACH = 10; // pixels, within which a click finds a line

function distanceToLine([x, y], [x1, y1, x2, y2]) {
  const [dx, dy] = [x2 - x1, y2 - y1];
  const along = clamp(((x - x1) * dx + (y - y1) * dy) / (dx * dx + dy * dy), 0, 1);
  return Math.hypot(x1 + along * dx - x, y1 + along * dy - y);
}

export class Weights {
  #lines = [];
  #values = null;
  #chosen = null;
  #tiles;

  constructor(tiles, onWeight) {
    this.#tiles = tiles;
    const network = byId("network");
    new ResizeObserver(() => {
      this.layOut();
      if (this.#values) this.show(this.#values);
    }).observe(network);
    network.onpointermove = (event) =>
      this.#point(event.pointerType === "mouse" && this.#nearest(event), event);
    network.onpointerleave = () => this.#point(null);
    network.onclick = (event) => {
      const line = this.#nearest(event);
      this.#point(null);
      if (line) onWeight({ layer: line.layer, source: line.source, target: line.target });
    };
  }

  layOut() {
    const origin = byId("network").getBoundingClientRect();
    const boxes = this.#tiles().map((tiles) => tiles.map((tile) => tile.getBoundingClientRect()));
    const middle = (box) => box.y + box.height / 2 - origin.y;
    this.#lines = boxes.slice(1).flatMap((targets, layer) =>
      boxes[layer].flatMap((from, source) =>
        targets.map((to, target) => {
          const ends = [from.right - origin.x, middle(from), to.left - origin.x, middle(to)];
          const [x1, y1, x2, y2] = ends;
          return { layer, source, target, ends, shape: svgElement("line", { x1, y1, x2, y2 }) };
        }),
      ),
    );
    byId("weights").replaceChildren(...this.#lines.map((line) => line.shape));
    this.choose(this.#chosen);
  }

  show(values) {
    this.#values = values;
    for (const { layer, source, target, shape } of this.#lines) {
      const value = values[layer][source][target];
      shape.classList.toggle("negative", value < 0);
      shape.setAttribute("stroke-width", clamp(1.3 * Math.abs(value), 0.25, 4.5).toFixed(2));
    }
  }

  // Picks out a weight, and the lines along which its gradient comes back.
  choose(weight) {
    this.#chosen = weight;
    byId("weights").classList.toggle("has-choice", Boolean(weight));
    for (const { layer, source, target, shape } of this.#lines) {
      const isChosen = layer === weight?.layer && source === weight.source && target === weight.target;
      const isOnTheWay =
        layer > weight?.layer + 1 || (layer === weight?.layer + 1 && source === weight.target);
      shape.classList.toggle("chosen", isChosen);
      shape.classList.toggle("on-the-way", isOnTheWay);
      if (isChosen) byId("weights").append(shape); // on top
    }
    this.#tiles().forEach((tiles, column) =>
      tiles.forEach((tile, row) =>
        tile.classList.toggle("chosen", column === weight?.layer + 1 && row === weight.target),
      ),
    );
  }

  #nearest(event) {
    if (event.target.closest("button, label")) return null;
    const origin = byId("network").getBoundingClientRect();
    const spot = [event.clientX - origin.x, event.clientY - origin.y];
    const distances = this.#lines.map((line) => distanceToLine(spot, line.ends));
    const least = Math.min(...distances);
    return least < REACH ? this.#lines[distances.indexOf(least)] : null;
  }

  #point(line, event) {
    for (const each of this.#lines) each.shape.classList.toggle("pointed", each === line);
    byId("network").classList.toggle("pointing", Boolean(line));
    const tip = byId("tip");
    tip.hidden = !line;
    if (!line) return;
    const origin = byId("network").getBoundingClientRect();
    tip.textContent = `w = ${this.#values[line.layer][line.source][line.target]}`.replace("-", "−");
    [tip.style.left, tip.style.top] = [`${event.clientX - origin.x}px`, `${event.clientY - origin.y}px`];
  }
}
