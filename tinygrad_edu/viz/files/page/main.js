// The step-through page. Python has done all the calculus, and left its results in the #script element.
//
//   picture.js   the drawing's parts      stepper.js   the steps            panel.js     a card's numbers
//   camera.js    what is in view          framing.js   where a step looks   grid.js      their table
//   gestures.js  moving it by hand        quiz.js      asking first         pointing.js  a heat-map's cells
//   controls.js  buttons and keys         arrays.js    indices, figures     windows.js   a convolution's sum

const script = JSON.parse(byId("script").textContent);
const picture = new Picture(document.querySelector("#view > svg"), script.cards);
const camera = new Camera(picture);
const framing = new Framing(picture, camera);
const stepper = new Stepper(script.steps, picture, framing);
const quiz = new Quiz(stepper, script.quiz);
const pointing = new Pointing(picture, camera);
const panel = new Panel(picture);
const hasSteps = script.steps.length > 0; // a tree has none

bind([...(hasSteps ? steppingActions(stepper, quiz) : []), ...viewingActions(camera, panel)]);
makeCardsReachable(picture, camera, panel);
listenForGestures(byId("view"), camera, (tap) => {
  const place = pointing.find(tap);
  if (place) panel.open(place.card, place.part, place.index);
  else panel.close();
});

function pointAt(place, event) {
  pointing.showTip(place, event);
  pointing.mark(place?.index ? place : panel.chosen);
}
byId("view").addEventListener("pointermove", (event) => {
  pointAt(event.pointerType === "touch" || event.buttons ? null : pointing.find(event), event);
});
byId("view").addEventListener("pointerleave", () => pointAt(null));
panel.addEventListener("change", () => pointAt(null));
stepper.addEventListener("change", () => {
  panel.refresh();
  pointAt(null);
});

byId("text-size").addEventListener("change", ({ target }) => {
  document.documentElement.style.setProperty("--text-size", target.value);
  camera.isSteered = false;
  panel.refresh();
});

const noteEmbedding = () =>
  document.body.classList.toggle("embedded", parent !== window && !document.fullscreenElement);
document.addEventListener("fullscreenchange", noteEmbedding);
noteEmbedding();

for (const name of script.neverShown) picture.setWaiting(name, true);
byId("stepping").hidden = !hasSteps;
document.body.classList.toggle("still", !hasSteps);
if (hasSteps) stepper.goTo(0);
else byId("sentence").textContent = document.title;

// The room changes when the panel opens, when a phone turns, and when a notebook first shows the page.
new ResizeObserver(() => {
  const opened = panel.chosen ? [panel.chosen.card, ...(panel.card.window?.inputs.slice(0, 1) ?? [])] : [];
  if (hasSteps && !camera.isSteered) stepper.frame(opened);
  else if (!camera.isSteered) framing.showStill();
  else if (opened.length) camera.show(picture.box(opened[0]), camera.view.scale);
  else camera.paint(camera.view);
}).observe(byId("view"));
