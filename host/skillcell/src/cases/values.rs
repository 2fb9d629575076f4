//! What a case's values stand for. They are TOML, with a few forms for what that cannot say.

use std::fmt::Display;

use cap_std::fs::Dir;
use regex::RegexBuilder;
use serde_json::{Number, Value};
use skillcell_core::{Source, SourceError};
use skillcell_workspace::WorkspacePath;
use toml::{Spanned, Value as Toml};

use super::file::Written;
use super::pattern::{Pattern, shown};
use crate::Size;

/// A few characters of a regular expression can take megabytes once compiled.
const REGEX_BYTES: usize = 2 << 20;

/// What the fixtures and repeated texts of one case may come to.
const MAX_BYTES: u64 = 256 << 20;

pub(super) struct Values<'a> {
    source: &'a Source,
    fixtures: &'a Dir,
    room: u64,
}

/// The name and the argument of a form such as `{ "$file" = "a.txt" }`.
fn form(value: &Toml) -> Option<(&str, &Toml)> {
    let (name, argument) = value.as_table().filter(|table| table.len() == 1)?.iter().next()?;
    let is_form = matches!(&**name, "$json" | "$file" | "$repeat" | "$contains" | "$matches");
    is_form.then_some((name, argument))
}

impl<'a> Values<'a> {
    pub(super) fn new(source: &'a Source, fixtures: &'a Dir) -> Self {
        Self { source, fixtures, room: MAX_BYTES }
    }

    pub(super) fn error<T>(&self, at: &Spanned<T>, message: impl Display) -> SourceError {
        self.source.error(at.span(), &message.to_string())
    }

    pub(super) fn json(&mut self, written: &Written) -> Result<Value, SourceError> {
        self.read_json(written.get_ref()).map_err(|why| self.error(written, why))
    }

    pub(super) fn bytes(&mut self, written: &Written) -> Result<Vec<u8>, SourceError> {
        self.read_bytes(written.get_ref()).map_err(|why| self.error(written, why))
    }

    pub(super) fn pattern(&mut self, written: &Written) -> Result<Pattern, SourceError> {
        self.read_pattern(written.get_ref()).map_err(|why| self.error(written, why))
    }

    /// A path that cannot leave the scratch workspace.
    pub(super) fn path(&self, written: &Spanned<String>) -> Result<WorkspacePath, SourceError> {
        let path = WorkspacePath::try_from(written.get_ref().clone()).ok();
        path.filter(|path| !path.as_str().is_empty()).ok_or_else(|| {
            self.error(written, "write a path within the workspace, such as \"docs/a.txt\"")
        })
    }

    fn read_json(&mut self, value: &Toml) -> Result<Value, String> {
        Ok(match (form(value), value) {
            (Some(("$json", Toml::String(json))), _) => {
                serde_json::from_str(json).map_err(|error| format!("this is not JSON: {error}"))?
            }
            (Some(("$json", _)), _) => return Err("`$json` takes text, such as \"null\"".into()),
            (Some(_), _) => String::from_utf8(self.read_bytes(value)?)
                .map_err(|_| "this file is not UTF-8, so it cannot be part of JSON")?
                .into(),
            (None, Toml::String(text)) => text.as_str().into(),
            (None, Toml::Integer(number)) => (*number).into(),
            (None, Toml::Float(number)) => {
                Number::from_f64(*number).ok_or("JSON has no `nan` or `inf`")?.into()
            }
            (None, Toml::Boolean(truth)) => (*truth).into(),
            (None, Toml::Datetime(date)) => date.to_string().into(),
            (None, Toml::Array(items)) => {
                items.iter().map(|item| self.read_json(item)).collect::<Result<_, _>>()?
            }
            (None, Toml::Table(fields)) => fields
                .iter()
                .map(|(key, field)| Ok((key.clone(), self.read_json(field)?)))
                .collect::<Result<_, String>>()?,
        })
    }

    fn read_bytes(&mut self, value: &Toml) -> Result<Vec<u8>, String> {
        match (form(value), value) {
            (None, Toml::String(text)) => Ok(text.clone().into()),
            (Some(("$file", Toml::String(path))), _) => self.fixture(path),
            (Some(("$repeat", argument)), _) => {
                let (text, times): (String, u32) = (argument.clone().try_into())
                    .map_err(|_| "`$repeat` takes a text and a count, such as [\"x\", 1000]")?;
                self.spend(text.len() as u64 * u64::from(times))?;
                Ok(text.repeat(times as usize).into())
            }
            (Some((name @ ("$contains" | "$matches"), _)), _) => {
                Err(format!("`{name}` is only for what a case expects"))
            }
            _ => Err(r#"write text or { "$file" = "PATH" }, and quote a name with a dot"#.into()),
        }
    }

    fn read_pattern(&mut self, value: &Toml) -> Result<Pattern, String> {
        let (is_part, value) = match form(value) {
            Some(("$contains", part)) => (true, part),
            _ => (false, value),
        };
        Ok(match (form(value), value) {
            (Some(("$matches", Toml::String(regex))), _) => {
                self.spend(REGEX_BYTES as u64)?;
                let regex = RegexBuilder::new(regex).size_limit(REGEX_BYTES).build();
                Pattern::Matches(regex.map_err(|error| error.to_string())?)
            }
            (Some(("$matches", _)), _) => return Err("`$matches` takes text".into()),
            (None, Toml::Array(items)) => {
                let items = items.iter().map(|item| self.read_pattern(item));
                Pattern::List { items: items.collect::<Result<_, _>>()?, is_part }
            }
            (None, Toml::Table(fields)) => {
                let fields =
                    fields.iter().map(|(key, to)| Ok((key.clone(), self.read_pattern(to)?)));
                Pattern::Table { fields: fields.collect::<Result<_, String>>()?, is_part }
            }
            _ if is_part => match self.read_json(value)? {
                Value::String(part) => Pattern::Contains(part),
                _ => return Err("`$contains` takes text, a list or a table".into()),
            },
            (Some(("$file", _)), _) => Pattern::Exactly(shown(self.read_bytes(value)?)),
            _ => self.read_json(value)?.into(),
        })
    }

    fn fixture(&mut self, path: &str) -> Result<Vec<u8>, String> {
        let refuse = |why: &dyn Display| {
            format!("cannot use {path}: {why}; a fixture is a file within this file's folder")
        };
        let found = self.fixtures.metadata(path).map_err(|error| refuse(&error))?;
        if !found.is_file() {
            return Err(refuse(&"it is no regular file"));
        }
        self.spend(found.len())?;
        self.fixtures.read(path).map_err(|error| refuse(&error))
    }

    fn spend(&mut self, bytes: u64) -> Result<(), String> {
        let over = || format!("a case's fixtures and repeats may come to {}", Size(MAX_BYTES));
        self.room = self.room.checked_sub(bytes).ok_or_else(over)?;
        Ok(())
    }
}
