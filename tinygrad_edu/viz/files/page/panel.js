// The panel in which any number of a card can be looked up, once the steps have reached it.

class Panel extends EventTarget {
  constructor(picture) {
    super();
    this.picture = picture;
    this.chosen = null; // { card, part, index }, while the panel is open
    this.grid = new Grid(byId("numbers"), (row, column) => this.choose(this.indexAt(row, column)));
  }

  get card() {
    return this.picture.cards[this.chosen.card];
  }

  // What each axis counts, and which two make the grid: as in the card's heat-maps, unless those are reshaped.
  get axes() {
    const { shape, view } = this.card;
    const { axes, down, across } = view;
    if (String(shape) === String(view.shape)) return { names: axes, down, across };
    if (shape.length === 1) return { names: ["element"], down: 0, across: null };
    if (shape.length === 2) return { names: ["row", "column"], down: 0, across: 1 };
    return {
      names: shape.map((_, axis) => `axis ${axis}`),
      down: shape.length - 2,
      across: shape.length - 1,
    };
  }

  open(card, part = "value", index = null) {
    this.chosen = { card, part, index: index ?? this.picture.cards[card].shape.map(() => 0) };
    byId("details").hidden = false;
    byId("card-title").textContent = this.card.title;
    const buttons = Object.keys(this.card.parts).map((name) => {
      const onclick = () => {
        this.chosen.part = name;
        this.refresh();
      };
      return element("button", { name, onclick }, name === "value" ? "Value" : "Gradient");
    });
    const boxes = this.card.shape.map((length, axis) => {
      const oninput = ({ target }) =>
        target.value && this.choose(this.chosen.index.with(axis, Math.round(target.value)));
      const input = element("input", { type: "number", min: 0, max: length - 1, oninput });
      return element("label", {}, this.axes.names[axis], input);
    });
    byId("parts").replaceChildren(...buttons);
    byId("indices").replaceChildren(...boxes);
    this.refresh();
  }

  close() {
    if (!this.chosen) return;
    if (byId("details").contains(document.activeElement)) this.picture.parts.get(this.chosen.card).focus();
    this.chosen = null;
    byId("details").hidden = true;
    this.dispatchEvent(new Event("change"));
  }

  choose(index) {
    this.chosen.index = index.map((i, axis) => clamp(i, 0, this.card.shape[axis] - 1));
    this.refresh();
  }

  isKnown(part) {
    return part in this.card.parts && this.picture.isKnown(this.chosen.card, part);
  }

  refresh() {
    if (!this.chosen) return;
    const { card } = this;
    const { part, index } = this.chosen;
    const size = sizeOf(card.shape);
    const say = (which) => {
      if (this.isKnown(which)) return statement(card, which, index);
      if (which in card.parts)
        return `${card.parts[which].symbol} is not known yet. It comes at a later step.`;
      return `Its ${which} was freed, or has changed. Draw after backward(retain_graph=True), before any update.`;
    };
    byId("about").textContent = card.about;
    byId("chosen").textContent =
      size > 1 ? say(part) : size ? Object.keys(card.parts).map(say).join("\n") : "";
    byId("parts").hidden = size <= 1 || byId("parts").children.length < 2;
    byId("indices").hidden = byId("numbers").hidden = size <= 1 || !this.isKnown(part);
    for (const button of byId("parts").children) button.setAttribute("aria-pressed", button.name === part);
    byId("indices")
      .querySelectorAll("input")
      .forEach((input, axis) => (input.value = index[axis]));
    if (byId("numbers").hidden) this.grid.clear();
    else this.grid.show(this.matrix());
    byId("working").replaceChildren(...(windowOf(this.picture, this.chosen)?.working() ?? []));
    this.dispatchEvent(new Event("change"));
  }

  // The chosen index, moved to another cell of the grid.
  indexAt(row, column) {
    const { down, across } = this.axes;
    return this.chosen.index.map((i, axis) => (axis === across ? column : axis === down ? row : i));
  }

  matrix() {
    const { card } = this;
    const { part, index } = this.chosen;
    const { down, across } = this.axes;
    return {
      rows: card.shape[down],
      columns: card.shape[across] ?? 1,
      row: index[down],
      column: index[across] ?? 0,
      numberAt: (row, column) => numberAt(card, part, this.indexAt(row, column)),
    };
  }
}
