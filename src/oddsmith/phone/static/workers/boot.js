// Starting Pyodide. Its memory is kept as it is after the first start, which makes later ones quicker.

// NumPy cannot be part of that, since its libraries are linked outside Python's memory.
const IMPORTS = `
import ast, base64, concurrent.futures, csv, dataclasses, datetime, difflib, fractions, hashlib
import inspect, json, logging, pathlib, pickle, platform, secrets, statistics, tempfile, tomllib
import typing, unicodedata, uuid
`;

/** @param {string} runtime the address of Pyodide's folder @returns {Promise<Pyodide>} */
export async function boot(runtime) {
  const address = `${runtime}/memory`;
  const loading = import(`${runtime}/pyodide.mjs`);
  const cache = await caches.open("oddsmith memory").catch(() => null);
  const kept = await cache?.match(address);
  const { loadPyodide } = await loading;
  if (kept) {
    try {
      return await loadPyodide({ _loadSnapshot: kept.arrayBuffer() });
    } catch {
      // It is made anew.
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
