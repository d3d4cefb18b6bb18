// Asking Python. The messages are listed in engine.py, and are the same wherever Python runs.

const page = Math.random().toString(36).slice(2); // by which a server tells its open pages apart
let exchange; // from a message to its answer, both as text
let queue = Promise.resolve();

export async function connect(showProgress) {
  exchange =
    document.documentElement.dataset.engine === "server" ? withServer : await withWorker(showProgress);
}

// Messages go one at a time, so that answers come in order.
export async function ask(name, details = {}) {
  const text = JSON.stringify({ ask: name, page, ...details });
  const reply = queue.then(() => exchange(text));
  queue = reply.catch(() => {});
  const answer = JSON.parse(await reply);
  if (answer.error) throw new Error(answer.error);
  return answer;
}

async function withServer(text) {
  const response = await fetch("ask", { method: "POST", body: text }).catch(() => {
    throw new Error(
      "Python does not answer. If the playground was stopped, start it again, and reload this page.",
    );
  });
  if (!response.ok) throw new Error(await response.text());
  return response.text();
}

// A worker is a thread of its own, so the page stays lively while Python is busy.
async function withWorker(showProgress) {
  const worker = new Worker("worker.js", { type: "module" });
  let waiting, failure;
  const nextReply = () =>
    new Promise((resolve, reject) => (failure ? reject(failure) : (waiting = { resolve, reject })));
  const fail = (why) => {
    failure = new Error(
      `Python could not run in this browser (${why}). Reload the page. If that does not help, one of the site's files may be missing, or the browser too old.`,
    );
    waiting.reject(failure);
  };
  worker.onerror = (event) => fail(event.message ?? "a file did not load");
  worker.onmessage = ({ data }) => {
    if (data.progress) showProgress(data.progress);
    else if (data.failure) fail(data.failure);
    else waiting.resolve(data.answer);
  };
  await nextReply();
  return (text) => {
    worker.postMessage(text);
    return nextReply();
  };
}

// A drag asks far more often than Python can answer. The job runs once more after the last call, and no more.
export function coalesced(job) {
  let isRunning = false;
  let isWanted = false;
  return async () => {
    isWanted = true;
    if (isRunning) return;
    isRunning = true;
    try {
      while (isWanted) {
        isWanted = false;
        await job();
      }
    } finally {
      isRunning = false;
    }
  };
}
