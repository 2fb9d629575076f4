//! Keeps the rows that meet conditions.

use std::cmp::Ordering;

use foldhash::HashSet;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use skillcell_sdk::{Failure, Outcome, Result, tool};

use crate::column::{Column, Kind, write_lowercase, write_text_key};
use crate::date::Moment;
use crate::number::{Mark, Number};
use crate::read::Input;
use crate::row::Row;
use crate::table::Table;
use crate::write::{Output, Rows, Sink};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Condition {
    column: String,
    op: Op,
    /// A list for `in` and `not_in`, nothing for `empty` and `not_empty`.
    #[serde(default)]
    value: Value,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Op {
    #[serde(rename = "=")]
    Equal,
    #[serde(rename = "!=")]
    NotEqual,
    #[serde(rename = "<")]
    Less,
    #[serde(rename = "<=")]
    AtMost,
    #[serde(rename = ">")]
    Greater,
    #[serde(rename = ">=")]
    AtLeast,
    In,
    NotIn,
    Contains,
    NotContains,
    StartsWith,
    EndsWith,
    Empty,
    NotEmpty,
}

/// Keep the rows of a table that meet conditions. Numbers and dates compare by value.
#[tool]
pub fn filter(
    #[flatten] input: Input,
    /// Like [{"column": "amount", "op": ">", "value": 100}].
    conditions: Vec<Condition>,
    /// One condition is enough, instead of all.
    #[default]
    any: bool,
    /// Match text in any letter case.
    #[default]
    ignore_case: bool,
    #[flatten] output: Output,
) -> Result<Outcome<Rows>> {
    if conditions.is_empty() {
        return Err(Failure::invalid_input("`conditions` is empty. Give at least one."));
    }
    let mut table = Table::open(input)?;
    let tests = conditions.iter().map(|condition| Test::new(condition, &table, ignore_case));
    let tests = tests.collect::<Result<Vec<_>>>()?;

    let mut sink = Sink::new(output, &table, table.columns.clone())?;
    let mut key = Vec::new();
    table.scan(&mut |row| {
        // The first test to settle it ends the search, so one can shield the next from bad cells.
        let mut keep = !any;
        for test in &tests {
            if test.passes(row, &mut key)? == any {
                keep = any;
                break;
            }
        }
        if keep { sink.push(row.cells.iter().copied()) } else { Ok(()) }
    })?;
    sink.finish()
}

/// A condition made ready: cells and values are turned into bytes the same way, and compared so.
struct Test {
    column: Column,
    op: Op,
    reading: Reading,
    /// Only `in` and `not_in` have more than one.
    values: HashSet<Vec<u8>>,
}

#[derive(Clone, Copy)]
enum Reading {
    Exact,
    Lowercase,
    Ordered(Kind),
}

impl Test {
    fn new(condition: &Condition, table: &Table, ignore_case: bool) -> Result<Self> {
        let column = table.column(&condition.column)?;
        let invalid = |problem: &str| {
            Failure::invalid_input(format!("The condition on \"{}\" {problem}", column.name))
        };
        let op = condition.op;
        let values = match (op, &condition.value) {
            (Op::Empty | Op::NotEmpty, _) => &[],
            (Op::In | Op::NotIn, Value::Array(values)) => &values[..],
            (_, Value::Null) => {
                return Err(invalid("needs a `value`, or the op `empty` or `not_empty`."));
            }
            (_, Value::Array(_)) => {
                return Err(invalid("has a list, which only `in` and `not_in` take."));
            }
            (_, value) => std::slice::from_ref(value),
        };
        let reading = Reading::choose(op, &column, values, ignore_case);
        let encode = |value| {
            reading.encode(&as_text(value), &column).ok_or_else(|| {
                let like = if column.kind == Kind::Date {
                    "a date like 2024-01-31"
                } else {
                    "a number like 1234.5"
                };
                invalid(&format!(
                    "needs {like}, not {value}. To compare text, {}.",
                    column.text_advice()
                ))
            })
        };
        let values = values.iter().map(encode).collect::<Result<_>>()?;
        Ok(Self { column, op, reading, values })
    }

    fn passes(&self, row: &Row, key: &mut Vec<u8>) -> Result<bool> {
        let text = self.column.cell(row).text;
        key.clear();
        match self.reading {
            Reading::Exact => key.extend_from_slice(text.as_bytes()),
            Reading::Lowercase => write_lowercase(text, key),
            Reading::Ordered(kind) => _ = self.column.write_key(kind, row, key)?,
        }
        let (cell, value) = (&key[..], self.values.iter().next().map_or(&[][..], Vec::as_slice));
        // An empty cell is neither less nor more than anything.
        let is = |wanted: fn(Ordering) -> bool| !cell.is_empty() && wanted(cell.cmp(value));
        let contains = || memchr::memmem::find(cell, value).is_some();
        Ok(match self.op {
            Op::Equal | Op::In => self.values.contains(cell),
            Op::NotEqual | Op::NotIn => !self.values.contains(cell),
            Op::Less => is(Ordering::is_lt),
            Op::AtMost => is(Ordering::is_le),
            Op::Greater => is(Ordering::is_gt),
            Op::AtLeast => is(Ordering::is_ge),
            Op::Contains => contains(),
            Op::NotContains => !contains(),
            Op::StartsWith => cell.starts_with(value),
            Op::EndsWith => cell.ends_with(value),
            Op::Empty => cell.is_empty(),
            Op::NotEmpty => !cell.is_empty(),
        })
    }
}

impl Reading {
    fn choose(op: Op, column: &Column, values: &[Value], ignore_case: bool) -> Self {
        let has_numbers = values.iter().all(Value::is_number) && !column.is_declared_text;
        let by_text = if ignore_case { Self::Lowercase } else { Self::Exact };
        match op {
            Op::Less | Op::AtMost | Op::Greater | Op::AtLeast => match column.kind {
                Kind::Text if has_numbers => Self::Ordered(Kind::Number),
                kind => Self::Ordered(kind),
            },
            Op::Equal | Op::NotEqual | Op::In | Op::NotIn => {
                let by_value = Self::Ordered(column.kind);
                let is_readable = |value| by_value.encode(&as_text(value), column).is_some();
                // "007" must not find 7, and "n/a" must be able to find itself among numbers.
                let compares_values = match column.kind {
                    Kind::Number => has_numbers || column.is_plain,
                    Kind::Date => true,
                    Kind::Text => false,
                };
                if compares_values && values.iter().all(is_readable) { by_value } else { by_text }
            }
            _ => by_text,
        }
    }

    /// A condition's value as bytes, or `None` if it is not the number or date that it must be.
    fn encode(self, text: &str, column: &Column) -> Option<Vec<u8>> {
        let mut key = Vec::new();
        match self {
            _ if text.is_empty() => {}
            Self::Exact => key.extend_from_slice(text.as_bytes()),
            Self::Lowercase => write_lowercase(text, &mut key),
            Self::Ordered(Kind::Text) => write_text_key(text, &mut key),
            Self::Ordered(Kind::Number) => Number::parse(text, Mark::Point)?.write_key(&mut key),
            Self::Ordered(Kind::Date) => {
                Moment::parse(text, column.date_format.as_deref())?.write_key(&mut key)
            }
        }
        Some(key)
    }
}

fn as_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        _ => value.to_string(),
    }
}
