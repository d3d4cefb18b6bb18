// Only on the static site: starts Python inside the browser, and passes the page's messages to it.

const folder = new URL("engine/", import.meta.url).href;
const megabytes = (bytes) => (bytes / 1e6).toFixed(0);
const reportFailure = (error) => postMessage({ failure: String(error.message).trim().split("\n").at(-1) });

// Pyodide fetches its own files and reports nothing, so we count the bytes of every fetch on their way.
async function countDownloads() {
  const plainFetch = fetch;
  const sizes = await (await plainFetch(`${folder}sizes.json`)).json();
  const isFetched = (name) => !name.endsWith("js"); // scripts are imported, out of our sight
  const total = Object.entries(sizes).reduce((sum, [name, size]) => sum + (isFetched(name) ? size : 0), 0);
  let arrived = 0;
  async function count(reader) {
    for (let piece; (piece = (await reader.read()).value);) {
      arrived += piece.length;
      const text = `Fetching Python, which will run inside your browser: ${megabytes(arrived)} of ${megabytes(total)} MB`;
      postMessage({
        progress: arrived < total ? { text, share: arrived / total } : { text: "Starting Python" },
      });
    }
  }
  self.fetch = async (...request) => {
    try {
      const response = await plainFetch(...request);
      if (!response.ok) throw new Error(`${response.url} is missing`);
      count(response.clone().body.getReader()).catch(reportFailure);
      return response;
    } catch (error) {
      reportFailure(error); // Pyodide would only log it, and wait for ever
      throw error;
    }
  };
}

async function start() {
  await countDownloads();
  const [pyodide, viz, packages] = await Promise.all([
    // Without these two addresses, it would look for its files on the internet.
    import(`${folder}pyodide.mjs`).then((module) =>
      module.loadPyodide({ indexURL: folder, packageBaseUrl: folder }),
    ),
    import(`${folder}viz.js`).then((module) => module.instance()),
    fetch(`${folder}packages.zip`).then((response) => response.arrayBuffer()),
  ]);
  postMessage({ progress: { text: "Starting NumPy and tinygrad_edu" } });
  pyodide.registerJsModule("viz_js", viz);
  pyodide.unpackArchive(packages, "zip", { extractDir: pyodide.pyimport("site").getsitepackages().get(0) });
  const engine = pyodide.pyimport("tinygrad_edu.playgrounds.engine").Engine();
  self.onmessage = ({ data }) => {
    try {
      postMessage({ answer: engine.answer(data) });
    } catch (error) {
      reportFailure(error);
    }
  };
  postMessage({ answer: "ready" });
}

start().catch(reportFailure);
