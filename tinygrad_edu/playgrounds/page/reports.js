// What is asked of a paused run: its check-up, and its Python.

import { byId, copyFrom, element, showCode, showProblem } from "./elements.js";
import { ask } from "./engine.js";

let awaited = null; // stands for the check-up that is under way, if any

export function forgetReport() {
  [awaited, byId("report").hidden] = [null, true];
}

async function runCheckup() {
  if (awaited) return;
  const [panel, thisOne] = [byId("report"), (awaited = {})];
  panel.hidden = false;
  panel.replaceChildren(
    element("progress"),
    " Training some copies of the network, to try out each possible cure…",
  );
  panel.scrollIntoView({ block: "nearest" });
  const report = await ask("checkup").catch((error) => {
    forgetReport();
    throw error;
  });
  if (awaited !== thisOne) return;
  awaited = null;
  const part = (label, text) => (text ? [element("dt", {}, label), element("dd", {}, text)] : []);
  const finding = ([title, evidence, cure, trial]) => [
    element("h3", {}, title),
    element("dl", {}, ...part("Evidence", evidence), ...part("Cure", cure), ...part("Trial", trial)),
  ];
  panel.replaceChildren(
    element("h2", {}, `At epoch ${report.epoch}: ${report.verdict}`),
    ...report.findings.flatMap(finding),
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
