// StarlingMonkey with the skill world spliced in. That takes seconds and is the same for every
// skill, so it is kept beside the tools. ComponentizeJS's own driver would do it at each build.

import { createHash } from "node:crypto";
import { existsSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sdk, TOOLS, tool, toolPath } from "./shared.js";

const LIBRARY = "@bytecodealliance/componentize-js/lib";
const FEATURES = ["stdio", "random", "clocks", "http"];

/** Replaces a function of the generated bindings, which measures a string in an interpreted loop. */
const ENCODER = `
function _utf8AllocateAndEncode(text, realloc, memory) {
  if (text === "") return { ptr: 1, len: 0 };
  const bytes = TEXT_ENCODER_UTF8.encode(text);
  const ptr = realloc(0, 0, 1, bytes.length);
  new Uint8Array(memory.buffer, ptr, bytes.length).set(bytes);
  return { ptr, len: bytes.length };
}`;

/** Calls a stand-in for the skill through the generated bindings. See src/rehearsal.ts. */
const REHEARSAL = `
contentGlobal.skillcellRehearse = (call, ...texts) => {
  tools010Call = call;
  const [name, input] = texts.map((text) => _utf8AllocateAndEncode(text, $realloc, $memory));
  return export_tools_0_1_0$call(name.ptr, name.len, input.ptr, input.len, $realloc(0, 0, 4, 40));
};`;

/** The instructions that store the limit of the collected heap: 32 MiB, and all that there is. */
const HEAP_LIMIT = Buffer.from("4190126a4180808010360200", "hex");
const NO_HEAP_LIMIT = Buffer.from("4190126a41ffffff7f360200", "hex");

/** @returns {Promise<string>} A folder with engine.wasm, bindings.js and variables.json. */
export async function engine() {
  const wit = ["skill", "engine"].map((name) => readFileSync(sdk(`wit/${name}.wit`))).join("\n");
  const key = createHash("sha256")
    .update(wit)
    .update(readFileSync(sdk("build/engine.js")));
  const folder = join(TOOLS, `engine-${key.digest("hex").slice(0, 16)}`);
  if (existsSync(folder)) return folder;

  console.error("Preparing the JavaScript engine, which happens once");
  const { splicer } = await tool(`${LIBRARY}/spidermonkey-embedding-splicer.js`);
  const plain = readFileSync(toolPath(`${LIBRARY}/starlingmonkey_embedding.wasm`));
  liftHeapLimit(plain);
  const spliced = splicer.spliceBindings(plain, FEATURES, wit, undefined, "engine", false);
  const partial = mkdtempSync(`${folder}-`);
  try {
    writeFileSync(join(partial, "engine.wasm"), spliced.wasm);
    writeFileSync(join(partial, "bindings.js"), spliced.jsBindings + ENCODER + REHEARSAL);
    writeFileSync(join(partial, "variables.json"), JSON.stringify(variables(spliced)));
    renameSync(partial, folder);
  } catch (error) {
    rmSync(partial, { recursive: true });
    // Another build may have got there first.
    if (!existsSync(folder)) throw error;
  }
  return folder;
}

/**
 * The engine has no setting for it, and would crash at that limit whatever the call's `memory` is.
 *
 * @param {Buffer} wasm
 */
function liftHeapLimit(wasm) {
  const at = wasm.indexOf(HEAP_LIMIT);
  if (at < 0 || at !== wasm.lastIndexOf(HEAP_LIMIT))
    throw new Error("this is not the pinned engine");
  wasm.set(NO_HEAP_LIMIT, at);
}

/**
 * The environment from which the engine learns its imports and exports.
 *
 * @typedef {{ params: string[], paramptr: boolean, ret?: string, retptr: boolean, retsize: number }} Core
 * @param {{ exports: [string, Core][], imports: [string, string, number][] }} spliced
 */
function variables({ exports, imports }) {
  return Object.fromEntries([
    ["DEBUG", ""],
    ["FEATURE_CLOCKS", "1"],
    ["SOURCE_NAME", "bundle.js"],
    ["EXPORT_CNT", exports.length],
    ["IMPORT_CNT", imports.length],
    ...exports.flatMap(([name, { params, paramptr, ret = "", retptr, retsize }], index) => [
      [`EXPORT${index}_NAME`, name],
      [`EXPORT${index}_ARGS`, (paramptr ? "*" : "") + params.join(",")],
      [`EXPORT${index}_RET`, (retptr ? "*" : "") + ret],
      [`EXPORT${index}_RETSIZE`, retsize],
    ]),
    ...imports.flatMap(([, name, count], index) => [
      [`IMPORT${index}_NAME`, name],
      [`IMPORT${index}_ARGCNT`, count],
    ]),
  ]);
}
