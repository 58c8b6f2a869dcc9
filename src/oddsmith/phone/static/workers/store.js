// Keeping the data folder, which Python sees as files in memory, in the browser's database.
//
// The database is what counts. The files are brought up to date before each request, since another
// tab may have played, and what a request changes is stored in one transaction before its reply.

export const DATA = "/data";

const FOLDERS = ["games", "rules"];
const FILES = "files"; // by path: `{ path, data, modified }`
const COUNTS = "counts"; // under "changes", the number of transactions so far

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
const resultOf = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

function openDatabase() {
  const request = indexedDB.open("oddsmith", 1);
  request.onupgradeneeded = () => {
    request.result.createObjectStore(FILES, { keyPath: "path" });
    request.result.createObjectStore(COUNTS);
  };
  return resultOf(request);
}

export class Store {
  /** @type {IDBDatabase | null} */
  #database = null;
  /** @type {number | null} the database's count when the files last matched it */
  #changes = null;
  /** @type {Map<string, number>} each file's inode at that time, by path */
  #stamps = new Map();
  #fs;

  /** @param {FileSystem} fs */
  constructor(fs) {
    this.#fs = fs;
    for (const folder of FOLDERS) fs.mkdirTree(`${DATA}/${folder}`);
  }

  /** Do some work on files that are up to date, with no other tab at work. @template T @param {() => T} work */
  async change(work) {
    return navigator.locks.request("oddsmith data", async () => {
      try {
        await this.#load();
        const result = work();
        await this.#save();
        return result;
      } catch (error) {
        // The next request reloads the files, and reconnects: some browsers drop an idle connection.
        this.#changes = null;
        this.#database?.close();
        this.#database = null;
        throw error;
      }
    });
  }

  /** @param {IDBTransactionMode} mode */
  async #transaction(mode) {
    this.#database ??= await openDatabase();
    return this.#database.transaction([FILES, COUNTS], mode, { durability: "strict" });
  }

  /** Python saves a file by replacing it, so a new inode shows that it has changed. */
  #stampsNow() {
    const paths = FOLDERS.flatMap((folder) =>
      this.#fs
        .readdir(`${DATA}/${folder}`)
        .filter((name) => !name.startsWith("."))
        .map((name) => `${folder}/${name}`),
    );
    return new Map(paths.map((path) => [path, this.#fs.stat(`${DATA}/${path}`).ino]));
  }

  async #load() {
    const reading = await this.#transaction("readonly");
    const changes = (await resultOf(reading.objectStore(COUNTS).get("changes"))) ?? 0;
    if (changes === this.#changes) return;
    const stored = await resultOf(reading.objectStore(FILES).getAll());
    for (const path of this.#stampsNow().keys()) this.#fs.unlink(`${DATA}/${path}`);
    for (const { path, data, modified } of stored) {
      this.#fs.writeFile(`${DATA}/${path}`, data);
      this.#fs.utime(`${DATA}/${path}`, modified, modified);
    }
    this.#changes = changes;
    this.#stamps = this.#stampsNow();
  }

  async #save() {
    const stamps = this.#stampsNow();
    const changed = [...stamps.keys()].filter(
      (path) => stamps.get(path) !== this.#stamps.get(path),
    );
    const deleted = [...this.#stamps.keys()].filter((path) => !stamps.has(path));
    if (!changed.length && !deleted.length) return;

    const changes = (this.#changes ?? 0) + 1;
    const writing = await this.#transaction("readwrite");
    try {
      for (const path of changed) {
        const data = this.#fs.readFile(`${DATA}/${path}`);
        writing.objectStore(FILES).put({ path, data, modified: Date.now() });
      }
      for (const path of deleted) writing.objectStore(FILES).delete(path);
      writing.objectStore(COUNTS).put(changes, "changes");
    } catch (error) {
      writing.abort(); // or else what was put so far would be stored
      throw error;
    }
    await new Promise((resolve, reject) => {
      writing.oncomplete = resolve;
      writing.onabort = () => reject(writing.error);
    });
    this.#changes = changes;
    this.#stamps = stamps;
  }
}
