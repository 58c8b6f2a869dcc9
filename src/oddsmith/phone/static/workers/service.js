// The service worker, which keeps the app's files so that it needs no network.
//
// The export defines `SITE` above this. Every file that it lists is named after its contents, so one
// cache serves all versions, and a tab that was opened before an update goes on with its own files.

const scope = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));
const ROOT = scope.registration.scope;
const CACHE = `oddsmith ${ROOT}`;
const PATHS = Object.keys(SITE.integrity);
const AT_ONCE = 4; // downloads
/** @type {Record<string, string>} content types that some hosts get wrong */
const TYPES = { js: "text/javascript", mjs: "text/javascript", wasm: "application/wasm" };

/** Download a file and check it. @param {string} path */
async function download(path) {
  const reply = await fetch(ROOT + path, { integrity: SITE.integrity[path] ?? "" });
  if (!reply.ok) throw new Error(`${path} is not there.`);
  const type = TYPES[path.split(".").at(-1) ?? ""] ?? reply.headers.get("content-type") ?? "";
  return new Response(await reply.arrayBuffer(), { headers: { "content-type": type } });
}

/** @param {string} path @param {Response} file */
async function keep(path, file) {
  try {
    await (await caches.open(CACHE)).put(ROOT + path, file);
  } catch (error) {
    await caches.delete("oddsmith memory"); // boot.js's snapshot gives up its room for the next try
    throw error;
  }
}

/** Return a file, and keep it if there is room. @param {string} path */
async function fileAt(path) {
  const kept = await caches.match(ROOT + path, { cacheName: CACHE }).catch(() => null);
  if (kept) return kept;
  const file = await download(path);
  if (path in SITE.integrity) await keep(path, file.clone()).catch(() => null);
  return file;
}

async function missing() {
  const requests = await caches
    .open(CACHE)
    .then((cache) => cache.keys())
    .catch(() => []);
  const kept = new Set(requests.map(({ url }) => url));
  return PATHS.filter((path) => !kept.has(ROOT + path));
}

/**
 * Return this version's index. Until all its files are kept the host's is better, since a new
 * export may have removed the missing ones.
 * @param {Request} request
 */
async function index(request) {
  const own = new Response(SITE.index, { headers: { "content-type": "text/html; charset=utf-8" } });
  if (!(await missing()).length) return own;
  const latest = await fetch(request, { cache: "no-cache" }).catch(() => null);
  return latest && latest.status < 400 ? latest : own;
}

/** @param {string[]} paths @param {(left: number) => void} [report] */
async function save(paths, report) {
  const work = async () => {
    for (let path = paths.shift(); path; path = paths.shift()) {
      await keep(path, await download(path));
      report?.(paths.length + 1);
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));
}

/** Forget the files of other versions, once no open tab can want them. */
async function tidy() {
  const { installing, waiting } = scope.registration;
  if (installing || waiting || (await scope.clients.matchAll()).length > 1) return;
  const cache = await caches.open(CACHE);
  for (const { url } of await cache.keys()) {
    if (!(url.slice(ROOT.length) in SITE.integrity)) await cache.delete(url);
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
  const prepare = async () => scope.registration.active && save(await missing());
  event.waitUntil(prepare().then(() => scope.skipWaiting()));
});

scope.addEventListener("activate", (event) => event.waitUntil(scope.clients.claim()));

scope.addEventListener("message", (event) => event.waitUntil(serve(event)));

scope.addEventListener("fetch", (event) => {
  const address = event.request.url.replace(/[?#].*/, "");
  if (!address.startsWith(ROOT)) return;
  const path = address.slice(ROOT.length);
  if (path === "" || path === "index.html") event.respondWith(index(event.request));
  else if (path.startsWith("oddsmith-files/")) event.respondWith(fileAt(path));
});
