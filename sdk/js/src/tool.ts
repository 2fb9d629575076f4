// What an author defines. All of this but `call` runs once, during the build.

import { Failure } from "./failure.ts";
import {
  defaults,
  type Fields,
  type Input,
  type Issue,
  isStandard,
  objectOf,
  type Schema,
  type StandardSchema,
} from "./schema.ts";

interface Definition<I> {
  /** What it does, for whoever chooses a tool. */
  description?: string;
  /** A JSON Schema for each field, or one Standard JSON Schema for the whole input. */
  input?: I;
  /** The schema of its data. */
  output?: Schema | StandardSchema;
  /** It changes nothing. */
  readOnly?: boolean;
  /** It may remove or overwrite things. */
  destructive?: boolean;
  /** Calling it twice does no more than calling it once. */
  idempotent?: boolean;
  /** Gives data, an `Outcome`, or a promise of either. The input has passed its schema. */
  run: (input: Input<I>) => unknown;
}

export interface Tool {
  /** Its entry in the manifest, but for the name. */
  readonly spec: object;
  /** Applies the defaults to `input`, and runs the tool. */
  readonly call: (input: unknown) => unknown;
}

/** What a skill asks for. This grants nothing: it tells the user what to grant. */
export type Wants = Partial<Record<"read" | "write" | "net" | "env" | "secrets", string[]>>;

export interface Skill {
  /** The tools, by name. */
  tools: Record<string, Tool>;
  wants?: Wants;
}

const TOOL_KEYS = [
  "description",
  "input",
  "output",
  "readOnly",
  "destructive",
  "idempotent",
  "run",
];
const DRAFT = { target: "draft-2020-12" };

/** Defines a tool. */
export function tool<const I extends Fields | StandardSchema = Record<never, never>>(
  definition: Definition<I>,
): Tool {
  refuseOthers("tool", definition, TOOL_KEYS);
  const { description, output, readOnly, destructive, idempotent } = definition;
  const run = definition.run as (input: unknown) => unknown;
  if (typeof run !== "function") throw new TypeError("a tool needs a function `run`");
  const input: Fields | StandardSchema = definition.input ?? {};
  const [schema, call] = isStandard(input) ? standard(input, run) : plain(input, run);
  const spec = {
    description,
    input_schema: schema,
    output_schema: output && isStandard(output) ? convert(output, "output") : output,
    hints: { read_only: readOnly, destructive, idempotent },
  };
  return { spec, call };
}

/** Defines the skill, which is the default export. package.json names and describes it. */
export function skill(definition: Skill): Skill {
  refuseOthers("skill", definition, ["tools", "wants"]);
  refuseOthers("wants", definition.wants ?? {}, ["read", "write", "net", "env", "secrets"]);
  for (const [name, one] of Object.entries(definition.tools ?? {})) {
    if (!one?.spec) throw new TypeError(`\`${name}\` is not a tool; define it with tool({ … })`);
  }
  return definition;
}

function plain(fields: Fields, run: Tool["call"]): [object, Tool["call"]] {
  const schema = objectOf(fields);
  const fill = defaults(schema);
  if (!fill) return [schema, run];
  const call = (input: unknown) => {
    fill(input);
    return run(input);
  };
  return [schema, call];
}

/** The library parses the input too, since it may have rules that JSON Schema cannot state. */
function standard(schema: StandardSchema, run: Tool["call"]): [object, Tool["call"]] {
  const call = async (input: unknown) => {
    const parsed = await schema["~standard"].validate(input);
    if (parsed.issues) throw new Failure("invalid-input", parsed.issues.map(explain).join("; "));
    return run(parsed.value);
  };
  return [convert(schema, "input"), call];
}

function convert(schema: StandardSchema, side: "input" | "output"): object {
  const { jsonSchema } = schema["~standard"];
  if (jsonSchema) return jsonSchema[side](DRAFT);
  throw new TypeError(`\`${side}\` does not implement Standard JSON Schema; update its library`);
}

function explain({ message, path = [] }: Issue): string {
  const steps = path.map((step) => String(typeof step === "object" ? step.key : step));
  return steps.length > 0 ? `${steps.join(".")}: ${message}` : message;
}

/** JavaScript has no type checker to catch a misspelt key. */
function refuseOthers(what: string, given: object, known: string[]): void {
  const other = Object.keys(given).find((key) => !known.includes(key));
  if (other) throw new TypeError(`\`${what}\` has no \`${other}\`; it takes ${known.join(", ")}`);
}
