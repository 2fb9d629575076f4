//! Finds skills, and loads each when it is first wanted.
//!
//! Start with [`Catalog`]. It knows every skill by name without reading any, and asks its
//! [`Policy`] what a skill may do at the moment that it loads it.

mod bundled;
mod catalog;
mod discover;
mod policy;
mod skill;

pub use catalog::{Catalog, CatalogError, Sources};
pub use discover::Origin;
pub use policy::{Identity, Permit, Policy};
pub use skill::Skill;
