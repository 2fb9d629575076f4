// Builds a skill into a WASI preview 1 reactor: node main.js ENTRY NAME SCRATCH OUTPUT

import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { bundle } from "./bundle.js";
import { fail, manifest, toolPath } from "./shared.js";
import { snapshot } from "./snapshot.js";

const [entry = "", name = "", scratch = "", output = ""] = process.argv.slice(2);
const { version, description } = manifest();

// The bundler comes first, since it has the better word on an import that cannot work.
const bundled = await bundle(entry, { name, version, description });
if (entry.endsWith(".ts") && existsSync("tsconfig.json")) {
  const tsc = [toolPath("typescript/bin/tsc"), "--noEmit"];
  const { status } = spawnSync(process.execPath, tsc, { stdio: "inherit" });
  if (status !== 0) fail("the types do not check");
}
await snapshot(bundled, scratch, resolve(output));
