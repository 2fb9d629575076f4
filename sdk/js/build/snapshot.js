// Runs the bundle's top level in the engine, and keeps the engine as it then is.

import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { engine } from "./engine.js";
import { locator, places } from "./places.js";
import { fail, tool } from "./shared.js";

const TIMEOUT_MINUTES = 10;
/** What follows this is about the engine, not the skill. */
const WIZER_TRAP = "Error: the `componentize.wizer` function trapped";

/**
 * @param {{ code: string, map: string }} bundle
 * @param {string} scratch
 * @param {string} output Gets a WASI preview 1 reactor.
 */
export async function snapshot({ code, map }, scratch, output) {
  const [spliced, locate] = [await engine(), locator(map)];
  const table = JSON.stringify(JSON.stringify(places(code, locate)));
  const lookUp = `function skillcellPlaces() { return JSON.parse(${table}); }\n`;

  // The engine sees this folder alone, as its root, and none of the builder's variables.
  const root = join(scratch, "root");
  mkdirSync(root, { recursive: true });
  writeFileSync(join(root, "bundle.js"), code + lookUp);
  copyFileSync(join(spliced, "bindings.js"), join(root, "bindings.js"));
  const env = JSON.parse(readFileSync(join(spliced, "variables.json"), "utf8"));

  const { default: wizer } = await tool("@bytecodealliance/wizer/index.js");
  const flags = ["--allow-wasi", "--wasm-bulk-memory=true", "--inherit-env=true", "--mapdir=/::."];
  const job = ["--init-func=componentize.wizer", "-o", output, join(spliced, "engine.wasm")];
  const { status, stderr, error } = spawnSync(wizer, [...flags, ...job], {
    cwd: root,
    env,
    input: "--initializer-script-path bindings.js bundle.js",
    stdio: ["pipe", 2, "pipe"],
    encoding: "utf8",
    timeout: TIMEOUT_MINUTES * 60_000,
  });
  if (error) fail(`the skill's top level did not finish: ${error.message}`);
  if (status !== 0) fail(explain(stderr, locate));
  process.stderr.write(stderr);
}

/**
 * @param {string} report What the engine said.
 * @param {import("./places.js").Locate} locate
 */
function explain(report, locate) {
  const thrown = /^bundle\.js:\d+:\d+ (.*)/m.exec(report)?.[1];
  if (!thrown) {
    const wanted = /unknown imported function: '(.*?)'/.exec(report)?.[1];
    if (wanted) return `the skill's top level uses ${wanted}, which works only during a call`;
    return `the skill's top level failed:\n${report.split(WIZER_TRAP)[0] || report}`;
  }
  const frames = report.matchAll(/bundle\.js:(\d+):(\d+)/g);
  const own = new Set(
    Array.from(frames, ([, line, column]) => locate(Number(line), Number(column))),
  );
  own.delete("");
  return [thrown, ...own].join("\n    at ");
}
