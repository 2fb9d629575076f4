//! The JSON Schemas of WIT types. `value/` reads and writes just what these describe.

use std::fmt::Write;

use serde_json::{Map, Value, json};
use wasmtime::component::Type;
use wasmtime::component::types::ComponentFunc;

use super::docs::{Docs, TypeDocs};
use super::numbers::{self, MAX_F32, MAX_SAFE_INTEGER, NON_FINITE};

/// A level takes up to four of JSON's, and readers of JSON stop at about 128.
const MAX_DEPTH: usize = 24;
/// About the size of a schema without its names and docs, and of a name without its letters.
const BYTES_PER_TYPE: usize = 100;
const BYTES_PER_NAME: usize = 30;

/// Why a function cannot be a tool.
#[derive(Debug, thiserror::Error)]
pub(super) enum Unfit {
    #[error("it takes or returns {0}, which has no form in JSON")]
    Type(&'static str),
    #[error("its types are nested more than {MAX_DEPTH} deep")]
    TooDeep,
    #[error("its types are too large when written out")]
    TooLarge,
    #[error("the component's other tools leave no room for it in a manifest of 1 MiB")]
    NoRoom,
}

/// What a schema says. Each leaves out what the one before it does, and more.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Detail {
    Full,
    NoPatterns,
    NoDocs,
}

pub(super) struct Schemas<'a> {
    pub docs: &'a Docs<'a>,
    pub detail: Detail,
    /// About how many more bytes may be written.
    pub budget: usize,
}

/// A field or a case, with its type.
type Member<'a, T> = (&'a str, T);

