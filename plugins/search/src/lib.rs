//! The bundled `search` skill. It keeps no index: each call reads the files once.
//!
//! `scope` chooses the files and `scan` finds matching lines in them. On those two stand the
//! tools, `regex` and `ranked`.

mod gitignore;
mod leaders;
mod query;
mod ranked;
mod regex;
mod scan;
mod scope;
mod words;

skillcell_sdk::skill! { tools: [ranked::ranked, regex::regex], wants: { read: ["**"] } }
