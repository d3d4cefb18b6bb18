// Which part of the picture is on the screen: the point in the middle, and the pixels to a unit.

const GLIDE_MILLISECONDS = 220;
const LARGEST_WHOLE = 2.5; // the scale past which a small picture grows no more
const CLOSEST = 6; // times the usual scale

// Along one axis: where to put the middle of a view that reaches `half` to each side, so that it holds a span.
function nearestMiddle(now, half, [start, end], [pictureStart, pictureEnd]) {
  if (end - start > 2 * half) return (start + end) / 2;
  const pictureFits = pictureEnd - pictureStart < 2 * half;
  const onPicture = pictureFits
    ? (pictureStart + pictureEnd) / 2
    : clamp(now, pictureStart + half, pictureEnd - half);
  if (onPicture - half <= start && end <= onPicture + half) return onPicture;
  const beyond = Math.min(half - (end - start) / 2, half / 4); // a little of what lies past it, if that fits
  return clamp(onPicture, end - half + beyond, start + half - beyond);
}

class Camera {
  constructor(picture) {
    this.svg = picture.svg;
    this.whole = picture.whole;
    this.view = { ...middleOf(this.whole), scale: this.scaleFor(this.whole) };
    this.glide = null;
    this.chosenScale = 0; // what the reader last zoomed to, which the steps then keep as far as they can
    this.isSteered = false; // whether the reader has moved it since the last step
  }

  startAfresh() {
    this.view = { ...this.view, x: this.whole.x, y: this.whole.y };
    this.chosenScale = 0;
  }

  get screen() {
    return this.svg.getBoundingClientRect();
  }

  scaleFor(box) {
    return Math.min(this.screen.width / box.width, this.screen.height / box.height);
  }

  pointAt(clientX, clientY) {
    return new DOMPoint(clientX, clientY).matrixTransform(this.svg.getScreenCTM().inverse());
  }

  // Move as little as will bring a box into view, at this scale.
  show(box, scale) {
    const along = (axis, side) => {
      const span = (each) => [each[axis], each[axis] + each[side]];
      return nearestMiddle(this.view[axis], this.screen[side] / scale / 2, span(box), span(this.whole));
    };
    this.glideTo({ x: along("x", "width"), y: along("y", "height"), scale });
  }

  showWhole() {
    this.show(this.whole, Math.min(this.scaleFor(this.whole), LARGEST_WHOLE));
  }

  fit() {
    this.chosenScale = 0;
    this.isSteered = true;
    this.glideTo({ ...middleOf(this.whole), scale: this.scaleFor(this.whole) });
  }

  // The point stays where it is on the screen.
  zoom(factor, point = this.view) {
    const { x, y, scale } = this.view;
    const next = clamp(
      scale * factor,
      Math.min(this.scaleFor(this.whole), 1),
      (CLOSEST * pixelsPerRem()) / 16,
    );
    const kept = scale / next;
    this.chosenScale = next;
    this.moveTo(point.x + (x - point.x) * kept, point.y + (y - point.y) * kept, next);
  }

  pan(pixelsRight, pixelsDown) {
    const { x, y, scale } = this.view;
    this.moveTo(x + pixelsRight / scale, y + pixelsDown / scale, scale);
  }

  // The middle of the screen never leaves the picture, so the picture cannot be lost.
  moveTo(x, y, scale) {
    const whole = this.whole;
    this.isSteered = true;
    cancelAnimationFrame(this.glide);
    this.view = {
      x: clamp(x, whole.x, whole.x + whole.width),
      y: clamp(y, whole.y, whole.y + whole.height),
      scale,
    };
    this.paint(this.view);
  }

  // Seeing the picture slide tells the eye where the new place is.
  glideTo(view) {
    const [from, start] = [this.painted ?? view, performance.now()];
    const isStill = !this.painted || matchMedia("(prefers-reduced-motion)").matches;
    const frame = () => {
      const done = isStill ? 1 : Math.min((performance.now() - start) / GLIDE_MILLISECONDS, 1);
      const between = (key) => from[key] + (view[key] - from[key]) * (1 - (1 - done) ** 2);
      this.paint({ x: between("x"), y: between("y"), scale: between("scale") });
      if (done < 1) this.glide = requestAnimationFrame(frame);
    };
    cancelAnimationFrame(this.glide);
    this.view = view;
    frame();
  }

  paint({ x, y, scale }) {
    const [width, height] = [this.screen.width / scale, this.screen.height / scale];
    if (!(width > 0 && height > 0)) return; // it is in a notebook's tab that is not showing
    this.svg.setAttribute("viewBox", `${x - width / 2} ${y - height / 2} ${width} ${height}`);
    this.painted = { x, y, scale };
  }
}
