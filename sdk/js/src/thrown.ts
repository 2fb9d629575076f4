// Turns what a tool threw into a failure.

import { Failure, type FailureKind, KINDS } from "./failure.ts";

/**
 * Where the bundle's code came from, as build/places.js works it out. For each of its lines that
 * has any of the author's code, the columns at which a place starts: "FILE:LINE", or "" for none.
 */
export type Places = Record<string, [column: number, place: string][]>;

const MAX_FRAMES = 8;
const MAX_CAUSES = 4;

export function failure(thrown: unknown, places: () => Places) {
  if (thrown instanceof Failure && KINDS.includes(thrown.kind)) {
    return { kind: thrown.kind, message: thrown.message };
  }
  let kind: FailureKind = "failed";
  let message = describe(thrown);
  let error = thrown;
  for (let depth = 0; depth < MAX_CAUSES && error instanceof Error && error.cause; depth++) {
    error = error.cause;
    if (kind === "failed" && error instanceof Failure) kind = error.kind;
    message += `: ${error instanceof Error ? error.message : describe(error)}`;
  }
  const frames = thrown instanceof Error ? trace(thrown.stack ?? "", places()) : [];
  if (frames.length > 0) message += ` (at ${frames.join(", from ")})`;
  return { kind, message };
}

function describe(thrown: unknown): string {
  try {
    const plain = typeof thrown === "object" && !(thrown instanceof Error);
    return plain ? JSON.stringify(thrown) : String(thrown);
  } catch {
    return "an object that has no text was thrown";
  }
}

/** The author's own places in a stack, innermost first. */
function trace(stack: string, places: Places): string[] {
  const frames = new Set<string>();
  for (const [, line = "", column] of stack.matchAll(/bundle\.js:(\d+):(\d+)/g)) {
    const place = places[line]?.findLast(([start]) => start <= Number(column))?.[1];
    if (place) frames.add(place);
  }
  return [...frames].slice(0, MAX_FRAMES);
}
