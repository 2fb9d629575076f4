// What the conformance set leaves out.

import { Failure, files, Outcome, progress, skill, tool } from "skillcell";
import { explode } from "./helper.ts";

const text = { type: "string" } as const;
const pause = (delay: number) => new Promise((resolve) => setTimeout(resolve, delay));

const nested = tool({ run: () => explode() });

const later = tool({
  async run() {
    await pause(1);
    explode();
  },
});

const timer = tool({ run: () => new Promise(() => setTimeout(explode)) });

const wrapped = tool({
  run() {
    throw new Error("no settings", { cause: new Failure("not-found", "gone") });
  },
});

const defaults = tool({
  input: {
    rows: {
      type: "array",
      items: { type: "object", properties: { tags: { type: "array", items: text, default: [] } } },
    },
  },
  run({ rows }) {
    rows[0]?.tags.push("first");
    return rows;
  },
});

const jsonSchema = () => ({ type: "object" });
const standard = tool({
  input: {
    "~standard": {
      jsonSchema: { input: jsonSchema, output: jsonSchema },
      validate: (value: unknown) =>
        Object.hasOwn(Object(value), "ok")
          ? { value: "parsed" }
          : { issues: [{ message: "is missing", path: [{ key: "ok" }] }] },
    },
  },
  run: (parsed) => parsed,
});

const tour = tool({
  input: { root: text },
  run({ root }) {
    files.mkdir(`${root}/a/b/`);
    files.mkdir(`${root}/a`);
    files.write(`${root}/a/b/one`, Uint8Array.of(9, 104, 105).subarray(1));
    files.append(`${root}/a/b/one`, "é");
    files.rename(`${root}/a/b/one`, `${root}/a/two`);
    const { type, size } = files.stat(`${root}/a/two`);
    const seen = [files.list(`${root}/a`), files.readText(`${root}/a/two`), type, size];
    files.remove(`${root}/a`, { recursive: true });
    return [...seen, files.exists(`${root}/a`)];
  },
});

const reread = tool({
  input: { path: text, times: { type: "integer", default: 1 } },
  run({ path, times }) {
    let bytes = 0;
    for (let done = 0; done < times; done++) bytes += files.readBytes(path).length;
    return bytes;
  },
});

const built = Date.now();
const clock = tool({
  async run() {
    const start = Date.now();
    await pause(5);
    return start > built && Date.now() > start;
  },
});

const objects = tool({
  input: { count: { type: "integer" } },
  run({ count }) {
    const kept = [];
    while (kept.length < count) kept.push({ a: 1, b: 2, c: 3, d: 4, e: 5, f: 6, g: 7, h: 8 });
    return kept.length;
  },
});

const aborted = tool({
  run: () =>
    fetch("https://example.com/", { signal: AbortSignal.abort("enough") }).catch((why) => why),
});

const tagged = tool({ run: () => ({ tag: "err", val: 1 }) });

const empty = tool({ run: () => Outcome.success(undefined).attachBytes("a/b", []) });

const get = tool({
  input: { urls: { type: "array", items: text } },
  run: ({ urls }) =>
    Promise.all(
      urls.map(async (url) => {
        const response = await fetch(new Request(url, { headers: { "x-probe": "1" } }));
        return [response.url, response.status, await response.text()];
      }),
    ),
});

const cut = tool({
  run() {
    const half = "a😀".slice(0, 2);
    return Outcome.success([half, `\\${half.slice(1)}`, "\\ud83d😀"], half);
  },
});

const copy = tool({ run: () => files.write("copy.txt", files.readText("a.txt")) });

const unmeasured = tool({ run: () => progress(Number.NaN, Number.POSITIVE_INFINITY) });

const { random } = Math;
const atTop = { number: random(), time: performance.now(), refusal: "" };
try {
  crypto.randomUUID();
} catch (error) {
  atTop.refusal = String(error);
}
const early = tool({
  run: () => ({
    ...atTop,
    number: atTop.number > 0 && atTop.number < 1 && random() !== atTop.number,
    inCall: [
      crypto.randomUUID().length,
      crypto.getRandomValues(new Uint8Array(2)).length,
      performance.now() >= 0,
    ],
  }),
});

export default skill({
  wants: { write: ["**"], net: ["example.com"] },
  tools: {
    nested,
    later,
    timer,
    wrapped,
    defaults,
    standard,
    tour,
    reread,
    clock,
    objects,
    aborted,
    tagged,
    empty,
    get,
    cut,
    copy,
    unmeasured,
    early,
  },
});
