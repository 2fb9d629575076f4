//! Flows: steps that call tools, each starting as soon as the steps that it needs are done.
//!
//! Start with [`Flow`]. It reads a `file`, compiles each `template` in it and checks the whole as
//! a `plan`. Bound to a toolbox it is a tool like any other, and calling it runs the `engine`,
//! which asks the `schedule` what to start next.

mod engine;
mod file;
mod flow;
mod place;
mod plan;
mod schedule;
mod syntax;
mod template;

pub use flow::Flow;
