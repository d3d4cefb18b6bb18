// The page's address holds the view and its settings, as in #train?data=ring&layers=4-2.
// What follows a # is never sent to a web host.

let pending = null;
let timer;

export function address() {
  const [, view, query] = location.hash.match(/^#?([^?]*)\??(.*)$/s);
  return { view, settings: query ? Object.fromEntries(new URLSearchParams(query)) : null };
}

// Browsers refuse to change the address very often, as a drag would have them do.
export function remember(view, settings) {
  pending = { view, hash: `#${view}?${new URLSearchParams(settings)}` };
  clearTimeout(timer);
  timer = setTimeout(flushAddress, 150);
}

export function flushAddress() {
  if (pending && !document.getElementById(pending.view).hidden) history.replaceState(null, "", pending.hash);
  pending = null;
}

addEventListener("hashchange", () => (pending = null));
