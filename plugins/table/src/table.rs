//! A surveyed table: its columns, and its rows as often as a tool wants them.

use skillcell_sdk::{Failure, Result};

use crate::column::{Column, Kind};
use crate::read::{Input, Source};
use crate::row::{Cell, Row, Visit};
use crate::survey::Survey;

pub struct Table {
    pub source: Source,
    pub columns: Vec<Column>,
    pub rows: usize,
    missing: Vec<String>,
}

impl Table {
    /// Reads the input through once, so a malformed table fails before anything is written.
    pub fn open(mut input: Input) -> Result<Self> {
        let mut source = Source::open(&mut input)?;
        let parse = input.parse;
        let mut survey = Survey::new(&parse);
        source.scan(&mut |row| {
            survey.add(row);
            Ok(())
        })?;
        let rows = survey.rows;
        let text = parse.text.iter().filter_map(|name| find(source.names(), name).transpose());
        let columns = survey.columns(&source, &text.collect::<Result<Vec<_>>>()?)?;
        Ok(Self { source, columns, rows, missing: parse.missing })
    }

    pub fn column(&self, name: &str) -> Result<Column> {
        let found = find(self.source.names(), name)?.and_then(|index| self.columns.get(index));
        Ok(found.cloned().unwrap_or_else(|| Column::named(name)))
    }

    /// The columns with these names, or all of them if there are no names.
    pub fn columns_or_all(&self, names: &[String]) -> Result<Vec<Column>> {
        match names {
            [] => Ok(self.columns.clone()),
            _ => names.iter().map(|name| self.column(name)).collect(),
        }
    }

    pub fn scan(&mut self, visit: Visit) -> Result<()> {
        let Self { source, columns, missing, .. } = self;
        source.scan(&mut |row| {
            let cells = &row.cells[..columns.len().min(row.cells.len())];
            if missing.is_empty() {
                return visit(&Row { cells, ..*row });
            }
            // Text is left alone: "NA" is a gap among amounts, but Namibia among countries.
            let blank = |(&cell, column): (&_, &Column)| match cell {
                Cell { text, .. }
                    if column.kind != Kind::Text && missing.iter().any(|it| it == text) =>
                {
                    Cell::NULL
                }
                _ => cell,
            };
            let cells: Vec<_> = cells.iter().zip(&*columns).map(blank).collect();
            visit(&Row { cells: &cells, ..*row })
        })
    }
}

/// Finds a column by its exact name, or else as the only one that differs in case and spacing.
///
/// An empty JSON list has no columns to check a name against. That gives `None` and not an error,
/// so that a flow goes on when one of its steps finds no rows.
fn find(names: &[String], wanted: &str) -> Result<Option<usize>> {
    const MOST_LISTED: usize = 50;

    let exact = names.iter().position(|name| name == wanted);
    if exact.is_some() || names.is_empty() {
        return Ok(exact);
    }
    let fold = |name: &str| name.to_lowercase().replace([' ', '_', '-'], "");
    let folded = fold(wanted);
    let alike: Vec<_> = (0..names.len()).filter(|&index| fold(&names[index]) == folded).collect();
    if let [index] = alike[..] {
        return Ok(Some(index));
    }

    let suggestion = names
        .iter()
        .map(|name| (strsim::jaro_winkler(&fold(name), &folded), name))
        .filter(|&(likeness, _)| likeness > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| format!(" Did you mean \"{name}\"?"))
        .unwrap_or_default();
    let listed = names[..names.len().min(MOST_LISTED)].join("\", \"");
    let more = if names.len() > MOST_LISTED { " and more" } else { "" };
    Err(Failure::invalid_input(format!(
        "There is no column \"{wanted}\".{suggestion} The columns are \"{listed}\"{more}."
    )))
}
