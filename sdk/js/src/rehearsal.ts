// The engine sets much up on the first use of a function, and every call would be the first. So the
// build makes a few calls of a stand-in, and their caches are in the snapshot.

import { serve } from "./component.ts";
import { tool } from "./tool.ts";
import { setCalling } from "./wasi.ts";

/** build/engine.js defines it. */
declare function skillcellRehearse(call: unknown, name: string, input: string): Promise<void>;

const ROUNDS = 3;

export async function rehearse(): Promise<void> {
  const tools = {
    now: tool({ input: { text: {}, count: { default: 1 } }, run: (input) => input }),
    later: tool({ input: { text: {} }, run: async ({ text }) => text }),
  };
  const { call } = serve({ tools }, {}, () => ({}));
  for (let round = 0; round < ROUNDS; round++) {
    for (const name of Object.keys(tools))
      await skillcellRehearse(call, name, '{"text":["é",1.5]}');
  }
  setCalling(false);
  Reflect.deleteProperty(globalThis, "skillcellRehearse");
}
