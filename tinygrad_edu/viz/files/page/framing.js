// Highlighting what a step reveals, and putting it on the screen at a size that can be read.

const LEAST_SCALE = 1.12; // the picture's smallest text is 10 units high, and must have 11 pixels
const OVERVIEW_SCALE = 0.7; // at the start, the whole picture may be this small
const BREATHING = 7; // units round what must be seen

class Framing {
  constructor(picture, camera) {
    this.picture = picture;
    this.camera = camera;
    this.overlay = picture.newOverlay();
  }

  // On a projector, and with large text, the picture grows as the words do.
  get usualScale() {
    return Math.max(LEAST_SCALE, (1.1 * pixelsPerRem()) / 16, this.camera.chosenScale);
  }

  // How far it is worth zooming out, to show more than what is new.
  get widerScale() {
    return Math.max(LEAST_SCALE, 0.8 * this.usualScale);
  }

  // `opened` are the cards that the panel is about, which stay in view too if there is room.
  show(step, opened = []) {
    const { picture, camera } = this;
    const boxesOf = (names) => names.filter((name) => picture.has(name)).map((name) => picture.box(name));
    const card = picture.box(step.card);
    const near = boxesOf(step.near);
    const [result = card, label] = boxesOf([step.result, step.label]);
    const revealed = label ? [result, label] : [result];
    this.highlight(step, revealed, near);

    camera.isSteered = false;
    if (step.phase === "start") camera.startAfresh();
    const enough = step.phase === "start" ? OVERVIEW_SCALE : this.widerScale;
    if (camera.scaleFor(picture.whole) >= enough) return camera.showWhole();
    if (step.phase === "start" && this.tryToShow([picture.box("words"), card], this.widerScale)) return;

    // From the most that would be good to see, down to the least that will do.
    for (const others of [[...near, ...boxesOf(opened)], boxesOf(opened), near.slice(0, 1), []]) {
      if (this.tryToShow([...revealed, card, ...others], this.widerScale)) return;
    }
    if (this.tryToShow(revealed, LEAST_SCALE)) return;
    if (label) {
      const copy = this.copyOfLabel(step, card, result);
      if (this.tryToShow([card, copy], this.widerScale) || this.tryToShow([result, copy], LEAST_SCALE))
        return;
    }
    camera.show(result, LEAST_SCALE);
  }

  // A picture with no steps, such as a tree: all of it if that can be read, or else from its first card.
  showStill() {
    const { picture, camera } = this;
    if (camera.scaleFor(picture.whole) >= OVERVIEW_SCALE || !picture.has("card0")) camera.showWhole();
    else camera.show(picture.box("card0"), this.usualScale);
  }

  tryToShow(boxes, leastScale) {
    const box = grown(around(boxes), BREATHING);
    const scale = Math.min(this.camera.scaleFor(box), this.usualScale);
    if (scale >= leastScale) this.camera.show(box, scale);
    return scale >= leastScale;
  }

  highlight(step, revealed, near) {
    const { svg, parts } = this.picture;
    for (const old of svg.querySelectorAll(".travelled, .current"))
      old.classList.remove("travelled", "current");
    this.overlay.replaceChildren();
    if (step.phase === "start" || (step.phase === "end" && !step.result)) return;
    parts.get(step.card).classList.add("current");
    (parts.get(`${step.arrow}-back`) ?? parts.get(step.arrow))?.classList.add("travelled");
    this.overlay.append(...near.map((box) => outline(grown(box, 3), "near", 4)));
    this.overlay.append(...revealed.map((box) => outline(grown(box, 4), "new", 4)));
  }

  // The arrow's label is too far from the new gradient, so put a copy just under that, and give its box.
  copyOfLabel(step, card, gradient) {
    const box = this.picture.box(step.label);
    const place = { ...box, x: middleOf(gradient).x - box.width / 2, y: card.y + card.height + 12 };
    const copy = this.picture.parts.get(step.label).cloneNode(true);
    copy.removeAttribute("id");
    copy.setAttribute("transform", `translate(${place.x - box.x} ${place.y - box.y})`);
    this.overlay.append(outline(grown(place, 4), "new backdrop", 4), copy);
    return place;
  }
}
