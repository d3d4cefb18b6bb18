// Which part of the picture is on the screen: the point in the middle, and the pixels to a unit.

const GLIDE_MILLISECONDS = 220;
const CLOSEST = 6; // times the usual scale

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
      const half = this.screen[side] / scale / 2;
      const [start, end] = [this.whole[axis], this.whole[axis] + this.whole[side]];
      const onThePicture =
        end - start < 2 * half ? (start + end) / 2 : clamp(this.view[axis], start + half, end - half);
      if (box[side] > 2 * half) return middleOf(box)[axis];
      const room = Math.min((2 * half - box[side]) / 2, half / 4); // a little of what lies beyond, if it fits
      const [low, high] = [box[axis] + box[side] - half, box[axis] + half];
      return low <= onThePicture && onThePicture <= high
        ? onThePicture
        : clamp(onThePicture, low + room, high - room);
    };
    this.glideTo({ x: along("x", "width"), y: along("y", "height"), scale });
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
