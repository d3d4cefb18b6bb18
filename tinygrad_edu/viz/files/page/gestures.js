// Dragging, pinching and the wheel. A press that hardly moves is a tap.

const TAP_PIXELS = 8;

function listenForGestures(surface, camera, onTap) {
  const pointers = new Map(); // where each finger, or the mouse, was last
  let travelled = 0;

  const centre = () => middleOf(around([...pointers.values()]));
  const spread = () => {
    const { width, height } = around([...pointers.values()]);
    return Math.hypot(width, height);
  };
  const remember = (event) =>
    pointers.set(event.pointerId, { x: event.clientX, y: event.clientY, width: 0, height: 0 });

  surface.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    travelled = pointers.size ? Infinity : 0;
    remember(event);
  });
  window.addEventListener("pointermove", (event) => {
    if (!event.buttons) pointers.delete(event.pointerId); // it was let go outside the window
    if (!pointers.has(event.pointerId)) return;
    const [before, spreadBefore] = [centre(), spread()];
    remember(event);
    const now = centre();
    travelled += Math.hypot(now.x - before.x, now.y - before.y);
    camera.pan(before.x - now.x, before.y - now.y);
    if (spreadBefore > 0) camera.zoom(spread() / spreadBefore, camera.pointAt(now.x, now.y));
  });
  for (const end of ["pointerup", "pointercancel"]) {
    window.addEventListener(end, (event) => pointers.delete(event.pointerId));
  }
  surface.addEventListener("click", (event) => {
    if (travelled < TAP_PIXELS) onTap(event);
    travelled = 0;
  });

  const onWheel = (event) => {
    // Inside a notebook the wheel must scroll the notebook. A pinch on a touchpad comes with Ctrl.
    if (document.body.classList.contains("embedded") && !event.ctrlKey) return;
    event.preventDefault();
    camera.zoom(Math.exp(-event.deltaY / 400), camera.pointAt(event.clientX, event.clientY));
  };
  surface.addEventListener("wheel", onWheel, { passive: false });
}
