// Highlighting what a step reveals, and putting it on the screen at a size that can be read.

const LEAST_SCALE = 1.12; // the picture's smallest text is 10 units high, and must have 11 pixels
const OVERVIEW_SCALE = 0.7; // at the start, the whole picture may be this small
const LARGEST_SCALE = 2.5;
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

  // `opened` are the cards that the panel is about, which stay in view too if there is room.
  show(step, opened = []) {
    const { picture } = this;
    if (step.phase === "start") this.camera.startAfresh();
    this.camera.isSteered = false;
    const revealed = step.reveals.filter((name) => picture.has(name) && !name.endsWith("-back"));
    const news = (revealed.length ? revealed : [step.card]).map((name) => picture.box(name));
    const [card, ...near] = [step.card, ...step.near].map((name) => picture.box(name));
    this.highlight(step, news, near);

    const wholeScale = this.camera.scaleFor(picture.whole);
    const enough = step.phase === "start" ? OVERVIEW_SCALE : Math.max(LEAST_SCALE, 0.8 * this.usualScale);
    if (wholeScale >= enough) return this.camera.show(picture.whole, Math.min(wholeScale, LARGEST_SCALE));
    const extras = opened.map((name) => picture.box(name));
    const company = [[card, ...near, ...extras], [card, ...extras], [card, ...near.slice(0, 1)], [card], []];
    if (this.showFirstThatFits(company.map((boxes) => [...news, ...boxes]))) return;
    if (news.length > 1) {
      // the arrow's label is too far from the gradient, so a copy comes over
      const copy = this.copyBeside(revealed[1], card, news[0]);
      if (
        this.showFirstThatFits([
          [card, copy],
          [news[0], copy],
        ])
      )
        return;
    }
    this.camera.show(news[0], LEAST_SCALE);
  }

  // Each choice is a list of boxes. Only the last is worth making the text smaller than usual for.
  showFirstThatFits(choices) {
    for (const boxes of choices) {
      const box = grown(around(boxes), BREATHING);
      const most = this.camera.scaleFor(box);
      if (most < Math.max(LEAST_SCALE, 0.8 * this.usualScale) && boxes !== choices.at(-1)) continue;
      if (most < LEAST_SCALE) return false;
      this.camera.show(box, Math.min(most, this.usualScale));
      return true;
    }
  }

  highlight(step, news, near) {
    const { picture } = this;
    for (const old of picture.svg.querySelectorAll(".travelled, .current"))
      old.classList.remove("travelled", "current");
    this.overlay.replaceChildren();
    if (step.phase === "start" || (step.phase === "end" && !step.reveals.length)) return;
    picture.parts.get(step.card).classList.add("current");
    (picture.parts.get(`${step.arrow}-back`) ?? picture.parts.get(step.arrow))?.classList.add("travelled");
    this.overlay.append(...near.map((box) => outline(grown(box, 3), "near", 4)));
    this.overlay.append(...news.map((box) => outline(grown(box, 4), "new", 4)));
  }

  // Put a copy of a label just under the new gradient, and give its box.
  copyBeside(name, card, gradient) {
    const box = this.picture.box(name);
    const place = { ...box, x: middleOf(gradient).x - box.width / 2, y: card.y + card.height + 12 };
    const copy = this.picture.parts.get(name).cloneNode(true);
    copy.removeAttribute("id");
    copy.setAttribute("transform", `translate(${place.x - box.x} ${place.y - box.y})`);
    this.overlay.append(outline(grown(place, 4), "new backdrop", 4), copy);
    return place;
  }
}
