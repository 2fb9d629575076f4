//! The tools of another program.
//!
//! Start with [`Remote`], which is one server as a toolbox. Its `link` starts the server when it is
//! wanted, and again when it has died. Each start gives a `connection`, to a `process` or over `http`.

mod connection;
mod fault;
mod http;
mod link;
mod listing;
mod process;
mod remote;
mod reply;
mod request;
mod secrets;
mod tap;
mod tool;

pub use http::{Address, InvalidAddress};
pub use process::Launch;
pub use remote::{Endpoint, Options, Owner, ReadOnly, Remote};

/// The size of one message, either way, and of a whole list of tools.
const MAX_MESSAGE: usize = 16 << 20;
