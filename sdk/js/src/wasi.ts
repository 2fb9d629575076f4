// What every use of the host's imports shares.

let calling = false;

export function setCalling(now: boolean): void {
  calling = now;
}

export const isCalling = () => calling;

/** A module's top level runs during the build, where there is no host. */
export function needCall(what: string): void {
  if (!calling) {
    throw new Error(`${what} works only during a call; move it from the top level into a tool`);
  }
}

/** The WIT error that an import threw. Any other exception goes on its way. */
export function payload<T>(error: unknown): T {
  // The bindings have a realm of their own, so `instanceof` does not know their errors.
  if (typeof error === "object" && error && "payload" in error) return error.payload as T;
  throw error;
}

const DISPOSE: symbol = Reflect.get(Symbol, "dispose") ?? Symbol.for("dispose");

/** Uses a handle and gives it back at once, since the host limits how many a call holds. */
export function using<H extends object, T>(handle: H, use: (handle: H) => T): T {
  try {
    return use(handle);
  } finally {
    drop(handle);
  }
}

export function drop(handle: object): void {
  Reflect.get(handle, DISPOSE).call(handle);
}

export function concat(pieces: Uint8Array<ArrayBuffer>[]): Uint8Array<ArrayBuffer> {
  if (pieces.length === 1 && pieces[0]) return pieces[0];
  const whole = new Uint8Array(pieces.reduce((size, piece) => size + piece.length, 0));
  let offset = 0;
  for (const piece of pieces) {
    whole.set(piece, offset);
    offset += piece.length;
  }
  return whole;
}
