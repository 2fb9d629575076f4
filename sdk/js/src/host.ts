import * as host from "skillcell:skill/host@0.1.0";
import { getEnvironment } from "wasi:cli/environment@0.2.10";
import { needCall } from "./wasi.ts";

const logger = (level: Parameters<typeof host.log>[0]) => (message: string) => {
  needCall("`log`");
  host.log(level, String(message));
};

/** Adds a line to the call's log. */
export const log = {
  debug: logger("debug"),
  info: logger("info"),
  warn: logger("warn"),
  error: logger("error"),
};

const units = (count: number) =>
  BigInt(Math.min(Math.max(0, Math.trunc(count) || 0), Number.MAX_SAFE_INTEGER));

/** Says how far the call has come: `done` units of `total`, where that is known. */
export function progress(done: number, total?: number, message = ""): void {
  needCall("`progress`");
  const isKnown = total !== undefined && Number.isFinite(total);
  host.progress(units(done), isKnown ? units(total) : undefined, String(message));
}

let variables: Map<string, string> | undefined;

/** One of the call's environment variables. That of a secret holds a placeholder. */
export function env(name: string): string | undefined {
  needCall("`env`");
  variables ??= new Map(getEnvironment());
  return variables.get(name);
}
