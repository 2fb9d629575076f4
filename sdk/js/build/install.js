// Installs the author's dependencies if any is missing, so that a fresh clone builds.

import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { fail, manifest } from "./shared.js";

const { dependencies, devDependencies } = manifest();
const folders = createRequire(resolve("package.json")).resolve.paths("any") ?? [];
const isThere = (/** @type {string} */ name) =>
  folders.some((folder) => folder.endsWith("node_modules") && existsSync(join(folder, name)));

if (!Object.keys({ ...dependencies, ...devDependencies }).every(isThere)) {
  // Install scripts are mostly for native code, which is of no use to a skill.
  const install = ["install", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"];
  const { status } = spawnSync("npm", install, { stdio: "inherit" });
  if (status !== 0) fail("npm could not install the dependencies in package.json");
}
