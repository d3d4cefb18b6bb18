// The page only draws, and asks Python for every number: see engine.js. This file starts it, and changes views.

import { address, flushAddress } from "./address.js";
import { usePalette } from "./cells.js";
import { digitView } from "./digit.js";
import { byId, copyFrom, showProblem } from "./elements.js";
import { ask, connect } from "./engine.js";
import { formulaView } from "./formula.js";
import { trainView } from "./train.js";

function showProgress({ text, share }) {
  byId("loading-text").textContent = text;
  if (share === undefined) byId("progress").removeAttribute("value");
  else byId("progress").value = share;
}

// A view has enter(settings), with any that the address holds, and may have leave().
function follow(views) {
  const { view, settings } = address();
  const shown = views.has(view) ? view : "train";
  showProblem(
    view && !views.has(view) ? "That address names no view of this page, so here is the first." : "",
  );
  for (const [name, each] of views) {
    byId(name).hidden = name !== shown;
    document.querySelector(`nav [href="#${name}"]`).ariaCurrent = name === shown ? "page" : null;
    each.leave?.();
  }
  views.get(shown).enter(views.has(view) ? settings : null);
}

async function start() {
  byId("from-disk").hidden = true;
  byId("problem-close").onclick = () => showProblem("");
  byId("share").onclick = () => {
    flushAddress();
    copyFrom(byId("share"), location.href);
  };
  await connect(showProgress);
  const hello = await ask("hello");
  usePalette(hello.palette);
  const views = new Map(
    Object.entries({ train: trainView(hello), formula: formulaView(hello), digit: digitView() }),
  );
  byId("loading").hidden = true;
  byId("share").hidden = document.querySelector("nav").hidden = false;
  addEventListener("hashchange", () => follow(views));
  follow(views);
}

start().catch((error) => {
  byId("loading").hidden = true;
  showProblem(error.message);
});
