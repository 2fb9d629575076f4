// The type checker is the test.

import { type Infer, tool } from "skillcell";

type Flat<T> = T extends object ? { [K in keyof T]: Flat<T[K]> } : T;
type Same<A, B> =
  (<T>() => T extends Flat<A> ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
const is = <A, B>(same: Same<A, B>) => same;

is<Infer<{ type: ["string", "null"] }>, string | null>(true);
is<Infer<{ anyOf: [{ const: 1 }, { type: "boolean" }] }>, 1 | boolean>(true);
is<Infer<{ type: "object"; additionalProperties: { type: "number" } }>, Record<string, number>>(
  true,
);

tool({
  input: {
    order: { enum: ["up", "down"], default: "up" },
    limit: { type: "integer", optional: true },
    rows: {
      type: "array",
      items: { type: "object", properties: { a: { type: "string" }, b: {} }, required: ["a"] },
    },
  },
  run(input) {
    type Expected = { order: "up" | "down"; limit?: number; rows: { a: string; b?: unknown }[] };
    is<typeof input, Expected>(true);
    // @ts-expect-error: there is no such field.
    return input.other;
  },
});

// @ts-expect-error: JSON Schema has no such type.
tool({ input: { path: { type: "text" } }, run: () => null });
