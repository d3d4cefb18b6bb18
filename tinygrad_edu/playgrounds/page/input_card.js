// One input of a formula: its value, a slider, and the result's curve with the tangent at that value.

import { element, pathThrough, svgElement, typeset } from "./elements.js";
import { followPointer } from "./pen.js";

const STEPS = 80; // of the slider, from one end to the other

export function inputCard(set) {
  const [name, gradient] = [element("span"), element("p", { className: "maths gradient" })];
  const box = element("input", { autocomplete: "off" });
  const slider = element("input", { type: "range" });
  const [curve, tangent, dot] = ["curve", "tangent", "dot"].map((kind) =>
    svgElement("path", { class: kind }),
  );
  const plot = svgElement(
    "svg",
    { viewBox: "0 -0.15 1 1.3", preserveAspectRatio: "none", "aria-hidden": true },
    curve,
    tangent,
    dot,
  );
  const heading = element(
    "div",
    { className: "row spread" },
    element("label", { className: "maths" }, name, box),
    gradient,
  );
  const card = element("div", { className: "input" }, heading, plot, slider);

  box.onchange = () => set(box.value);
  slider.oninput = () => set((box.value = slider.value));
  followPointer(plot, ([across]) => {
    slider.value = slider.max * (2 * across - 1);
    slider.oninput();
  });

  function show(input, [resultName], isExplained) {
    name.textContent = `${input.name} = `;
    slider.ariaLabel = input.name;
    // An answer may be older than the drag, so it must not pull the slider back, or change its range.
    if (!card.matches(":active") && document.activeElement !== slider) {
      Object.assign(slider, {
        min: -input.reach,
        max: input.reach,
        step: (2 * input.reach) / STEPS,
        value: input.value,
      });
      if (document.activeElement !== box) box.value = input.value;
    }
    gradient.replaceChildren(...typeset([[resultName, input.name], ` = ${input.gradient}`]));
    curve.setAttribute("d", pathThrough(input.curve));
    tangent.setAttribute("d", pathThrough(input.tangent));
    dot.setAttribute("d", pathThrough([input.dot, input.dot]));
    card.classList.toggle("explained", isExplained);
  }

  return { element: card, show };
}
