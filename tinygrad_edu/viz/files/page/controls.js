// The buttons and the keys, and reaching the cards without a mouse.

const PAN_PIXELS = 80;

// Each action is [its button's id or null, its keys, what it does].
function bind(actions) {
  for (const [id, , action] of actions) byId(id)?.addEventListener("click", action);
  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    // Whatever has the focus keeps its own keys. A presenter's clicker sends Page Up and Page Down.
    const isTyping = event.target.matches("input, select") && !/^(Escape|Page)/.test(event.key);
    if (isTyping || (event.key === " " && event.target.matches("button, [role=button]"))) return;
    const key = event.shiftKey && event.key.startsWith("Arrow") ? `Shift+${event.key}` : event.key;
    const [, , action] = actions.find(([, keys]) => keys.includes(key)) ?? [];
    if (!action) return;
    event.preventDefault();
    action();
  });
}

function steppingActions(stepper, quiz) {
  const byHand = (action) => () => {
    stepper.pause();
    action();
  };
  return [
    ["first", ["Home"], byHand(() => stepper.goTo(0))],
    ["back", ["ArrowLeft", "PageUp"], byHand(() => stepper.goTo(stepper.position - (quiz.isAsking ? 0 : 1)))],
    ["next", ["ArrowRight", "PageDown"], byHand(() => quiz.next())],
    ["last", ["End"], byHand(() => stepper.goTo(stepper.last))],
    ["play", [" "], () => stepper.playOrPause()],
  ];
}

function viewingActions(camera, panel) {
  const showOptions = () => {
    byId("options").hidden = !byId("options").hidden;
    byId("more").setAttribute("aria-expanded", !byId("options").hidden);
  };
  const fillTheScreen = () =>
    document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen();
  byId("full-screen").hidden = !document.fullscreenEnabled;
  return [
    ["zoom-in", ["+", "="], () => camera.zoom(1.3)],
    ["zoom-out", ["-"], () => camera.zoom(1 / 1.3)],
    ["fit", ["0"], () => camera.fit()],
    [null, ["Shift+ArrowLeft"], () => camera.pan(-PAN_PIXELS, 0)],
    [null, ["Shift+ArrowRight"], () => camera.pan(PAN_PIXELS, 0)],
    [null, ["ArrowUp", "Shift+ArrowUp"], () => camera.pan(0, -PAN_PIXELS)],
    [null, ["ArrowDown", "Shift+ArrowDown"], () => camera.pan(0, PAN_PIXELS)],
    ["close", ["Escape"], () => panel.close()],
    ["more", ["?"], showOptions],
    ["full-screen", [], fillTheScreen],
  ];
}

function makeCardsReachable(picture, camera, panel) {
  for (const [name, card] of Object.entries(picture.cards)) {
    const part = picture.parts.get(name);
    part.setAttribute("tabindex", 0);
    part.setAttribute("role", "button");
    part.setAttribute("aria-label", `${card.title}: ${card.about}`);
    part.addEventListener("keydown", (event) => {
      if (event.target !== part || (event.key !== "Enter" && event.key !== " ")) return;
      event.preventDefault();
      panel.open(name);
      byId(byId("numbers").hidden ? "close" : "numbers").focus();
    });
  }
  // It listens outside the SVG, since some browsers put any SVG element that listens for focus in the tab order.
  byId("view").addEventListener("focusin", ({ target }) => {
    if (!picture.placeOf(target) || !target.matches(":focus-visible")) return;
    camera.isSteered = true;
    camera.show(grown(target.getBBox(), BREATHING), Math.max(camera.view.scale, LEAST_SCALE));
  });
}
