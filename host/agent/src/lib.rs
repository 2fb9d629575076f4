//! The agent loop, and the models that drive it.
//!
//! Start with [`Agent`], which gives a task and some tools to a [`Model`] until it answers. The
//! loop keeps a [`history`] that belongs to no provider, and all wire formats lie behind `Model`.
//! [`connect`] finds a model by its name.

mod agent;
mod answer;
mod ask;
mod brief;
mod builtin;
mod conversation;
mod delegate;
pub mod history;
mod memory;
mod menu;
mod model;
mod news;
mod offer;
mod profile;
mod provider;
mod reinforce;
mod run;
mod weight;

pub use agent::Agent;
pub use conversation::{Conversation, Entry, Item, Log, Notes};
pub use memory::Memory;
pub use model::{Embedder, Model, ModelError, Reply, Request, Stop};
pub use offer::Approver;
pub use profile::{LongPrice, Price, Profile};
pub use provider::{ChatCompletions, Key, ModelSettings, SetupError, connect, embedder};
