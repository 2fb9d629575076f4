// JSON Schemas, and the types that they describe.

type TypeName = "string" | "integer" | "number" | "boolean" | "null" | "array" | "object";

/** A JSON Schema. The host checks all of its keywords; these also shape the type. */
export interface Schema {
  readonly type?: TypeName | readonly TypeName[];
  readonly description?: string;
  readonly default?: unknown;
  readonly const?: unknown;
  readonly enum?: readonly unknown[];
  readonly anyOf?: readonly Schema[];
  readonly items?: Schema;
  readonly properties?: { readonly [name: string]: Schema };
  readonly required?: readonly string[];
  readonly additionalProperties?: boolean | Schema;
  readonly [keyword: string]: unknown;
}

/** A schema for each field of an input. It is required, unless `optional` or with a `default`. */
export interface Fields {
  readonly [name: string]: Schema & { readonly optional?: boolean };
}

/** A schema from a library that implements Standard JSON Schema, such as zod. */
export interface StandardSchema<T = unknown> {
  readonly "~standard": {
    readonly types?: { readonly output: T } | undefined;
    readonly validate: (value: unknown) => Validated<T> | Promise<Validated<T>>;
    readonly jsonSchema: Record<"input" | "output", (options: { target: string }) => object>;
  };
}

type Validated<T> =
  { readonly value: T; readonly issues?: undefined } | { readonly issues: readonly Issue[] };

export interface Issue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

/** The type of the values that a schema accepts, once its defaults are applied. */
export type Infer<S> = S extends { const: infer Value }
  ? Value
  : S extends { enum: readonly (infer Value)[] }
    ? Value
    : S extends { anyOf: readonly (infer Choice)[] }
      ? Infer<Choice>
      : S extends { type: infer Names }
        ? Named<S>[(Names extends readonly (infer Name)[] ? Name : Names) & TypeName]
        : unknown;

interface Named<S> {
  string: string;
  integer: number;
  number: number;
  boolean: boolean;
  null: null;
  array: (S extends { items: infer Item } ? Infer<Item> : unknown)[];
  object: S extends { properties: infer P }
    ? Shape<P, S extends { required: readonly (infer Name)[] } ? Name : never>
    : Record<string, S extends { additionalProperties: infer Rest } ? Infer<Rest> : unknown>;
}

type Having<P, Keyword> = { [K in keyof P]: P[K] extends Keyword ? K : never }[keyof P];

type Shape<P, Required, Present = Required | Having<P, { default: unknown }>> = {
  -readonly [K in keyof P as K extends Present ? K : never]: Infer<P[K]>;
} & { -readonly [K in keyof P as K extends Present ? never : K]?: Infer<P[K]> };

/** What a tool's `run` is given. */
export type Input<I> =
  I extends StandardSchema<infer T> ? T : Shape<I, Exclude<keyof I, Having<I, { optional: true }>>>;

export function isStandard(schema: object): schema is StandardSchema {
  return "~standard" in schema;
}

/** The schema of an object that has these fields and no others. */
export function objectOf(fields: Fields): Schema {
  const properties: Record<string, Schema> = {};
  const required = [];
  for (const [name, field] of Object.entries(fields)) {
    if (typeof field !== "object" || isStandard(field)) {
      const fix = 'give `input` a JSON Schema for each field, as in { path: { type: "string" } }';
      throw new TypeError(`the field \`${name}\` is not a JSON Schema; ${fix}`);
    }
    const { optional, ...schema } = field;
    properties[name] = schema;
    if (!optional && !("default" in schema)) required.push(name);
  }
  return { type: "object", properties, required, additionalProperties: false };
}

type Fill = (value: unknown) => void;

/** A function that puts a schema's defaults into a value, or nothing if it has none. */
export function defaults({ items, properties = {} }: Schema): Fill | undefined {
  const fills: Fill[] = [];
  const fillItem = items && defaults(items);
  if (fillItem) fills.push((value) => Array.isArray(value) && value.forEach(fillItem));
  for (const [name, property] of Object.entries(properties)) {
    const fillInner = defaults(property);
    if (!fillInner && property.default === undefined) continue;
    fills.push((value) => {
      if (!isObject(value)) return;
      if (!Object.hasOwn(value, name) && property.default !== undefined) {
        value[name] = copy(property.default);
      }
      fillInner?.(value[name]);
    });
  }
  if (fills.length === 0) return undefined;
  return (value) => {
    for (const fill of fills) fill(value);
  };
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The items of an array must not share one default. */
function copy(value: unknown): unknown {
  return typeof value === "object" ? JSON.parse(JSON.stringify(value)) : value;
}
