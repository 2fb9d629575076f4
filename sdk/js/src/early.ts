// The engine asks the host for random numbers and for `performance.now`, and so would trap at the
// top level of a module. Many packages use them there.

import { isCalling, needCall } from "./wasi.ts";

const { random } = Math;
const now = performance.now.bind(performance);
const getRandomValues = crypto.getRandomValues.bind(crypto);
const randomUUID = crypto.randomUUID.bind(crypto);

// Park and Miller's generator.
const MODULUS = 2 ** 31 - 1;
let state = 123_456_789;

/** A package may keep this, so in a call it must be the engine's. */
function earlyRandom(): number {
  if (isCalling()) return random();
  state = (state * 48_271) % MODULUS;
  return state / MODULUS;
}

Math.random = earlyRandom;
performance.now = () => (isCalling() ? now() : 0);

// A secret that was made now would be in the component for anyone to read.
crypto.getRandomValues = (array) => {
  needCall("`crypto.getRandomValues`");
  return getRandomValues(array);
};
crypto.randomUUID = () => {
  needCall("`crypto.randomUUID`");
  return randomUUID();
};

/** Spares calls the detour, once the top level has run. */
export function restoreRandom(): void {
  if (Math.random === earlyRandom) Math.random = random;
}
