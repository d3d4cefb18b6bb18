// What is asked of a paused run: its check-up, and its Python.

import { byId, copyFrom, element, showCode, showProblem } from "./elements.js";
import { ask } from "./engine.js";

let underWay = null; // the promise of a check-up

export function forgetReport() {
  underWay = null;
  byId("report").hidden = true;
}

async function runCheckup() {
  if (underWay) return;
  const panel = byId("report");
  panel.hidden = false;
  panel.replaceChildren(
    element("progress"),
    " Training some copies of the network, to try out each possible cure. A deep one can take half a minute.",
  );
  panel.scrollIntoView({ block: "nearest" });
  const thisOne = ask("checkup");
  underWay = thisOne;
  const report = await thisOne.catch((error) => {
    forgetReport();
    throw error;
  });
  if (underWay !== thisOne) return; // a new run has begun meanwhile
  underWay = null;
  const part = ([label, text]) => [element("dt", {}, label), element("dd", {}, text)];
  const finding = ([title, parts]) => [element("h3", {}, title), element("dl", {}, ...parts.flatMap(part))];
  panel.replaceChildren(
    element("h2", {}, `The check-up at epoch ${report.epoch}`),
    ...(report.findings.length ? report.findings.flatMap(finding) : [element("h3", {}, report.verdict)]),
    element("p", { className: "hint" }, report.summary),
  );
  panel.scrollIntoView({ block: "nearest" });
}

async function showProgram() {
  showCode(byId("program-text"), (await ask("program")).program);
  byId("program").showModal();
}

function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "text/x-python" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// `pause()` says whether there is a run to report on.
export function connectReports(pause) {
  const whenPaused = (job) => () => pause() && job().catch((error) => showProblem(error.message));
  byId("checkup").onclick = whenPaused(runCheckup);
  byId("export").onclick = whenPaused(showProgram);
  byId("program-copy").onclick = () => copyFrom(byId("program-copy"), byId("program-text").textContent);
  byId("program-save").onclick = () => download("playground_run.py", byId("program-text").textContent);
  byId("program-close").onclick = () => byId("program").close();
}
