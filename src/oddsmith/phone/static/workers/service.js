// The service worker, which keeps the app's files so that it needs no network.
//
// The export puts `SITE` before this. Every file that it lists is named after its contents, so one
// cache serves all versions, and a tab that was opened before an update goes on with its own files.

const scope = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));
const ROOT = scope.registration.scope;
const CACHE = `oddsmith ${ROOT}`;
const opened = caches.open(CACHE);
const PATHS = Object.keys(SITE.digests);
const AT_ONCE = 4; // downloads
/** @type {Record<string, string>} which some hosts get wrong */
const TYPES = { js: "text/javascript", mjs: "text/javascript", wasm: "application/wasm" };

/** Download a file and check it. @param {string} path */
async function download(path) {
  const digest = SITE.digests[path];
  const reply = await fetch(ROOT + path, digest ? { integrity: `sha256-${digest}` } : {});
  if (!reply.ok) throw new Error(`${path} is not there.`);
  const type = TYPES[path.split(".").at(-1) ?? ""] ?? reply.headers.get("content-type") ?? "";
  return new Response(await reply.arrayBuffer(), { headers: { "content-type": type } });
}

/** Return a file, and keep it if there is room. @param {string} path */
async function fileAt(path) {
  const cache = await opened;
  const kept = await cache.match(ROOT + path);
  if (kept) return kept;
  const file = await download(path);
  if (SITE.digests[path]) await cache.put(ROOT + path, file.clone()).catch(() => null);
  return file;
}

async function missing() {
  const kept = new Set((await (await opened).keys()).map(({ url }) => url));
  return PATHS.filter((path) => !kept.has(ROOT + path));
}

/** @param {string[]} paths @param {(left: number) => void} [report] */
async function save(paths, report) {
  const cache = await opened;
  const work = async () => {
    for (let path = paths.shift(); path; path = paths.shift()) {
      await cache.put(ROOT + path, await download(path));
      report?.(paths.length + 1);
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));
}

/** Forget the files of other versions, once no open tab can want them. */
async function tidy() {
  const { installing, waiting } = scope.registration;
  if (installing || waiting || (await scope.clients.matchAll()).length > 1) return;
  const cache = await opened;
  for (const { url } of await cache.keys()) {
    if (!SITE.digests[url.slice(ROOT.length)]) await cache.delete(url);
  }
}

/** Tell a page how much is kept, after saving the rest if it wants. @param {ExtendableMessageEvent} event */
async function serve({ data: { wanted, page }, source }) {
  const isNewer = page !== `${ROOT}${SITE.page}/`;
  const tell = (/** @type {number} */ left, hasFailed = false) =>
    source?.postMessage({ share: 1 - left / PATHS.length, hasFailed, isNewer });
  if (wanted === "save") await save(await missing(), tell).catch(() => null);
  const { length } = await missing();
  tell(length, wanted === "save" && length > 0);
  if (!length && !isNewer) await tidy();
}

// An update takes over only once it is whole. The first version starts at once, and fills up later.
scope.addEventListener("install", (event) => {
  const prepare = async () => save(scope.registration.active ? await missing() : [SITE.start]);
  event.waitUntil(prepare().then(() => scope.skipWaiting()));
});

scope.addEventListener("activate", (event) => event.waitUntil(scope.clients.claim()));

scope.addEventListener("message", (event) => event.waitUntil(serve(event)));

scope.addEventListener("fetch", (event) => {
  const address = event.request.url.replace(/[?#].*/, "");
  if (!address.startsWith(ROOT)) return;
  const path = address.slice(ROOT.length);
  if (path === "" || path === "index.html") event.respondWith(fileAt(SITE.start));
  else if (path.startsWith("oddsmith-files/")) event.respondWith(fileAt(path));
});
