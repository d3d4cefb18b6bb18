// The Digit view: a drawing, each layer's maps of it, the probabilities, and the gradient at each pixel.

import { erase, paintSigned } from "./cells.js";
import { byId, element, pathThrough, range, showProblem } from "./elements.js";
import { ask, coalesced } from "./engine.js";
import { distance, followKeys, followPointer } from "./pen.js";

const SPACING = 0.02; // of the points along a stroke, as a share of the pad

export function digitView() {
  let strokes = [];
  let real = { digit: 3, which: 2 }; // shown in place of a drawing, or null
  let asked = null; // the digit whose gradient is wanted; null for the network's answer

  const update = coalesced(async () => {
    byId("ink").setAttribute("d", inkOf(strokes));
    try {
      const answer = await question();
      show(real || strokes.length ? answer : null); // the pad may have been cleared meanwhile
    } catch (error) {
      showProblem(error.message);
    }
  });

  function question() {
    if (real) return ask("real_digit", { ...real, asked });
    return strokes.length ? ask("drawn_digit", { strokes, asked }) : null;
  }

  function show(answer) {
    byId("digit").classList.toggle("empty", !answer);
    if (answer && real) paintSigned(byId("real"), answer.image);
    else erase(byId("real"));
    byId("verdict").textContent = answer ? `It reads ${withArticle(answer.answer)}` : "";
    if (!answer) return;
    showTiles("image", [answer.image]);
    showTiles("filters", answer.filters);
    answer.maps.forEach((maps, stage) => showTiles(`maps-${stage}`, maps));
    answer.probabilities.forEach(([probability, label], digit) => {
      const bar = bars[digit];
      bar.style.setProperty("--height", probability);
      [bar.firstChild.textContent, bar.ariaLabel, bar.ariaPressed] = [
        label,
        `${digit}: ${label}`,
        digit === answer.asked,
      ];
    });
    for (const name of ["slopes", "evidence"]) paintSigned(byId(name), answer[name]);
    for (const word of document.querySelectorAll(".asked")) word.textContent = withArticle(answer.asked);
  }

  function draw(place, isFirst) {
    if (isFirst) strokes.push([]);
    else if (!strokes.length || distance(place, strokes.at(-1).at(-1)) < SPACING) return;
    strokes.at(-1).push(place.map((value) => Number(value.toFixed(3))));
    [real, asked] = [null, null];
    erase(byId("real"));
    byId("ink").setAttribute("d", inkOf(strokes));
    update();
  }

  function startAgain(digit) {
    real = digit === null ? null : { digit, which: digit === real?.digit ? real.which + 1 : 0 };
    [strokes, asked] = [[], null];
    showProblem("");
    update();
  }

  const bars = range(10).map((digit) => {
    const onclick = () => {
      asked = digit;
      update();
    };
    return element("button", { onclick }, element("small"), element("div"), element("b", {}, digit));
  });
  byId("probabilities").append(...bars);
  byId("real-digits").append(
    ...range(10).map((digit) => element("button", { onclick: () => startAgain(digit) }, digit)),
  );
  byId("clear").onclick = () => startAgain(null);
  followPointer(byId("pad"), draw);
  followKeys(byId("pad"), draw, true);

  return { enter: update };
}

const withArticle = (digit) => `${digit === 8 ? "an" : "a"} ${digit}`;
const inkOf = (strokes) => strokes.map((stroke) => pathThrough([stroke[0], ...stroke])).join("");

function showTiles(id, arrays) {
  const row = byId(id);
  if (!row.children.length) row.append(...arrays.map(() => element("canvas")));
  arrays.forEach((array, i) => paintSigned(row.children[i], array));
}
