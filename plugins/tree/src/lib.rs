//! The workspace as the bundled skills see it: a [`WorkspacePath`] for each input, a [`Glob`] to
//! choose among paths, and a [`Walk`] to find them.
//!
//! The host reports each path that it refuses to the user, and leaves out of a listing what it
//! would refuse. So nothing here touches a path unless the caller named it or a listing showed it.

mod gaps;
mod glob;
mod path;
#[cfg(feature = "testing")]
pub mod testing;
mod walk;

pub use gaps::Gaps;
pub use glob::Glob;
pub use path::WorkspacePath;
pub use walk::{Entry, Kind, Walk, list};