impl Schemas<'_> {
    pub(super) fn input(&mut self, function: &ComponentFunc) -> Result<Value, Unfit> {
        self.record(function.params(), None, 0)
    }

    /// The schema of what a successful call returns, if it returns anything.
    pub(super) fn output(&mut self, function: &ComponentFunc) -> Result<Option<Value>, Unfit> {
        let mut of = |ty: Option<Type>| ty.map(|ty| self.of(&ty, 0)).transpose();
        match function.results().next() {
            // An error has no schema, but must have a form in JSON all the same.
            Some(Type::Result(result)) => of(result.err()).and_then(|_| of(result.ok())),
            ty => of(ty),
        }
    }

    fn of(&mut self, ty: &Type, depth: usize) -> Result<Value, Unfit> {
        if depth > MAX_DEPTH {
            return Err(Unfit::TooDeep);
        }
        self.spend(BYTES_PER_TYPE)?;
        let docs = self.docs.of_type(ty).filter(|_| self.detail != Detail::NoDocs);
        let depth = depth + 1;
        let schema = match ty {
            Type::Bool => json!({ "type": "boolean" }),
            Type::U8 | Type::S8 => self.integer(1, *ty == Type::S8)?,
            Type::U16 | Type::S16 => self.integer(2, *ty == Type::S16)?,
            Type::U32 | Type::S32 => self.integer(4, *ty == Type::S32)?,
            Type::U64 | Type::S64 => self.integer(8, *ty == Type::S64)?,
            Type::Float32 => {
                float(json!({ "type": "number", "minimum": -MAX_F32, "maximum": MAX_F32 }))
            }
            Type::Float64 => float(json!({ "type": "number" })),
            Type::Char => json!({ "type": "string", "minLength": 1, "maxLength": 1 }),
            Type::String => json!({ "type": "string" }),
            // A pattern for base64 would overflow the stack of a client's backtracking matcher.
            Type::List(list) if list.ty() == Type::U8 => {
                json!({ "type": "string", "contentEncoding": "base64", "description": "In base64." })
            }
            Type::List(list) => {
                object([("type", "array".into()), ("items", self.of(&list.ty(), depth)?)])
            }
            Type::Tuple(tuple) => {
                let items =
                    tuple.types().map(|ty| self.of(&ty, depth)).collect::<Result<_, _>>()?;
                let count = tuple.types().len();
                // Some model providers refuse an array that has no `items`.
                let mut schema =
                    json!({ "type": "array", "items": {}, "minItems": count, "maxItems": count });
                schema["prefixItems"] = items;
                schema
            }
            Type::Record(record) => {
                self.record(record.fields().map(|field| (field.name, field.ty)), docs, depth)?
            }
            Type::Variant(variant) => {
                self.variant(variant.cases().map(|case| (case.name, case.ty)), docs, depth)?
            }
            Type::Result(result) => {
                self.variant([("ok", result.ok()), ("err", result.err())].into_iter(), None, depth)?
            }
            Type::Enum(cases) => self.one_name_of(cases.names(), docs)?,
            Type::Flags(flags) => {
                let items = self.one_name_of(flags.names(), docs)?;
                json!({ "type": "array", "items": items, "uniqueItems": true })
            }
            Type::Option(option) => nullable(match option.ty() {
                inner @ Type::Option(_) => {
                    self.variant([("some", Some(inner))].into_iter(), None, depth)?
                }
                inner => self.of(&inner, depth)?,
            }),
            Type::Own(_) | Type::Borrow(_) => return Err(Unfit::Type("a resource")),
            Type::Future(_) => return Err(Unfit::Type("a future")),
            Type::Stream(_) => return Err(Unfit::Type("a stream")),
            Type::ErrorContext => return Err(Unfit::Type("an error context")),
            Type::Map(_) => return Err(Unfit::Type("a map")),
            Type::FixedLengthList(_) => return Err(Unfit::Type("a list of fixed length")),
        };
        self.described(schema, docs.map_or("", TypeDocs::text))
    }

    fn integer(&mut self, bytes: u32, signed: bool) -> Result<Value, Unfit> {
        let range = numbers::range(bytes, signed);
        let safe = |end: &i128| (*end).clamp(-MAX_SAFE_INTEGER, MAX_SAFE_INTEGER) as i64;
        let mut schema = json!({ "type": "integer", "minimum": safe(range.start()), "maximum": safe(range.end()) });
        if *range.end() > MAX_SAFE_INTEGER {
            schema["type"] = json!(["integer", "string"]);
            schema["description"] = "From 2^53 on, a string of digits.".into();
            if self.detail == Detail::Full {
                let pattern = numbers::pattern(&range);
                self.spend(pattern.len())?;
                schema["pattern"] = pattern.into();
            }
        }
        Ok(schema)
    }

    /// An object with every field but the options, which may be left out.
    fn record<'a>(
        &mut self,
        fields: impl Iterator<Item = Member<'a, Type>>,
        docs: Option<&TypeDocs>,
        depth: usize,
    ) -> Result<Value, Unfit> {
        let (mut properties, mut required) = (Map::new(), Vec::new());
        for (name, ty) in fields {
            properties.insert(name.into(), self.property(name, &ty, docs, depth)?);
            required.extend((!matches!(ty, Type::Option(_))).then_some(name));
        }
        Ok(closed_object(properties, [("required", required.into())]))
    }

    /// The name of a case that has no payload, or an object whose one field is a case that has.
    fn variant<'a>(
        &mut self,
        cases: impl Iterator<Item = Member<'a, Option<Type>>>,
        docs: Option<&TypeDocs>,
        depth: usize,
    ) -> Result<Value, Unfit> {
        let (mut properties, mut bare) = (Map::new(), Vec::new());
        for (name, payload) in cases {
            match payload {
                Some(ty) => {
                    _ = properties.insert(name.into(), self.property(name, &ty, docs, depth)?)
                }
                None => bare.push(name),
            }
        }
        if properties.is_empty() {
            return self.one_name_of(bare.into_iter(), docs);
        }
        let one =
            closed_object(properties, [("minProperties", 1.into()), ("maxProperties", 1.into())]);
        Ok(match bare.is_empty() {
            true => one,
            false => any_of([self.one_name_of(bare.into_iter(), docs)?, one]),
        })
    }

    fn property(
        &mut self,
        name: &str,
        ty: &Type,
        docs: Option<&TypeDocs>,
        depth: usize,
    ) -> Result<Value, Unfit> {
        self.spend(BYTES_PER_NAME + 2 * name.len())?;
        let schema = self.of(ty, depth)?;
        self.described(schema, docs.map_or("", |docs| docs.of_item(name)))
    }

    fn one_name_of<'a>(
        &mut self,
        names: impl Iterator<Item = &'a str>,
        docs: Option<&TypeDocs>,
    ) -> Result<Value, Unfit> {
        let (mut all, mut meanings) = (Vec::new(), String::new());
        for name in names {
            let meaning = docs.map_or("", |docs| docs.of_item(name));
            self.spend(BYTES_PER_NAME + name.len() + meaning.len())?;
            all.push(name);
            if !meaning.is_empty() {
                _ = writeln!(meanings, "`{name}`: {meaning}");
            }
        }
        self.described(json!({ "type": "string", "enum": all }), meanings.trim_end())
    }

    /// Puts `text` before what the schema says already.
    fn described(&mut self, mut schema: Value, text: &str) -> Result<Value, Unfit> {
        if !text.is_empty() {
            self.spend(text.len())?;
            let said = schema["description"].as_str();
            schema["description"] =
                said.map_or(text.into(), |said| format!("{text}\n{said}")).into();
        }
        Ok(schema)
    }

    fn spend(&mut self, bytes: usize) -> Result<(), Unfit> {
        self.budget = self.budget.saturating_sub(bytes);
        if self.budget == 0 { Err(Unfit::TooLarge) } else { Ok(()) }
    }
}

/// Unlike `json!`, this moves its values, which may be large.
fn object<'a>(keywords: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    Value::from_iter(keywords)
}

fn closed_object<'a>(
    properties: Map<String, Value>,
    rules: impl IntoIterator<Item = (&'a str, Value)>,
) -> Value {
    let start = [("type", "object".into()), ("properties", properties.into())];
    object(start.into_iter().chain(rules).chain([("additionalProperties", false.into())]))
}

fn any_of(schemas: [Value; 2]) -> Value {
    object([("anyOf", Value::from_iter(schemas))])
}

fn float(finite: Value) -> Value {
    any_of([finite, json!({ "type": "string", "enum": NON_FINITE.map(|(name, _)| name) })])
}

/// Adds `null` in place, which keeps a schema short and its errors exact.
fn nullable(mut schema: Value) -> Value {
    if let Some(Value::Array(names)) = schema.get_mut("enum") {
        names.push(Value::Null);
    }
    if let Some(Value::Array(branches)) = schema.get_mut("anyOf") {
        branches.push(json!({ "type": "null" }));
    }
    match schema.get_mut("type") {
        Some(Value::Array(types)) => types.push("null".into()),
        Some(one) => *one = json!([one, "null"]),
        None => {}
    }
    schema
}
