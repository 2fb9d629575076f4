// Takes places in the bundle back to the author's files.

import { SourceMap } from "node:module";

/** @typedef {(line: number, column: number) => string} Locate Lines and columns count from 1. */

/**
 * Gives "FILE:LINE" for the author's own code, and "" for any other.
 *
 * @param {string} map The bundle's source map.
 * @returns {Locate}
 */
export function locator(map) {
  const sourceMap = new SourceMap(JSON.parse(map));
  return (line, column) => {
    const entry = sourceMap.findEntry(line - 1, column - 1);
    if (!("originalSource" in entry) || entry.generatedLine !== line - 1) return "";
    const own = !/node_modules\/|\.skillcell\//.test(entry.originalSource);
    return own ? `${entry.originalSource}:${entry.originalLine + 1}` : "";
  };
}

/**
 * Works every place out now, so that a failing call has no source map to decode.
 *
 * @param {string} code
 * @param {Locate} locate
 */
export function places(code, locate) {
  /** @type {import("../src/thrown.ts").Places} */
  const found = {};
  for (const [index, text] of code.split("\n").entries()) {
    const line = index + 1;
    if (!locate(line, text.length)) continue;
    /** @type {[number, string][]} */
    const starts = [];
    for (let column = 1; column <= text.length; column++) {
      const place = locate(line, column);
      if (place !== (starts.at(-1)?.[1] ?? "")) starts.push([column, place]);
    }
    found[line] = starts;
  }
  return found;
}
