// The two losses as curves, with the latest figures under them.

import { byId, pathThrough, range, svgElement } from "./elements.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [340, 124, 38, 334, 8, 104];
const FEWEST_EPOCHS = 20; // that the axis shows

export class Curves {
  #losses = []; // [training, cross-validation], for each epoch from 0
  #guessing = null;

  setScene({ guessing, metric }) {
    [this.#losses, this.#guessing] = [[], guessing];
    byId("metric").textContent = metric;
    byId("curves").setAttribute("viewBox", `0 0 ${WIDTH} ${HEIGHT}`);
  }

  show(frame) {
    ["train", "cv"].forEach((set, i) => {
      [byId(`${set}-loss`).textContent, byId(`${set}-metric`).textContent] = frame?.scores[i] ?? ["", ""];
    });
    byId("scores").hidden = !frame;
    if (frame) this.#losses[frame.epoch] = frame.losses;
    byId("curves").replaceChildren(...(frame ? this.#parts(frame.epoch) : []));
  }

  #parts(latest) {
    const highest = this.#losses.reduce((most, pair) => Math.max(most, ...pair), 1.15 * this.#guessing);
    const span = Math.max(latest, FEWEST_EPOCHS);
    const x = (epoch) => LEFT + ((RIGHT - LEFT) * epoch) / span;
    const y = (loss) => BOTTOM - ((BOTTOM - TOP) * loss) / highest;
    const stride = Math.ceil((latest + 1) / (2 * WIDTH)); // more points than pixels would only be slow
    const epochs = [...range(Math.ceil(latest / stride)).map((i) => i * stride), latest, latest]; // twice, so that one alone makes a dot
    const curve = (i) =>
      pathThrough(epochs.map((epoch) => this.#losses[epoch] && [x(epoch), y(this.#losses[epoch][i])]));
    const label = (text, x, y, anchor) => svgElement("text", { x, y, "text-anchor": anchor }, text);
    const guessing = y(this.#guessing);
    return [
      svgElement("path", { class: "frame", d: `M${LEFT} ${TOP}V${BOTTOM}H${RIGHT}` }),
      svgElement("path", { class: "guessing", d: `M${LEFT} ${guessing}H${RIGHT}` }),
      svgElement("path", { class: "cv", d: curve(1) }),
      svgElement("path", { class: "train", d: curve(0) }),
      label("guessing", RIGHT, guessing - 4, "end"),
      label(highest.toPrecision(2).replace("+", ""), LEFT - 4, TOP + 6, "end"),
      label("loss", LEFT - 4, (TOP + BOTTOM) / 2 + 4, "end"),
      label("0", LEFT - 4, BOTTOM + 2, "end"),
      label("epoch", (LEFT + RIGHT) / 2, HEIGHT - 5, "middle"),
      label(span.toLocaleString("en"), RIGHT, HEIGHT - 5, "end"),
    ];
  }
}
