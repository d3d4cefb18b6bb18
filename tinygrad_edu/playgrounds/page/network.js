// The network: a column of tiles for the inputs and for each layer, over a bar for the layer's gradient.

import { paintSigned } from "./cells.js";
import { byId, clamp, element, fillSelect, range } from "./elements.js";
import { ARROWS } from "./pen.js";
import { Weights } from "./weights.js";

export class Network {
  #units = []; // how many in each column
  #tiles = []; // by column and row
  #bars = [];
  #classes = []; // [name, colour], if there is an output for each
  #pinned = null; // the unit that stays on the plane when the pointer has left
  #mostUnits;
  #listeners;

  constructor(mostUnits, listeners) {
    [this.#mostUnits, this.#listeners] = [mostUnits, listeners];
    this.weights = new Weights(() => this.#tiles, listeners.onWeight);
  }

  setScene({ units, axes, key }) {
    byId("network").hidden = !units;
    this.#pin(null);
    const hadFocus = document.activeElement.id; // a layer's menu is made anew, and must not lose the keyboard
    if (String(units ?? "") !== String(this.#units)) {
      this.#units = units ?? [];
      this.#tiles = this.#units.map((count, column) => range(count).map((row) => this.#tile(column, row)));
      this.#bars = this.#units
        .slice(1)
        .map(() => element("div", { className: "bar" }, element("div"), element("b")));
      byId("network").style.setProperty("--columns", this.#units.length);
      byId("columns").replaceChildren(...this.#units.flatMap((_, column) => this.#column(column)));
      if (hadFocus.startsWith("units-")) byId(hadFocus)?.focus();
    }
    this.inputNames = axes.map(([name]) => name);
    this.#tiles[0]?.forEach((tile, row) => (tile.dataset.name = this.inputNames[row]));
    // With several outputs, each is the score of one class, and is marked with that class's colour.
    this.#classes = units?.at(-1) > 1 ? key : [];
    this.#classes.forEach(
      ([, colour], row) => (this.#tiles.at(-1)[row].style.borderRight = `7px solid ${colour}`),
    );
    this.weights.layOut();
  }

  show(frame) {
    if (!frame) return;
    this.#tiles.forEach((tiles, column) =>
      tiles.forEach((tile, row) => {
        paintSigned(tile.firstChild, frame.responses[column][row]);
        const isDead = Boolean(frame.dead[column - 1]?.[row]);
        const label =
          this.#title(column, row) + (isDead ? ", dead: it gives 0 for every training point" : "");
        tile.classList.toggle("dead", isDead);
        if (tile.title !== label) tile.title = tile.ariaLabel = label;
      }),
    );
    frame.gradients.forEach(([height, label], layer) => {
      this.#bars[layer].firstChild.style.setProperty("--height", height ?? 1);
      this.#bars[layer].lastChild.textContent = label;
    });
    this.weights.show(frame.weights);
  }

  layerTitle(column) {
    return column === this.#units.length - 1 ? "the output" : `layer ${column}`;
  }

  #title(column, row) {
    if (column === 0) return `input ${this.inputNames[row]}`;
    if (column < this.#units.length - 1) return `unit ${row + 1} of layer ${column}`;
    return this.#classes.length ? `the output for ${this.#classes[row][0]}` : "the output";
  }

  #column(column) {
    const [isInput, isOutput] = [column === 0, column === this.#units.length - 1];
    const heading =
      isInput || isOutput ? element("p", {}, isInput ? "Inputs" : "Output") : this.#sizeMenu(column);
    const about = "The typical size of the gradient that reaches each layer, on a scale of powers of ten";
    const foot = isInput
      ? element("p", { className: "gradient", title: about }, "Gradient size")
      : this.#bars[column - 1];
    return [heading, element("div", { className: "tiles" }, ...this.#tiles[column]), foot];
  }

  #sizeMenu(column) {
    const menu = element("select", { id: `units-${column}`, ariaLabel: `Units in layer ${column}` });
    fillSelect(
      menu,
      range(this.#mostUnits).map((i) => [i + 1, i + 1]),
    ).value = this.#units[column];
    menu.onchange = () =>
      this.#listeners.onResize(
        [...byId("columns").querySelectorAll("select")].map((each) => each.value).join("-"),
      );
    return element("label", {}, element("span", {}, `Layer ${column}`), menu);
  }

  // The tiles are one stop for the Tab key, and the arrows move among them.
  #tile(column, row) {
    const tile = element(
      "button",
      { className: "tile", tabIndex: column || row ? -1 : 0 },
      element("canvas"),
    );
    const unit = () => ({ column, row, tile, title: this.#title(column, row) });
    tile.onpointermove = ({ pointerType }) => pointerType === "mouse" && this.#listeners.onLook(unit());
    tile.onfocus = () => {
      for (const each of this.#tiles.flat()) each.tabIndex = each === tile ? 0 : -1;
      if (tile.matches(":focus-visible")) this.#listeners.onLook(unit());
    };
    tile.onpointerleave = tile.onblur = () => this.#listeners.onLook(this.#pinned);
    tile.onclick = () => this.#pin(this.#pinned?.tile === tile ? null : unit());
    tile.onkeydown = (event) => {
      if (!(event.key in ARROWS) || event.altKey) return;
      event.preventDefault();
      const tiles = this.#tiles[clamp(column + ARROWS[event.key][0], 0, this.#tiles.length - 1)];
      tiles[clamp(row + ARROWS[event.key][1], 0, tiles.length - 1)].focus();
    };
    return tile;
  }

  #pin(unit) {
    this.#pinned = unit;
    for (const tile of this.#tiles.flat()) tile.ariaPressed = tile === unit?.tile;
    this.#listeners.onLook(unit);
  }
}
