// Small helpers for the document. Text only ever goes in as text, so a user's name never becomes markup.

const byId = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
const range = (start, stop) => Array.from({ length: Math.max(stop - start, 0) }, (_, i) => start + i);
const pixelsPerRem = () => parseFloat(getComputedStyle(document.documentElement).fontSize);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function svgElement(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

// A box is { x, y, width, height }, in the picture's own units.

const middleOf = (box) => ({ x: box.x + box.width / 2, y: box.y + box.height / 2 });
const grown = ({ x, y, width, height }, by) => ({
  x: x - by,
  y: y - by,
  width: width + 2 * by,
  height: height + 2 * by,
});

const holds = (box, { x, y }) =>
  box.x <= x && x <= box.x + box.width && box.y <= y && y <= box.y + box.height;

function around(boxes) {
  const x = Math.min(...boxes.map((box) => box.x));
  const y = Math.min(...boxes.map((box) => box.y));
  const right = Math.max(...boxes.map((box) => box.x + box.width));
  const bottom = Math.max(...boxes.map((box) => box.y + box.height));
  return { x, y, width: right - x, height: bottom - y };
}
