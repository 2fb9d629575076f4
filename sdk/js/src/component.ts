// The exports of the component. The build joins this to the author's skill.

import { restoreRandom } from "./early.ts";
import { Failure } from "./failure.ts";
import { fetch } from "./fetch.ts";
import { Outcome } from "./outcome.ts";
import { failure, type Places } from "./thrown.ts";
import type { Skill } from "./tool.ts";
import { needCall, setCalling } from "./wasi.ts";

/** Ends the call, if it is still waiting for a promise. */
let abandon: ((error: unknown) => void) | undefined;

// This module is loaded before the author's, so that a library which keeps these keeps ours.
globalThis.fetch = fetch;
for (const name of ["setTimeout", "setInterval"] as const) {
  const start = globalThis[name];
  // The engine traps when a timer's callback throws.
  globalThis[name] = (callback: TimerHandler, delay?: number, ...rest: unknown[]) => {
    needCall(`\`${name}\``);
    return start(() => {
      try {
        if (typeof callback === "function") callback(...rest);
      } catch (error) {
        abandon?.(error);
      }
    }, delay ?? 0);
  };
}

// The engine's own returns with its exception pending, which then traps.
AbortSignal.prototype.throwIfAborted = function (this: AbortSignal) {
  if (this.aborted) throw this.reason;
};

/** The interface `tools` of skill.wit. `about` is the name, version and description. */
export function serve(skill: Skill | undefined, about: object, places: () => Places) {
  if (!skill?.tools) throw new TypeError("the default export must be skill({ tools: { … } })");
  restoreRandom();
  const byName = new Map(Object.entries(skill.tools));
  const tools = [...byName].map(([name, { spec }]) => ({ name, ...spec }));
  const manifest = JSON.stringify({ ...about, wants: skill.wants, tools });

  const fail = (thrown: unknown): never => {
    throw failure(thrown, places);
  };
  return {
    describe: () => manifest,
    call(name: string, input: string) {
      setCalling(true);
      try {
        const tool = byName.get(name);
        if (!tool) throw new Failure("not-found", `there is no tool \`${name}\``);
        const result = tool.call(JSON.parse(input));
        if (!isThenable(result)) return outcome(result);
        const settled = new Promise((resolve, reject) => {
          abandon = reject;
          result.then(resolve, reject);
        });
        return settled.then(outcome).catch(fail);
      } catch (thrown) {
        return fail(thrown);
      }
    },
  };
}

function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | undefined)?.then === "function";
}

function outcome(result: unknown) {
  const { status, data, message, nextTools, attachments } =
    result instanceof Outcome ? result : Outcome.success(result);
  const json = wellFormed(JSON.stringify(data) ?? "null");
  return { status, data: json, message, next: nextTools, attachments };
}

/** `slice` can leave half of a surrogate pair, whose escape the host refuses. No whole pair has one. */
function wellFormed(json: string): string {
  if (!json.includes("\\ud")) return json;
  return json.replace(/\\(?:\\|ud[89a-f]..)/g, (found) => (found === "\\\\" ? found : "\ufffd"));
}
