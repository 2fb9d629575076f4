// Files. A relative path starts at /workspace; /data, /tmp and /skill are there too.
// Each function throws a `Failure` that names the path.

import { type Descriptor, getDirectories, type Open } from "wasi:filesystem/preopens@0.2.10";
import { Failure, type FailureKind } from "./failure.ts";
import { concat, needCall, payload, using } from "./wasi.ts";

/** What is known of a file or folder. */
export interface Stat {
  type: "file" | "folder" | "other";
  size: number;
  modified: Date;
}

/** A file's content, which must be UTF-8. */
export function readText(path: string): string {
  const bytes = readBytes(path);
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    throw new Failure("invalid-input", `${path}: it is not UTF-8 text`);
  }
}

/** A file's content. */
export function readBytes(path: string): Uint8Array<ArrayBuffer> {
  return open(path, {}, (file) => {
    const pieces = [];
    for (let offset = 0n; ; ) {
      const [piece] = file.read(PIECE_BYTES, offset);
      if (piece.length === 0) return concat(pieces);
      pieces.push(piece);
      offset += BigInt(piece.length);
    }
  });
}

/** Makes or replaces a file. Its folder must exist. */
export function write(path: string, content: string | Uint8Array): void {
  const bytes = encode(content);
  open(path, { create: true, truncate: true }, (file) => writeAt(file, bytes, 0n));
}

/** Adds to the end of a file, which is made if need be. */
export function append(path: string, content: string | Uint8Array): void {
  const bytes = encode(content);
  open(path, { create: true }, (file) => writeAt(file, bytes, file.stat().size));
}

/** The sorted names in a folder. */
export function list(path = "."): string[] {
  return open(path, { directory: true }, names).sort();
}

/** Describes a file or folder. Links are followed. */
export function stat(path: string): Stat {
  const found = at(path, (base, rest) => base.statAt(FOLLOW, rest));
  const { seconds = 0n, nanoseconds = 0 } = found.dataModificationTimestamp ?? {};
  return {
    type: TYPES[found.type] ?? "other",
    size: Number(found.size),
    modified: new Date(Number(seconds) * 1e3 + nanoseconds / 1e6),
  };
}

/** Whether there is anything at `path`. A path that is not granted is still `denied`. */
export function exists(path: string): boolean {
  return at(path, (base, rest) =>
    succeeds(() => base.statAt(FOLLOW, rest), "no-entry", "not-directory"),
  );
}

/** Makes a folder, and those above it, unless they are there. */
export function mkdir(path: string): void {
  at(path, function make(base, rest) {
    const create = () => {
      if (succeeds(() => base.createDirectoryAt(rest), "exist")) return;
      if (base.statAt(FOLLOW, rest).type !== "directory") throw failure(path, "exist");
    };
    if (succeeds(create, "no-entry")) return;
    const parent = rest.replace(/\/+[^/]+\/*$/, "");
    if (parent !== rest) make(base, parent);
    create();
  });
}

/** Removes a file, or a folder that is empty unless `recursive` is set. */
export function remove(path: string, { recursive = false } = {}): void {
  at(path, (base, rest) => {
    if (base.statAt({ symlinkFollow: false }, rest).type !== "directory") {
      return base.unlinkFileAt(rest);
    }
    for (const name of recursive ? list(path) : []) remove(`${path}/${name}`, { recursive });
    base.removeDirectoryAt(rest);
  });
}

/** Moves a file or folder. A file at `to` is replaced. */
export function rename(from: string, to: string): void {
  const target = resolve(to);
  at(from, (base, rest) => base.renameAt(rest, ...target), `${from} to ${to}`);
}

const PIECE_BYTES = 1n << 20n;
const FOLLOW = { symlinkFollow: true };
const TYPES: Record<string, Stat["type"]> = { "regular-file": "file", directory: "folder" };

const ERRORS: Record<string, [FailureKind, string]> = {
  "no-entry": ["not-found", "there is no such file or folder"],
  access: ["denied", "permission denied"],
  "read-only": ["denied", "it is read-only"],
  "not-permitted": ["denied", "no skill may move a link, or open a pipe or device"],
  "is-directory": ["invalid-input", "it is a folder"],
  "not-directory": ["invalid-input", "it is not a folder"],
  "name-too-long": ["invalid-input", "the name is too long"],
  invalid: ["invalid-input", "the path is not valid"],
  exist: ["failed", "it exists already"],
  "not-empty": ["failed", "the folder is not empty"],
  "file-too-large": ["too-large", "the file is too large"],
  "insufficient-space": ["too-large", "there is no space left"],
  busy: ["unavailable", "it is busy"],
};

function failure(subject: string, code: string): Failure {
  const [kind, reason] = ERRORS[code] ?? ["failed", `it failed with \`${code}\``];
  return new Failure(kind, `${subject}: ${reason}`);
}

let mounts: Map<string, Descriptor> | undefined;

/** The mount that holds `path`, and the way from there. */
function resolve(path: string): [Descriptor, string] {
  needCall("`files`");
  if (typeof path !== "string") throw new TypeError(`a path must be a string, not ${typeof path}`);
  if (path === "") throw failure('""', "no-entry");
  mounts ??= new Map(getDirectories().map(([base, name]) => [name, base]));
  const [, mount = "/workspace", rest] = /^(?:\/*(\/[^/]*)\/*)?(.*)$/s.exec(path) ?? [];
  const base = mounts.get(mount);
  if (!base) throw new Failure("denied", `${path}: it is outside ${[...mounts.keys()].join(", ")}`);
  return [base, rest || "."];
}

function at<T>(path: string, act: (base: Descriptor, rest: string) => T, subject = path): T {
  const [base, rest] = resolve(path);
  try {
    return act(base, rest);
  } catch (error) {
    throw failure(subject, payload(error));
  }
}

function open<T>(path: string, how: Open, use: (opened: Descriptor) => T): T {
  const mode = { read: !how.create, write: !!how.create };
  return at(path, (base, rest) => using(base.openAt(FOLLOW, rest, how, mode), use));
}

/** Whether `act` works. Only the errors that are `expected` count as a no. */
function succeeds(act: () => void, ...expected: string[]): boolean {
  try {
    act();
    return true;
  } catch (error) {
    if (expected.includes(payload(error))) return false;
    throw error;
  }
}

function names(folder: Descriptor): string[] {
  return using(folder.readDirectory(), (entries) => {
    const found = [];
    for (let entry = entries.readDirectoryEntry(); entry; entry = entries.readDirectoryEntry()) {
      found.push(entry.name);
    }
    return found;
  });
}

function encode(content: string | Uint8Array): Uint8Array {
  if (typeof content === "string") return new TextEncoder().encode(content);
  if (content instanceof Uint8Array) return content;
  throw new TypeError("a file's content must be a string or a Uint8Array");
}

function writeAt(file: Descriptor, bytes: Uint8Array, start: bigint): void {
  for (let done = 0; done < bytes.length; ) {
    const piece = bytes.subarray(done, done + Number(PIECE_BYTES));
    done += Number(file.write(piece, start + BigInt(done)));
  }
}
