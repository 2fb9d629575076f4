//! The agent loop, and the models that drive it.
//!
//! Start with [`Agent`], which gives a task and some tools to a [`Model`] until it answers. The
//! loop keeps a [`history`] that belongs to no provider, and all wire formats lie behind `Model`.
//! [`connect`] finds a model by its name.

mod agent;
mod brief;
mod builtin;
pub mod history;
mod menu;
mod model;
mod news;
mod provider;

pub use agent::Agent;
pub use model::{Model, ModelError, Reply, Request, Stop};
pub use provider::{ChatCompletions, SetupError, connect};
