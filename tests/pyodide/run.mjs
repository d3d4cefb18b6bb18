// Runs pytest under a built site's Pyodide: node run.mjs SITE/engine FOLDER_WITH_PYTEST ARGUMENTS...

import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [engine, tools, ...pytestArguments] = process.argv.slice(2);
const { loadPyodide } = await import(pathToFileURL(`${engine}/pyodide.mjs`));
const pyodide = await loadPyodide({ indexURL: `${engine}/`, packageBaseUrl: `${engine}/` });

// Node would take a file that ends in .js for a script, and not for a module.
const viz = await import(`data:text/javascript;base64,${readFileSync(`${engine}/viz.js`, "base64")}`);
pyodide.registerJsModule("viz_js", await viz.instance());

const extractDir = pyodide.pyimport("site").getsitepackages().get(0);
pyodide.unpackArchive(new Uint8Array(readFileSync(`${engine}/packages.zip`)), "zip", { extractDir });

// The project's own copy of the library stays out of reach, so that it is the site's that is tested.
for (const [folder, root] of [
  ["/tools", tools],
  ["/project/tests", "tests"],
]) {
  pyodide.FS.mkdirTree(folder);
  pyodide.FS.mount(pyodide.FS.filesystems.NODEFS, { root }, folder);
}
for (const name of ["conftest.py", "pyproject.toml"])
  pyodide.FS.writeFile(`/project/${name}`, readFileSync(name));
pyodide.FS.chdir("/project");
pyodide.runPython("import sys; sys.path.append('/tools'); sys.dont_write_bytecode = True");

const options = ["-q", "-rfE", "--capture=sys", "-p", "no:cacheprovider", "-p", "no:faulthandler"];
process.exitCode = Number(pyodide.pyimport("pytest").main(pyodide.toPy([...options, ...pytestArguments])));
