// Painting points on the plane. They are a setting like any other: across_up_class, joined by *.

import { byId, element, showProblem } from "./elements.js";
import { distance, followKeys, followPointer } from "./pen.js";

const SPACING = 0.04; // of the points along a stroke, as a share of the plane
const ERASER_REACH = 0.06;
const HELP = "The plane. The arrow keys move the brush, and Space paints a point.";

// Gives a function that shows the tools if the settings call for them.
export function paintTools(hello, currentSettings, change) {
  const { colours, reach } = hello.paint;
  const [plane, tools] = [byId("plane"), byId("paints")];
  let brush = 0; // a class, or null for the eraser
  let last = null;

  function draw(place, isFirst) {
    if (!byId("chain").hidden) return; // a click then chooses the point to explain
    if (tools.hidden || !(isFirst || distance(place, last) > SPACING)) return;
    last = place;
    const spot = [(2 * place[0] - 1) * reach, (1 - 2 * place[1]) * reach];
    const points = currentSettings().painted.split("*").filter(Boolean);
    if (brush === null) {
      const isFar = (point) => distance(point.split("_").map(Number), spot) > ERASER_REACH * 2 * reach;
      change({ painted: points.filter(isFar).join("*") });
    } else if (points.length < hello.most.painted) {
      change({ painted: [...points, [...spot.map((value) => value.toFixed(2)), brush].join("_")].join("*") });
    } else showProblem(`The plane holds at most ${hello.most.painted} points. Erase some first.`);
  }

  function toolButton(tool, properties, ...content) {
    const button = element("button", { ariaPressed: tool === brush, ...properties }, ...content);
    button.onclick = () => {
      brush = tool;
      for (const each of tools.querySelectorAll("[aria-pressed]")) each.ariaPressed = each === button;
    };
    return button;
  }

  const brushes = colours.map((colour, k) => toolButton(k, { ariaLabel: `Paint class ${k}` }, "●"));
  brushes.forEach((button, k) => (button.style.color = colours[k]));
  const clear = element("button", { onclick: () => change({ painted: "" }) }, "Clear");
  tools.append(...brushes, toolButton(null, {}, "Erase"), clear);
  followPointer(plane, draw);
  followKeys(plane, draw, false);

  return ({ data }) => {
    tools.hidden = data !== "painted";
    plane.role = tools.hidden ? "img" : "application";
    plane.ariaLabel = tools.hidden ? "The points, over the network's answer for each place" : HELP;
    if (tools.hidden) plane.removeAttribute("tabindex");
    else plane.tabIndex = 0;
  };
}
