"use strict";

// Each step has a phase, a sentence, the card to highlight, and the parts of the picture it reveals.
const { steps, details } = JSON.parse(document.getElementById("script").textContent);
const byId = (id) => document.getElementById(id);
const svg = document.querySelector("#view svg");

// Inside a notebook or a lesson, the wheel and a finger must still scroll the text round the picture.
const embedded = window.parent !== window;
if (embedded) byId("view").style.touchAction = "pan-y pinch-zoom";

// The ids in the picture are "<prefix>-<name>".
const nameOf = (element) => element.id.slice(element.id.indexOf("-") + 1);
const parts = new Map([...svg.querySelectorAll("[id]")].map((element) => [nameOf(element), element]));

// Stepping.

let position = 0;
let timer = null;

function goTo(target) {
  if (!steps.length) return;
  position = Math.max(0, Math.min(target, steps.length - 1));
  steps.forEach((step, i) => {
    for (const name of step.reveals) parts.get(name)?.classList.toggle("waiting", i > position);
  });
  const { phase, sentence, card } = steps[position];
  svg.querySelector(".current")?.classList.remove("current");
  parts.get(card)?.classList.add("current");
  if (embedded) frameTheStep();
  else if (parts.has(card)) bringIntoView(parts.get(card));
  byId("sentence").textContent = sentence;
  byId("sentence").className = phase;
  byId("position").textContent = `${position} of ${steps.length - 1}: ${phase}`;
  byId("first").disabled = byId("back").disabled = position === 0;
  byId("last").disabled = byId("next").disabled = position === steps.length - 1;
}

function pause() {
  clearInterval(timer);
  timer = null;
  byId("play").textContent = "Play";
}

function playOrPause() {
  if (timer) return pause();
  byId("play").textContent = "Pause";
  goTo(position === steps.length - 1 ? 0 : position + 1);
  timer = setInterval(() => (position < steps.length - 1 ? goTo(position + 1) : pause()), 1800);
}

function jump(target) {
  pause();
  goTo(target);
}

// Panning and zooming, by moving the SVG's view box.

const box = svg.viewBox.baseVal;
const whole = { x: box.x, y: box.y, width: box.width, height: box.height };
const inPicture = (x, y) => new DOMPoint(x, y).matrixTransform(svg.getScreenCTM().inverse());
const middle = () => ({ x: box.x + box.width / 2, y: box.y + box.height / 2 });

function zoom(factor, centre = middle()) {
  box.x = centre.x - (centre.x - box.x) / factor;
  box.y = centre.y - (centre.y - box.y) / factor;
  box.width /= factor;
  box.height /= factor;
}

function bringIntoView(element) {
  const card = element.getBoundingClientRect();
  const view = svg.getBoundingClientRect();
  if (card.left < view.left || card.right > view.right || card.top < view.top || card.bottom > view.bottom) {
    const target = inPicture(card.left + card.width / 2, card.top + card.height / 2);
    Object.assign(box, { x: target.x - box.width / 2, y: target.y - box.height / 2 });
  }
}

// A frame is small. It shows the whole picture at the start, and then the cards that each step is about.
function frameTheStep() {
  Object.assign(box, whole);
  const { card, reveals } = steps[position];
  const readable = 0.6, largest = 1, margin = 24;
  const scale = svg.getScreenCTM().a;
  if (!parts.has(card) || scale >= readable) return;

  const shown = [card, ...reveals].filter((name) => parts.has(name)).map((name) => parts.get(name));
  const boxes = shown.map((part) => (part.closest(".node") ?? part).getBoundingClientRect());
  const sides = (side) => boxes.map((each) => each[side]);
  const from = inPicture(Math.min(...sides("left")), Math.min(...sides("top")));
  const to = inPicture(Math.max(...sides("right")), Math.max(...sides("bottom")));
  box.width = Math.max(to.x - from.x + margin, svg.clientWidth / largest);
  box.height = Math.max(to.y - from.y + margin, svg.clientHeight / largest);
  Object.assign(box, { x: (from.x + to.x - box.width) / 2, y: (from.y + to.y - box.height) / 2 });
}

let dragged = 0;
svg.addEventListener("pointerdown", () => (dragged = 0));
svg.addEventListener("pointermove", (event) => {
  if (!event.buttons) return;
  dragged += Math.abs(event.movementX) + Math.abs(event.movementY);
  box.x -= event.movementX / svg.getScreenCTM().a;
  box.y -= event.movementY / svg.getScreenCTM().a;
});
svg.addEventListener("wheel", (event) => {
  if (embedded && !event.ctrlKey) return;
  event.preventDefault();
  zoom(Math.exp(-event.deltaY / 500), inPicture(event.clientX, event.clientY));
}, { passive: false });

// A click on a card shows its numbers.

svg.addEventListener("click", (event) => {
  if (dragged > 4) return;
  const card = event.target.closest(".node");
  const numbers = card && details[nameOf(card)];
  byId("numbers").textContent = numbers || "";
  byId("details").hidden = !numbers;
});

// Every action has a button and a key.

const actions = [
  ["first", "Home", () => jump(0)],
  ["back", "ArrowLeft", () => jump(position - 1)],
  ["next", "ArrowRight", () => jump(position + 1)],
  ["last", "End", () => jump(steps.length - 1)],
  ["play", " ", playOrPause],
  ["zoom-in", "+", () => zoom(1.3)],
  ["zoom-out", "-", () => zoom(1 / 1.3)],
  ["fit", "0", () => Object.assign(box, whole)],
  ["close", "Escape", () => (byId("details").hidden = true)],
];
for (const [id, key, action] of actions) {
  byId(id).addEventListener("click", action);
  document.addEventListener("keydown", (event) => {
    if (event.key !== key || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
}

byId("stepping").hidden = !steps.length;
// A tall picture opens at a size that can be read, from its top.
const scale = svg.getScreenCTM().a;
const readable = Math.min(1.1, svg.clientWidth / whole.width);
if (steps.length && !embedded && scale < 0.8 * readable) zoom(readable / scale, { x: middle().x, y: whole.y });
goTo(0);
