//! Finds skills, loads each when it is first wanted, and swaps in new versions.
//!
//! Start with [`Catalog`]. It knows every skill by name without reading any, and asks its
//! [`Policy`] what each may do.

mod bundled;
mod catalog;
mod contents;
mod discover;
mod entry;
mod error;
mod instructions;
mod offer;
mod policy;
mod python;
mod scan;
mod skill;
mod snapshots;

pub use catalog::Catalog;
pub use discover::Origin;
pub use error::CatalogError;
pub use policy::{Identity, Permit, Pinned, Policy};
pub use scan::Sources;
pub use skill::Skill;
