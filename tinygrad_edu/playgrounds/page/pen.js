// Drawing on a surface with a mouse, a finger or the keyboard. A place is [across, down], each from 0 to 1.

import { clamp, element } from "./elements.js";

export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const KEY_STEP = 0.05;

export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

// `draw(place, isFirst)` is called as the pointer goes down, and as it then moves.
export function followPointer(surface, draw) {
  let pointer = null;
  const placeOf = (event) => {
    const box = surface.getBoundingClientRect();
    return [
      clamp((event.clientX - box.x) / box.width, 0, 1),
      clamp((event.clientY - box.y) / box.height, 0, 1),
    ];
  };
  surface.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || !event.isPrimary) return;
    surface.setPointerCapture((pointer = event.pointerId));
    draw(placeOf(event), true);
  });
  surface.addEventListener(
    "pointermove",
    (event) => event.pointerId === pointer && draw(placeOf(event), false),
  );
  for (const end of ["pointerup", "pointercancel"]) surface.addEventListener(end, () => (pointer = null));
}

// The arrows move a cursor, and Space or Enter makes a mark. If `staysDown`, that lowers or lifts the pen.
export function followKeys(surface, draw, staysDown) {
  const cursor = surface.appendChild(element("div", { className: "cursor" }));
  let place = [0.5, 0.5];
  const lower = (isDown) => cursor.classList.toggle("down", isDown);
  surface.addEventListener("blur", () => lower(false));
  surface.addEventListener("keydown", (event) => {
    const isDown = cursor.classList.contains("down");
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key in ARROWS) {
      place = place.map((value, axis) => clamp(value + KEY_STEP * ARROWS[event.key][axis], 0, 1));
      [cursor.style.left, cursor.style.top] = place.map((value) => `${100 * value}%`);
      if (isDown) draw(place, false);
    } else if (event.key === " " || event.key === "Enter") {
      if (!isDown) draw(place, true);
      lower(staysDown && !isDown);
    } else return;
    event.preventDefault();
  });
}
