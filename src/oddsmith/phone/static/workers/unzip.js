// Reading the export's own zip files. The browser inflates several times as fast as Python does,
// and can do it while Pyodide is still being compiled.

const LOCAL_HEADER = 0x04034b50;

/** Return the paths and contents of a zip's files. @param {ArrayBuffer} zip */
export function unzip(zip) {
  const view = new DataView(zip);
  /** @type {Promise<[string, Uint8Array]>[]} */
  const files = [];
  for (let at = 0; view.getUint32(at, true) === LOCAL_HEADER; ) {
    const size = view.getUint32(at + 18, true);
    const nameLength = view.getUint16(at + 26, true);
    const extraLength = view.getUint16(at + 28, true);
    const path = new TextDecoder().decode(new Uint8Array(zip, at + 30, nameLength));
    const start = at + 30 + nameLength + extraLength;
    at = start + size;
    const packed = new Response(zip.slice(start, at)).body;
    const inflated = new Response(packed?.pipeThrough(new DecompressionStream("deflate-raw")));
    files.push(inflated.arrayBuffer().then((data) => [path, new Uint8Array(data)]));
  }
  return Promise.all(files);
}
