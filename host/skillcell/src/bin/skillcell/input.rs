//! Options that take JSON.

use std::fs::File;
use std::io::{self, Read};

use serde_json::Value;
use skillcell::{ErrorKind, Failure, Size};

use crate::Mistake;

/// Reads `--input`.
pub(crate) fn read(option: &str, limit: u64) -> Result<Value, Mistake> {
    read_option("--input", option, limit).map_err(|Mistake(mut failure)| {
        if failure.kind == ErrorKind::TooLarge {
            failure.message += "; raise `input`";
        }
        Mistake(failure)
    })
}

/// Reads JSON that is given in place, as `@FILE`, or as `-` for standard input.
pub(crate) fn read_option(flag: &str, option: &str, limit: u64) -> Result<Value, Mistake> {
    let (name, reader): (_, io::Result<Box<dyn Read>>) = match option.strip_prefix('@') {
        Some(path) => (path, File::open(path).map(|file| Box::new(file) as _)),
        None if option == "-" => ("standard input", Ok(Box::new(io::stdin()))),
        None => (flag, Ok(Box::new(option.as_bytes()))),
    };
    let mut bytes = Vec::new();
    reader
        .and_then(|reader| reader.take(limit.saturating_add(1)).read_to_end(&mut bytes))
        .map_err(|error| Mistake::new(format!("cannot read {name}: {error}")))?;
    if bytes.len() as u64 > limit {
        let message = format!("{name} is over the limit of {}", Size(limit));
        return Err(Mistake(Failure::new(ErrorKind::TooLarge, message)));
    }
    let text = str::from_utf8(&bytes).map_err(|_| Mistake::new(format!("{name} is not UTF-8")))?;
    serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| Mistake::new(format!("{name} is not valid JSON: {error}")))
}
