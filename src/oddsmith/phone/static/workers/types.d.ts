// What the export tells the service worker, and the little of Pyodide that is used.

declare const SITE: { index: string; page: string; integrity: Record<string, string> };

interface FileSystem {
  mkdirTree(path: string): void;
  readdir(path: string): string[];
  readFile(path: string): Uint8Array;
  stat(path: string): { ino: number; mtime: Date };
  unlink(path: string): void;
  utime(path: string, accessed: number, modified: number): void;
  writeFile(path: string, data: Uint8Array, options?: { canOwn: boolean }): void;
}

interface Pyodide {
  FS: FileSystem;
  makeMemorySnapshot(): Uint8Array<ArrayBuffer>;
  runPython(code: string): unknown;
}
