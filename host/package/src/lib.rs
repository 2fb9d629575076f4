//! A skill as files: what is in its folder, where it came from, and where it goes.
//!
//! Start with [`Tree`], which says what belongs to a skill and gives its digest, and [`Card`], which
//! reads its `SKILL.md`. A [`SkillSource`] fetches one, and a [`Lock`] pins it.
//! Nothing here runs any of a skill's code.

mod card;
mod error;
mod fetch;
mod lock;
mod needs;
mod package;
mod program;
pub mod registry;
mod search_path;
mod source;
mod tree;
mod unpack;
mod wheels;

pub use card::Card;
pub use error::FetchError;
pub use fetch::Fetched;
pub use lock::{Lock, Pin};
pub use needs::Needs;
pub use package::Package;
pub use search_path::SearchPath;
pub use source::SkillSource;
pub use tree::{Tree, is_wasm};
pub use wheels::{InvalidRequirement, Requirement, Wheels};
