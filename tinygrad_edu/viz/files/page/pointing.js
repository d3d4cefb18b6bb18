// Going between a heat-map's cells and an array's elements: the tip under the mouse, and the outlines.

const TIP_AWAY = 40; // pixels

class Pointing {
  constructor(picture, camera) {
    Object.assign(this, { picture, camera, overlay: picture.newOverlay() });
  }

  // What is under the pointer, as { card, part, index }. Off a heat-map there is no index.
  find(event) {
    const place = this.picture.placeOf(event.target);
    const point = this.camera.pointAt(event.clientX, event.clientY);
    const found = place && this.picture.mapAt(place.card, point);
    if (!found) return place;
    const { part, map, box } = found;
    const { shape, view, block } = this.picture.cards[place.card];
    const along = (share, axis, size) => {
      const cells = Math.ceil(view.shape[axis] / size);
      return clamp(Math.floor(share * cells), 0, cells - 1) * size;
    };
    const inView = view.shape.map((_, axis) => (axis === view.beside ? map : 0));
    inView[view.down] = along((point.y - box.y) / box.height, view.down, block[0]);
    inView[view.across] = along((point.x - box.x) / box.width, view.across, block[1]);
    return { card: place.card, part, index: reshaped(inView, view.shape, shape) };
  }

  // The box of the cell that holds an element; or null, if that element is on no map.
  cellOf({ card, part, index }) {
    const { shape, view, block } = this.picture.cards[card];
    if (!block) return null;
    const inView = reshaped(index, shape, view.shape);
    const map = `${card}-${part}-map${inView[view.beside] ?? 0}`;
    const isDrawn = inView.every(
      (i, axis) => i === 0 || [view.down, view.across, view.beside].includes(axis),
    );
    if (!isDrawn || !this.picture.has(map) || !this.picture.isKnown(card, part)) return null;
    const box = this.picture.box(map);
    const height = box.height / Math.ceil(view.shape[view.down] / block[0]);
    const width = box.width / Math.ceil(view.shape[view.across] / block[1]);
    const [row, column] = [
      Math.floor(inView[view.down] / block[0]),
      Math.floor(inView[view.across] / block[1]),
    ];
    return { x: box.x + column * width, y: box.y + row * height, width, height };
  }

  // Outline an element; and for a convolution's or a pooling's, its window and its filter.
  mark(place) {
    const regions = place?.index ? [[place], ...(windowOf(this.picture, place)?.regions() ?? [])] : [];
    const drawn = regions.map((corners) => corners.map((corner) => this.cellOf(corner)));
    const outlines = drawn
      .filter((cells) => cells.every(Boolean))
      .map((cells) => outline(around(cells), "pointed"));
    this.overlay.replaceChildren(...outlines);
  }

  showTip(place, event) {
    const tip = byId("tip");
    tip.hidden = !place?.index;
    if (tip.hidden) return;
    const card = this.picture.cards[place.card];
    const block = card.block.join("×");
    const mean = `This cell is the mean of ${block} numbers, and that is the first. Click for all.`;
    tip.replaceChildren(
      element("b", {}, statement(card, place.part, place.index)),
      element("p", {}, sizeOf(card.block) > 1 ? mean : ""),
      ...(windowOf(this.picture, place)?.working() ?? []),
    );
    tip.style.left = "0"; // so that it is measured at its full width
    // It keeps to one side, or else below, since the window that is outlined lies above.
    const sides = [event.clientX + TIP_AWAY, event.clientX - TIP_AWAY - tip.offsetWidth];
    const left = sides.find((x) => x >= 0 && x + tip.offsetWidth <= innerWidth) ?? 0;
    tip.style.top = `${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight - 4)}px`;
    tip.style.left = `${left}px`;
  }
}
