// What the steps of a build share. Each runs in the skill's folder.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

/** Where tools/package.json is installed, once for all skills. */
export const TOOLS = process.env.SKILLCELL_JS_TOOLS ?? "";

/** @param {string} path */
export const sdk = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

/** @param {string} path */
export const toolPath = (path) => join(TOOLS, "node_modules", path);

/** @param {string} path */
export const tool = (path) => import(pathToFileURL(toolPath(path)).href);

/** The author's package.json. */
export function manifest() {
  try {
    return JSON.parse(readFileSync("package.json", "utf8"));
  } catch (error) {
    return fail(`cannot read package.json: ${/** @type {Error} */ (error).message}`);
  }
}

/**
 * Ends the build with a message for the author, who has no use for our stack.
 *
 * @param {string} message
 * @returns {never}
 */
export function fail(message) {
  console.error(message.trimEnd());
  process.exit(1);
}
