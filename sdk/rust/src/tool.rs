//! A typed function as a tool that takes and gives JSON.

#![allow(missing_docs, reason = "public only for the macros, and hidden from the documentation")]

use schemars::{JsonSchema, Schema};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{Context, Outcome, Result, schema};

/// What `#[tool]` knows of a function. It is a constant, so a call has nothing to set up.
pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    pub hints: Hints,
    pub schemas: fn() -> (Schema, Schema),
    pub call: fn(&str) -> Result<Outcome<String>>,
}

impl Tool {
    pub(crate) fn manifest(&self) -> Value {
        let (input, output) = (self.schemas)();
        json!({
            "name": self.name,
            "description": schema::unwrap_lines(self.description),
            "input_schema": input,
            "output_schema": output,
            "hints": self.hints,
        })
    }
}

#[derive(Serialize)]
pub struct Hints {
    pub read_only: bool,
    pub destructive: bool,
    pub idempotent: bool,
}

impl Hints {
    pub const NONE: Self = Self { read_only: false, destructive: false, idempotent: false };
}

/// What a tool may return.
///
/// `Shape` is always inferred. It only keeps the impls apart, since the compiler cannot rule out
/// that a `Result` is plain data.
#[diagnostic::on_unimplemented(
    message = "a tool cannot return `{Self}`",
    note = "return `T`, `Result<T>`, `Outcome<T>` or `Result<Outcome<T>>`",
    note = "`T` needs `Serialize` and `JsonSchema`, which `#[skillcell_sdk::data]` derives"
)]
pub trait Reply<Shape> {
    type Data: Serialize + JsonSchema;

    fn into_outcome(self) -> Result<Outcome<Self::Data>>;
}

impl<T: Serialize + JsonSchema> Reply<()> for T {
    type Data = T;

    fn into_outcome(self) -> Result<Outcome<T>> {
        Ok(Outcome::success(self))
    }
}

impl<T: Serialize + JsonSchema> Reply<Outcome<()>> for Outcome<T> {
    type Data = T;

    fn into_outcome(self) -> Result<Outcome<T>> {
        Ok(self)
    }
}

impl<Shape, R: Reply<Shape>> Reply<Result<Shape>> for Result<R> {
    type Data = R::Data;

    fn into_outcome(self) -> Result<Outcome<R::Data>> {
        self?.into_outcome()
    }
}

pub fn reply<Shape>(reply: impl Reply<Shape>) -> Result<Outcome<String>> {
    reply.into_outcome()?.try_map(|data| serde_json::to_string(&data)).context("the result")
}

/// The input and output schemas of a function, which is never called.
pub fn schemas<Input: JsonSchema, Shape, R: Reply<Shape>>(_: fn(Input) -> R) -> (Schema, Schema) {
    (schema::input::<Input>(), schema::output::<R::Data>())
}
