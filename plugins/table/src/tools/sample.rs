//! A cell on its way to several aggregates, read at most once in each way that they need.

use skillcell_sdk::Result;

use crate::column::Column;
use crate::number::Number;
use crate::row::{Cell, Row};

pub struct Sample<'a> {
    pub cell: Cell<'a>,
    column: &'a Column,
    row: &'a Row<'a>,
    number: Option<Number<'a>>,
    float: Option<f64>,
    scratch: &'a mut Scratch,
}

/// Buffers that outlive each sample, so that reading a cell allocates nothing.
#[derive(Default)]
pub struct Scratch {
    key: Vec<u8>,
    text: String,
}

impl<'a> Sample<'a> {
    pub fn new(column: &'a Column, row: &'a Row, scratch: &'a mut Scratch) -> Self {
        scratch.key.clear();
        Self { cell: column.cell(row), column, row, number: None, float: None, scratch }
    }

    pub fn number(&mut self) -> Result<Number<'a>> {
        match self.number {
            Some(number) => Ok(number),
            None => Ok(*self.number.insert(self.column.number(self.row)?)),
        }
    }

    pub fn float(&mut self) -> Result<f64> {
        let number = self.number()?;
        Ok(*self.float.get_or_insert_with(|| number.to_f64(&mut self.scratch.text)))
    }

    pub fn key(&mut self) -> Result<&[u8]> {
        if self.scratch.key.is_empty() {
            self.column.write_key(self.column.kind, self.row, &mut self.scratch.key)?;
        }
        Ok(&self.scratch.key)
    }
}
