//! A table as Markdown needs it: one cell in each place, with no spans.

use scraper::ElementRef;

use super::content::{is_chrome, named};

/// Every row is padded to the widest, so this bounds what a short row costs.
const MAX_COLUMNS: usize = 64;

/// A row's cells by column. A place that a spanning cell covers is `None`.
pub type Row<'a> = Vec<Option<ElementRef<'a>>>;

/// Whether a table holds data, as against laying out a page.
pub fn is_grid(table: ElementRef) -> bool {
    let is_layout = matches!(table.attr("role"), Some("presentation" | "none"))
        || named(table, "table").nth(1).is_some()
        || named(table, "pre").next().is_some();
    let width = || rows(table).map(|row| row.len()).max().unwrap_or(0);
    !is_layout && rows(table).nth(1).is_some() && (2..=MAX_COLUMNS).contains(&width())
}

pub fn rows(table: ElementRef<'_>) -> impl Iterator<Item = Row<'_>> {
    // For each column, the first row that no cell has reached yet.
    let mut free_from = [0; MAX_COLUMNS];
    let shown = |element: &ElementRef| !is_chrome(element, true);
    named(table, "tr").filter(shown).enumerate().map(move |(index, tr)| {
        let mut row = Row::new();
        for cell in tr.child_elements().filter(shown) {
            while free_from.get(row.len()).is_some_and(|&free| free > index) {
                row.push(None);
            }
            let below = index + span(cell, "rowspan");
            let covered = free_from.iter_mut().skip(row.len()).take(span(cell, "colspan"));
            covered.for_each(|free| *free = below);
            row.push(Some(cell));
        }
        row
    })
}

fn span(cell: ElementRef, name: &str) -> usize {
    cell.attr(name).and_then(|span| span.parse::<u16>().ok()).map_or(1, |span| span.max(1).into())
}
