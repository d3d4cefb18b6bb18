// The form of settings. A control's name is its setting's name in settings.py, and Python checks each value.

import { byId, fillSelect, range } from "./elements.js";

const sizesIn = (layers) => layers.split("-").filter(Boolean);

// What the chosen data does not use is hidden in the form, and left out of the address.
function isUsed(name, data) {
  const users = name === "painted" ? "painted" : byId("settings").elements[name]?.labels[0].dataset.for;
  return !users || users.split(" ").includes(data);
}

export const relevantOf = (settings) =>
  Object.entries(settings).filter(([name]) => isUsed(name, settings.data));

// Gives a function that shows some settings in the form.
export function settingsForm(hello, change) {
  const form = byId("settings");
  const controls = [...form.querySelectorAll("[name]")];
  let sizes = [];

  for (const [name, titles] of Object.entries(hello.choices)) fillSelect(form[name], Object.entries(titles));
  for (const name of ["across", "up"]) fillSelect(form[name], [...hello.columns.entries()]);
  for (const select of form.querySelectorAll("[data-values]")) {
    fillSelect(
      select,
      select.dataset.values.split(" ").map((value) => [value, value]),
    );
  }
  fillSelect(
    byId("depth"),
    range(hello.most.layers + 1).map((count) => [count, count]),
  );

  form.onsubmit = (event) => event.preventDefault();
  for (const control of controls) {
    control[control.type === "range" ? "oninput" : "onchange"] = () =>
      change({ [control.name]: control.value });
  }
  byId("depth").onchange = ({ target }) =>
    change({
      layers: range(Number(target.value))
        .map((i) => sizes[i] ?? sizes.at(-1) ?? 4)
        .join("-"),
    });

  return (settings) => {
    for (const control of controls) {
      const value = settings[control.name];
      // An address may hold a number that the menu does not.
      if (control.dataset.values && ![...control.options].some((option) => option.value === value)) {
        control.add(
          new Option(value),
          [...control.options].find((option) => Number(option.value) > Number(value)),
        );
      }
      control.value = value;
      control.labels[0].hidden = !isUsed(control.name, settings.data);
      control.labels[0].querySelector("b")?.replaceChildren(value);
    }
    sizes = sizesIn(settings.layers);
    byId("depth").value = sizes.length;
  };
}
