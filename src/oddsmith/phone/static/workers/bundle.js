// Reading the export's bundles of Python files, which `phone/site.py` writes. The browser inflates
// several times as fast as Python does, and can do it while Pyodide is still starting.

/** Return the paths and contents of a bundle's files. @param {string} address */
export async function bundleAt(address) {
  const { body } = await fetch(address);
  const inflated = new Response(body?.pipeThrough(new DecompressionStream("gzip")));
  const bytes = new Uint8Array(await inflated.arrayBuffer());
  let at = bytes.indexOf("\n".charCodeAt(0)) + 1;
  /** @type {Record<string, number>} */
  const sizes = JSON.parse(new TextDecoder().decode(bytes.subarray(0, at)));
  return Object.entries(sizes).map(([path, size]) => {
    at += size;
    return { path, data: bytes.slice(at - size, at) };
  });
}
