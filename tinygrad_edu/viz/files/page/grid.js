// A matrix of numbers to scroll through. Only the cells in view exist, so it may be of any size.

const CELL_REMS = { width: 5, height: 1.6, index: 2.8 };
const MOVES = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

class Grid {
  constructor(box, onChoose) {
    this.box = box;
    this.onChoose = onChoose;
    this.sheet = box.appendChild(element("div", {}));
    box.addEventListener("scroll", () => this.paint());
    new ResizeObserver(() => this.paint()).observe(box);
    box.addEventListener("keydown", (event) => {
      if (!MOVES[event.key]) return;
      event.preventDefault();
      event.stopPropagation(); // or the page would take a step as well
      const [down, across] = MOVES[event.key];
      onChoose(this.matrix.row + down, this.matrix.column + across);
    });
  }

  // A matrix is { rows, columns, numberAt(row, column) }, and the row and the column that are chosen.
  show(matrix) {
    this.matrix = matrix;
    const rem = pixelsPerRem();
    const { box } = this;
    const { width, height, index } = (this.cell = {
      width: CELL_REMS.width * rem,
      height: CELL_REMS.height * rem,
      index: CELL_REMS.index * rem,
    });
    this.sheet.style.width = `${index + matrix.columns * width}px`;
    this.sheet.style.height = `${(matrix.rows + 1) * height}px`;
    box.style.setProperty("--height", this.sheet.style.height);
    const [x, y] = [matrix.column * width, matrix.row * height];
    box.scrollLeft = clamp(box.scrollLeft, x + index + width - box.clientWidth, x);
    box.scrollTop = clamp(box.scrollTop, y + 2 * height - box.clientHeight, y);
    this.paint();
  }

  clear() {
    this.matrix = null;
    this.sheet.replaceChildren();
  }

  paint() {
    if (!this.matrix) return;
    const { box, matrix } = this;
    const { width, height, index } = this.cell;
    const inView = (start, length, size, count) => {
      return range(Math.floor(start / size), Math.min(Math.ceil((start + length) / size), count));
    };
    const rows = inView(box.scrollTop, box.clientHeight, height, matrix.rows);
    const columns = inView(box.scrollLeft, box.clientWidth, width, matrix.columns);
    const span = (words, className, left, top, wide) => {
      const style = `left: ${left}px; top: ${top}px; width: ${wide}px; height: ${height}px`;
      return element("span", { className, style }, words);
    };
    const cell = (row, column) => {
      const kind = row === matrix.row && column === matrix.column ? "selected" : "";
      const made = span(
        figure(matrix.numberAt(row, column), 4),
        kind,
        index + column * width,
        (row + 1) * height,
        width,
      );
      return Object.assign(made, { onclick: () => this.onChoose(row, column) });
    };
    this.sheet.replaceChildren(
      ...rows.flatMap((row) => columns.map((column) => cell(row, column))),
      ...rows.map((row) => span(row, "index", box.scrollLeft, (row + 1) * height, index)),
      ...columns.map((column) => span(column, "index", index + column * width, box.scrollTop, width)),
      span("", "index", box.scrollLeft, box.scrollTop, index),
    );
  }
}
