// Small helpers for the document. Text only ever goes in as text, so nothing that is typed becomes markup.

export const byId = (id) => document.getElementById(id);
export const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
export const range = (count) => Array.from({ length: count }, (_, i) => i);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function svgElement(tag, attributes = {}, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

// Each choice is [value, title].
export function fillSelect(select, choices) {
  select.replaceChildren(...choices.map(([value, title]) => new Option(title, value)));
  return select;
}

// A line through the points, broken wherever one is null.
export function pathThrough(points) {
  return points.map((point, i) => (point ? `${points[i - 1] ? "L" : "M"}${point}` : "")).join("");
}

// Only if they have changed, or a screen reader would say them again at every frame.
export function showParagraphs(parent, texts, className) {
  if (parent.textContent === texts.join("")) return;
  parent.replaceChildren(...texts.map((text) => element("p", { className }, text)));
}

// A line of an explanation is text, and pairs [of, by] that stand for derivatives.
export function typeset(line) {
  const fraction = ([of, by]) =>
    element(
      "span",
      { className: "derivative" },
      element("span", {}, `∂${of}`),
      element("span", { className: "unseen" }, "/"),
      element("span", {}, `∂${by}`),
    );
  return line.map((part) => (typeof part === "string" ? part : fraction(part)));
}

export function showCode(parent, source) {
  const pieces = source.split(/((?:^|(?<= ))# .*)/m); // every second one is a comment
  parent.replaceChildren(...pieces.map((piece, i) => (i % 2 ? element("i", {}, piece) : piece)));
}

export function showProblem(text) {
  byId("problem-text").textContent = text;
  byId("problem").hidden = !text;
}

export const announce = (text) => (byId("announcement").textContent = text);

export async function copyFrom(button, text) {
  button.dataset.title ??= button.textContent;
  try {
    await navigator.clipboard.writeText(text);
    button.textContent = "Copied";
    announce("Copied");
  } catch {
    button.textContent = "Please copy by hand"; // a browser allows it only on a secure site
  }
  setTimeout(() => (button.textContent = button.dataset.title), 2000);
}
