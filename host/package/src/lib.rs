//! A skill as files: what is in its folder, where it came from, and where it goes.
//!
//! Start with [`Tree`], which says what belongs to a skill and gives its digest, and [`Card`], which
//! reads its `SKILL.md`. Nothing here runs any of a skill's code.

mod card;
pub mod registry;
mod tree;

pub use card::Card;
pub use tree::Tree;
