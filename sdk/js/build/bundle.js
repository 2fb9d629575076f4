// Joins the author's modules, their dependencies and the SDK into one module.

import { isBuiltin } from "node:module";
import { fail, sdk, tool } from "./shared.js";

/** What stands in for Node's modules. */
const INSTEAD = new Map([
  ["fs", 'use `files` from "skillcell"'],
  ["path", "join paths with `/`, or install the package pathe"],
  ["http", "use `fetch`"],
  ["https", "use `fetch`"],
  ["crypto", "use the global `crypto`"],
  ["url", "use the global `URL`"],
  ["buffer", "use `Uint8Array`, `TextEncoder` and `TextDecoder`"],
  ["process", 'use `env` from "skillcell" for variables'],
  ["stream", "use `ReadableStream` and its kin"],
  ["timers", "use the global `setTimeout`"],
  ["zlib", "use `CompressionStream` and `DecompressionStream`"],
  ["child_process", "a skill cannot start programs"],
  ["worker_threads", "a skill has one thread"],
  ["net", "a skill has no sockets; use `fetch`"],
]);

/**
 * @param {string} entry The author's file.
 * @param {object} about The skill's name, version and description.
 * @returns {Promise<{ code: string, map: string }>} The code calls a function `skillcellPlaces`,
 *   which the caller adds.
 */
export async function bundle(entry, about) {
  const esbuild = await tool("esbuild/lib/main.js");
  const contents = `
    import { serve } from ${JSON.stringify(sdk("src/component.ts"))};
    import { rehearse } from ${JSON.stringify(sdk("src/rehearsal.ts"))};
    import * as main from ${JSON.stringify(`./${entry}`)};
    export const tools = serve({ ...main }.default, ${JSON.stringify(about)}, skillcellPlaces);
    await rehearse();`;
  try {
    const { outputFiles } = await esbuild.build({
      stdin: { contents, resolveDir: process.cwd(), sourcefile: ".skillcell/entry.js" },
      // Nothing is written, but the source map's paths start from here.
      outfile: "bundle.js",
      write: false,
      bundle: true,
      format: "esm",
      target: "es2023",
      platform: "browser",
      conditions: ["worker", "module"],
      define: { "process.env.NODE_ENV": '"production"' },
      alias: { skillcell: sdk("src/index.ts") },
      external: ["wasi:*", "skillcell:*"],
      sourcemap: "external",
      sourcesContent: false,
      logLevel: "silent",
    });
    const [map, code] = outputFiles;
    return { code: code.text, map: map.text };
  } catch (error) {
    const { errors } = /** @type {{ errors?: Problem[] }} */ (error);
    if (!errors) throw error;
    return fail((await esbuild.formatMessages(errors.map(explain), { kind: "error" })).join(""));
  }
}

/** @typedef {{ text: string, location: { file: string } | null, notes: object[] }} Problem */

/**
 * The bundler's own advice is about its flags, which an author never sees.
 *
 * @param {Problem} problem
 * @returns {Problem}
 */
function explain(problem) {
  const name = /^Could not resolve "(.*)"$/.exec(problem.text)?.[1];
  if (!name || name.startsWith(".")) return problem;
  if (!isBuiltin(name)) {
    return {
      ...problem,
      text: `"${name}" is not installed; add it with \`npm install\``,
      notes: [],
    };
  }
  const advice = problem.location?.file.includes("node_modules/")
    ? "use a package that runs in browsers"
    : (INSTEAD.get(name.replace(/^node:|\/.*/g, "")) ?? "use a web API or a package for browsers");
  return { ...problem, text: `"${name}" is part of Node, not of a skill: ${advice}`, notes: [] };
}
