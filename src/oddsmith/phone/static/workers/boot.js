// Starting Pyodide. The first start saves a snapshot of its memory, which makes later ones quicker.

const SNAPSHOTS = "oddsmith memory"; // a cache, which service.js also names

// NumPy cannot be in the snapshot, since its libraries are linked outside Python's memory.
const IMPORTS = `
import ast, base64, concurrent.futures, csv, dataclasses, datetime, difflib, fractions, hashlib
import inspect, json, logging, pathlib, pickle, platform, secrets, statistics, tempfile, tomllib
import typing, unicodedata, uuid
`;

/** Free the snapshot's room, and return whether there was one. */
export const dropSnapshot = () => caches.delete(SNAPSHOTS).catch(() => false);

/** @param {string} runtime the address of Pyodide's folder @returns {Promise<Pyodide>} */
export function boot(runtime) {
  return new Promise((resolve, reject) => {
    // If its WebAssembly cannot be fetched or compiled, Pyodide only logs that, and waits for ever.
    const { instantiateStreaming } = WebAssembly;
    WebAssembly.instantiateStreaming = (source, imports) => {
      const instance = instantiateStreaming(source, imports);
      instance.catch(reject);
      return instance;
    };
    load(runtime).then(resolve, reject);
  });
}

/** @param {string} runtime @returns {Promise<Pyodide>} */
async function load(runtime) {
  const address = `${runtime}/memory`;
  const loading = import(`${runtime}/pyodide.mjs`);
  const cache = await caches.open(SNAPSHOTS).catch(() => null);
  const kept = await cache?.match(address);
  const { loadPyodide } = await loading;
  if (kept) {
    try {
      return await loadPyodide({ _loadSnapshot: kept.arrayBuffer() });
    } catch {
      // The snapshot is damaged, so a new one is made.
    }
  }
  const pyodide = await loadPyodide({ _makeSnapshot: true });
  pyodide.runPython(IMPORTS);
  const memory = new Response(pyodide.makeMemorySnapshot());
  const keep = async () => {
    for (const earlier of (await cache?.keys()) ?? []) await cache?.delete(earlier);
    await cache?.put(address, memory);
  };
  keep().catch(() => null); // with no room for it, starting only takes longer
  return pyodide;
}
