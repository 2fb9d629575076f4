// Write a skillcell skill in JavaScript or TypeScript. Start reading at tool.ts.

/// <reference path="./imports.d.ts" />

export { Failure, type FailureKind } from "./failure.ts";
export * as files from "./files.ts";
export { env, log, progress } from "./host.ts";
export { Outcome } from "./outcome.ts";
export type { Fields, Infer, Schema } from "./schema.ts";
export { type Skill, skill, type Tool, tool, type Wants } from "./tool.ts";
