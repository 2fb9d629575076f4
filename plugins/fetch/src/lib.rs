//! The bundled `fetch` skill: a web page as text for a model to read.
//!
//! Start at `page`. It gets a response from `download`, has `body` read it, and returns a part.

mod body;
mod download;
mod html;
mod page;
#[cfg(test)]
mod testing;

skillcell_sdk::skill!(page::page);
