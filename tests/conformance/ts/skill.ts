import { env, Failure, files, log, Outcome, progress, skill, tool } from "skillcell";

const text = { type: "string" } as const;

const echo = tool({ input: { value: {} }, run: ({ value }) => value });

const measure = tool({
  input: { text },
  run: ({ text }) => ({ bytes: new TextEncoder().encode(text).length, text }),
});

const add = tool({
  description: "Adds two numbers.",
  readOnly: true,
  input: {
    a: { type: "integer", description: "The first." },
    b: { type: "integer", default: 1 },
  },
  run: ({ a, b }) => a + b,
});

const outcome = tool({
  input: { kind: text },
  run({ kind }) {
    switch (kind) {
      case "partial":
        return Outcome.partial(1, "half is missing").next("echo");
      case "bytes":
        return Outcome.success(1).attachBytes("image/png", Uint8Array.of(0, 1, 2, 255));
      case "path":
        return Outcome.success(1).attachPath("text/plain", "a.txt");
      case "talk":
        log.warn("careful");
        progress(1, 2, "half");
        console.log("hello");
        return 1;
      case "invalid-input":
      case "not-found":
      case "denied":
      case "failed":
      case "too-large":
      case "unavailable":
        files.write("lost.txt", "lost");
        throw new Failure(kind, "as asked");
      case "crash":
        throw new Error("boom");
      default:
        throw new Failure("invalid-input", `there is no outcome \`${kind}\``);
    }
  },
});

const read = tool({ input: { path: text }, run: ({ path }) => files.readText(path) });

const write = tool({
  input: { path: text, text },
  run: ({ path, text }) => files.write(path, text),
});

const list = tool({ input: { path: text }, run: ({ path }) => files.list(path) });

const spin = tool({
  run() {
    for (;;);
  },
});

const sleep = tool({ run: () => new Promise((resolve) => setTimeout(resolve, 3_600_000)) });

const hoard = tool({
  run() {
    const pieces = [];
    for (;;) pieces.push(new Uint8Array(1 << 20));
  },
});

const repeat = tool({
  input: { count: { type: "integer", minimum: 0 } },
  run: ({ count }) => "x".repeat(count),
});

const random = tool({ run: () => String(Math.random()) });

const variable = tool({ input: { name: text }, run: ({ name }) => env(name) ?? null });

const http = tool({
  input: { method: text, url: text, body: { type: "string", optional: true } },
  async run({ method, url, body }) {
    const response = await fetch(url, { method, headers: { "x-probe": "1" }, body: body ?? null });
    return { status: response.status, body: await response.text() };
  },
});

export default skill({
  wants: { write: ["**"] },
  tools: {
    echo,
    measure,
    add,
    outcome,
    read,
    write,
    list,
    spin,
    sleep,
    hoard,
    repeat,
    random,
    env: variable,
    http,
  },
});
