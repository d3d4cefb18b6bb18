// How one output of a convolution or a pooling was made: where its window lies, and what is in it.

const MOST_CELLS_LISTED = 121;

class SlidingWindow {
  // `index` is the output's: the example, its place along each axis of the image, and the channel.
  constructor(cards, card, index) {
    const { kind, inputs, size, strides, dilation, padding } = card.window;
    [this.input, this.filters, this.bias] = inputs.map((name) => cards[name]);
    Object.assign(this, { card, index, kind, size, inputName: inputs[0], filtersName: inputs[1] });
    this.example = index[0];
    this.channel = index.at(-1);
    this.cells = range(0, sizeOf(size)).map((place) => {
      const inFilter = indexOf(place, size);
      const inInput = inFilter.map(
        (i, axis) => index[axis + 1] * strides[axis] + i * dilation[axis] - padding[axis],
      );
      const isPadding = inInput.some((i, axis) => i < 0 || i >= this.input.shape[axis + 1]);
      return { inFilter, inInput, isPadding };
    });
  }

  // A filter reads every channel of its input, and a pooling only its own.
  get channelsRead() {
    return this.kind === "conv" ? range(0, this.input.shape.at(-1)) : [this.channel];
  }

  inputIndex(cell, channel) {
    return [this.example, ...cell.inInput, channel];
  }

  seen(cell, channel) {
    return cell.isPadding ? 0 : numberAt(this.input, "value", this.inputIndex(cell, channel));
  }

  weight(cell, channel) {
    return numberAt(this.filters, "value", [...cell.inFilter, channel, this.channel]);
  }

  // What to outline: the window on each channel, and the filter. Each is given by two opposite corners.
  regions() {
    const corners = (card, cells, indexFor) =>
      [cells[0], cells.at(-1)].map((cell) => ({ card, part: "value", index: indexFor(cell) }));
    const inside = this.cells.filter((cell) => !cell.isPadding);
    const onInput = (channel) => corners(this.inputName, inside, (cell) => this.inputIndex(cell, channel));
    const onFilter = () =>
      corners(this.filtersName, this.cells, (cell) => [...cell.inFilter, 0, this.channel]);
    return [...(inside.length ? this.channelsRead.map(onInput) : []), ...(this.filters ? [onFilter()] : [])];
  }

  // The working, as elements to show. The result is the engine's own number.
  working() {
    const sources = [this.input, this.filters, this.bias].filter(Boolean);
    if (!sources.every((source) => source.parts.value)) return [];
    const result = figure(numberAt(this.card, "value", this.index), 4);
    const input = this.input.parts.value.symbol;
    const line = (words) => element("p", {}, words);
    if (this.kind !== "conv") {
      const table = this.table((cell) => (cell.isPadding ? "" : figure(this.seen(cell, this.channel), 4)));
      return [line(`Its window on ${input}:`), table, line(`The ${this.kind} of these is ${result}.`)];
    }

    const total = (channels) => {
      const products = channels.flatMap((c) =>
        this.cells.map((cell) => this.seen(cell, c) * this.weight(cell, c)),
      );
      return products.reduce((sum, product) => sum + product, 0);
    };
    const others = this.channelsRead.slice(1);
    if (Number.isNaN(total(this.channelsRead))) return []; // some of its numbers are not in the page
    const terms = [`${figure(total([0]), 4)} from these`];
    if (others.length)
      terms.push(`${factor(total(others), 4)} from the other channel${others.length > 1 ? "s" : ""}`);
    if (this.bias) terms.push(`${factor(numberAt(this.bias, "value", [this.channel]), 4)} from the bias`);
    return [
      line(`Its window on ${others.length ? `channel 0 of ${input}` : input}, times filter ${this.channel}:`),
      this.table((cell) => `${figure(this.seen(cell, 0), 3)} × ${factor(this.weight(cell, 0), 3)}`),
      line(`Added up: ${terms.join(" + ")} = ${result}.`),
    ];
  }

  table(write) {
    if (this.cells.length > MOST_CELLS_LISTED)
      return `It has ${this.cells.length} numbers, too many to list.`;
    const columns = this.size.at(-1);
    const row = (i) =>
      this.cells.slice(i * columns, (i + 1) * columns).map((cell) => element("td", {}, write(cell)));
    return element(
      "table",
      {},
      ...range(0, this.cells.length / columns).map((i) => element("tr", {}, ...row(i))),
    );
  }
}

// The window behind an element, if it has one and the steps have reached it.
function windowOf(picture, { card, part, index }) {
  const details = picture.cards[card];
  const hasOne = details.window && part === "value" && part in details.parts && picture.isKnown(card, part);
  return hasOne ? new SlidingWindow(picture.cards, details, index) : null;
}
