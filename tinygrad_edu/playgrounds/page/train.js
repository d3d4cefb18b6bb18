// The Train view: playing, pausing and starting afresh. Each part of the picture has a file of its own.

import { remember } from "./address.js";
import { chainPanel } from "./chain.js";
import { Curves } from "./curves.js";
import { announce, byId, element, showParagraphs, showProblem } from "./elements.js";
import { ask, coalesced } from "./engine.js";
import { Network } from "./network.js";
import { paintTools } from "./paint.js";
import { Plane } from "./plane.js";
import { connectReports, forgetReport } from "./reports.js";
import { relevantOf, settingsForm } from "./settings.js";

export function trainView(hello) {
  let settings = null; // as text, by name
  let frame = null; // the latest, or null while there is no network
  let isPlaying = false;
  let stepsOwed = 0; // presses of Step that are still to be carried out
  let needsStart = false;

  const plane = new Plane();
  const curves = new Curves();
  const network = new Network(hello.most.units, {
    onResize: (layers) => change({ layers }),
    onLook: (unit) => plane.lookThrough(unit),
    onWeight: (weight) => explain(weight),
  });
  const chain = chainPanel(plane, network);
  const showSettings = settingsForm(hello, change);
  const showPaints = paintTools(hello, () => settings, change);

  // One thing at a time: a fresh start if one is wanted, and otherwise the next epoch.
  const work = coalesced(async () => {
    while (needsStart || (frame && !frame.ending && (isPlaying || stepsOwed))) {
      const nextPaint = new Promise(requestAnimationFrame);
      try {
        await (needsStart ? start() : trainOneEpoch());
      } catch (error) {
        showProblem(error.message);
        [isPlaying, stepsOwed] = [false, 0];
      }
      showButtons();
      if (!needsStart) await nextPaint;
    }
    [isPlaying, stepsOwed] = [isPlaying && !frame?.ending, 0];
    showButtons();
  });

  async function start() {
    needsStart = false;
    const sent = settings;
    const answer = await ask("start", { settings: sent });
    if (answer.problems.length) showProblem(answer.problems.join("\n"));
    if (settings === sent) adopt(answer.settings); // unless they have changed again meanwhile
    showParagraphs(byId("notes"), answer.notes, "note");
    for (const part of [plane, curves, network, chain]) part.setScene(answer.scene);
    forgetReport();
    show(answer.frame);
  }

  async function trainOneEpoch() {
    stepsOwed = Math.max(stepsOwed - 1, 0);
    const latest = await ask("train");
    if (needsStart) return; // drawing it would only hold up the new run
    show(latest);
    if (!isPlaying) announce(`Epoch ${frame.epoch}. The training loss is ${frame.scores[0][0]}.`);
    chain.refresh();
  }

  function show(latest) {
    frame = latest;
    for (const part of [plane, curves, network]) part.show(frame);
    byId("epoch").textContent = (frame?.epoch ?? 0).toLocaleString("en");
    showParagraphs(byId("warnings"), [frame?.ending, ...(frame?.warnings ?? [])].filter(Boolean), "warning");
  }

  function showButtons() {
    const label = isPlaying && !frame?.ending ? "Pause" : "Play";
    if (byId("play").textContent !== label) byId("play").textContent = label;
    for (const id of ["explain", "checkup", "export"]) byId(id).ariaDisabled = !frame;
    for (const id of ["play", "step"]) byId(id).ariaDisabled = !frame || Boolean(frame.ending);
  }

  function adopt(chosen) {
    settings = chosen;
    showSettings(settings);
    showPaints(settings);
    remember("train", relevantOf(settings));
  }

  function change(changes) {
    adopt({ ...settings, ...changes });
    const carriesOn = Object.keys(changes).join() === "rate" && frame && !frame.ending && !needsStart;
    if (carriesOn) ask("set_rate", changes).catch((error) => showProblem(error.message));
    else restart();
  }

  function restart() {
    showProblem("");
    [needsStart, stepsOwed] = [true, 0];
    work();
  }

  function play(isOn) {
    isPlaying = isOn;
    if (isOn) chain.close();
    showButtons();
    work();
  }

  function explain(weight) {
    if (!frame) return;
    play(false);
    chain.open(weight);
  }

  byId("play").onclick = () => frame && play(!isPlaying);
  byId("step").onclick = () => {
    stepsOwed = isPlaying ? 0 : stepsOwed + 1;
    play(false);
  };
  for (const { dataset, title } of document.querySelectorAll("[data-term]")) {
    byId("terms").append(element("dt", {}, dataset.term), element("dd", {}, title)); // a phone shows no tooltip
  }
  byId("reset").onclick = restart;
  byId("explain").onclick = () => explain({ layer: 0, source: 0, target: 0 });
  connectReports(() => {
    play(false);
    return Boolean(frame);
  });
  for (const preset of hello.presets) {
    const onclick = () => {
      const { painted, across, up } = settings; // which a preset does not use, and must not lose
      change({ ...preset.settings, painted, across, up });
      play(true);
    };
    byId("presets").append(element("button", { onclick }, preset.title));
  }

  return {
    enter(fromAddress) {
      // The browser's Back button leads to the address of the run that is already here.
      const isThisRun =
        settings && String(relevantOf(settings)) === String(Object.entries(fromAddress ?? {}));
      if (isThisRun || (settings && !fromAddress)) return adopt(settings);
      settings = { ...hello.usual, ...fromAddress };
      needsStart = true;
      work();
    },
    leave: () => play(false),
  };
}
