// The Formula view. In the address, an input's value follows "at.", as in #formula?formula=x^2&at.x=3.

import { remember } from "./address.js";
import { byId, element, fillSelect, showCode, typeset } from "./elements.js";
import { ask, coalesced } from "./engine.js";
import { inputCard } from "./input_card.js";

const SMALLEST_SCALE = 0.8; // of the graph. One that is still too wide scrolls, so that it stays readable

export function formulaView(hello) {
  const box = byId("formula-text");
  let values = null; // a Map, from each input's name to its value as text
  let cards = new Map();
  let by = "";

  const update = coalesced(async () => {
    const question = { formula: box.value, values: Object.fromEntries(values), by };
    let problem = "";
    let isStale = true;
    try {
      const answer = await ask("formula", { ...question, width: byId("graph").clientWidth || innerWidth });
      show(answer);
      problem = answer.problems.join("\n");
      isStale = false;
      const at = answer.inputs.map(({ key, value }) => [`at.${key}`, value]);
      remember("formula", [["formula", question.formula], ["by", answer.by], ...at]);
    } catch (error) {
      problem = error.message;
    }
    Object.assign(byId("formula-problem"), { textContent: problem, hidden: !problem });
    byId("formula-results").classList.toggle("stale", isStale);
  });

  function set(key, value) {
    values.set((by = key), value);
    update();
  }

  function show(answer) {
    const keys = answer.inputs.map((input) => input.key);
    // A card that is being dragged must stay where it is.
    if (String(keys) !== String([...cards.keys()])) {
      cards = new Map(keys.map((key) => [key, inputCard((value) => set(key, value))]));
      byId("inputs").replaceChildren(...[...cards.values()].map((card) => card.element));
      fillSelect(
        byId("by"),
        answer.inputs.map((input) => [input.key, input.name]),
      );
    }
    for (const input of answer.inputs)
      cards.get(input.key).show(input, answer.result, input.key === answer.by);
    byId("by").value = answer.by;
    showGraph(answer.picture);
    byId("working").replaceChildren(
      ...answer.explanation.map((line) => element("p", { className: "maths" }, ...typeset(line))),
    );
    showCode(byId("numpy"), answer.program);
  }

  function load(formula, given) {
    [box.value, values, by] = [formula, new Map(given), ""];
  }

  box.oninput = update;
  byId("by").onchange = ({ target }) => {
    by = target.value;
    update();
  };
  for (const [title, [formula, given]] of Object.entries(hello.formulas)) {
    const onclick = () => {
      load(formula, Object.entries(given));
      update();
    };
    byId("formula-examples").append(element("button", { onclick }, title));
  }

  return {
    enter(settings) {
      if (settings?.formula) {
        const given = Object.entries(settings).filter(([name]) => name.startsWith("at."));
        load(
          settings.formula,
          given.map(([name, value]) => [name.slice("at.".length), value]),
        );
        by = settings.by ?? "";
      } else if (!values) {
        const [formula, given] = Object.values(hello.formulas)[0];
        load(formula, Object.entries(given));
      }
      update();
    },
  };
}

// This is the page's only markup from Python. It comes from tg.draw, in which every name is escaped.
function showGraph(source) {
  const graph = new DOMParser().parseFromString(source, "image/svg+xml").documentElement;
  const width = parseFloat(graph.getAttribute("width"));
  byId("graph").replaceChildren(graph);
  Object.assign(graph.style, { maxWidth: `${width}pt`, minWidth: `${SMALLEST_SCALE * width}px` });
}
