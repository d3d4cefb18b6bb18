// The panel with one weight's chain rule. Its menus reach every weight and bias without a mouse.

import { byId, clamp, element, fillSelect, range, showProblem, typeset } from "./elements.js";
import { ask, coalesced } from "./engine.js";
import { followPointer } from "./pen.js";

export function chainPanel(plane, network) {
  const panel = byId("chain");
  const [layerMenu, targetMenu, sourceMenu, exampleBox] = ["layer", "target", "source", "example"].map(
    (name) => byId(`chain-${name}`),
  );
  let units = [];
  let weight = null; // while the panel is open
  let example = null; // null lets Python choose a telling one

  const refresh = coalesced(async () => {
    const asked = weight;
    if (!asked) return;
    try {
      const answer = await ask("weight", { ...asked, example });
      if (asked === weight) show(answer);
    } catch (error) {
      if (asked === weight) showProblem(error.message);
    }
  });

  function show(answer) {
    example ??= answer.example;
    exampleBox.value = example + 1;
    plane.ring(example);
    const row = ([line, why]) => [
      element("dt", { className: "maths" }, ...typeset(line)),
      element("dd", {}, why),
    ];
    const section = ([title, rows]) => [element("h3", {}, title), element("dl", {}, ...rows.flatMap(row))];
    byId("chain-text").replaceChildren(...answer.sections.flatMap(section));
  }

  function choose({ layer, source, target }) {
    const within = (place, count) => Math.min(place, count - 1);
    weight = {
      layer,
      source: source === null ? null : within(source, units[layer]),
      target: within(target, units[layer + 1]),
    };
    example = null;
    const unitsOf = (column) =>
      range(units[column]).map((i) => [i, column ? `unit ${i + 1}` : network.inputNames[i]]);
    fillSelect(
      layerMenu,
      range(units.length - 1).map((i) => [i, network.layerTitle(i + 1)]),
    ).value = layer;
    fillSelect(targetMenu, unitsOf(layer + 1)).value = weight.target;
    fillSelect(sourceMenu, [...unitsOf(layer), ["bias", "its bias"]]).value = weight.source ?? "bias";
    network.weights.choose(weight);
    return refresh();
  }

  function chooseExample(number) {
    example = number;
    refresh();
  }

  function close() {
    [weight, panel.hidden] = [null, true];
    plane.ring(null);
    network.weights.choose(null);
  }

  layerMenu.onchange =
    targetMenu.onchange =
    sourceMenu.onchange =
      () => {
        const source = sourceMenu.value === "bias" ? null : Number(sourceMenu.value);
        choose({ layer: Number(layerMenu.value), source, target: Number(targetMenu.value) });
      };
  exampleBox.onchange = () => chooseExample(clamp(Math.round(exampleBox.value), 1, exampleBox.max) - 1);
  followPointer(byId("plane"), (place) => weight && chooseExample(plane.trainingPointNearest(place)));
  panel.addEventListener("keydown", ({ key }) => key === "Escape" && byId("chain-close").click());
  byId("chain-close").onclick = () => {
    close();
    byId("explain").focus();
  };

  return {
    refresh,
    close,
    setScene(scene) {
      close();
      [units, exampleBox.max] = [scene.units, scene.train.length];
    },
    async open(chosen) {
      const wasClosed = panel.hidden;
      panel.hidden = false;
      await choose(chosen);
      if (!wasClosed) return;
      byId("chain-title").focus({ preventScroll: true });
      panel.scrollIntoView({ block: "nearest" });
    },
  };
}
