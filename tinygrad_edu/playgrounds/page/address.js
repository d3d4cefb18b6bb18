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
  pending = { view, over: location.hash, hash: `#${view}?${new URLSearchParams(settings)}` };
  clearTimeout(timer);
  timer = setTimeout(flushAddress, 150);
}

export function flushAddress() {
  // The visitor may have gone to another address meanwhile, and that must not be written over.
  const isWanted = pending?.over === location.hash && !document.getElementById(pending.view).hidden;
  if (isWanted) history.replaceState(null, "", pending.hash);
  pending = null;
}

addEventListener("hashchange", () => (pending = null));
