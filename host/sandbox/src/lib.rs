//! Runs WebAssembly components under limits and grants. This is the only crate that names wasmtime.
//!
//! A [`Sandbox`] turns a component's bytes into a [`Program`]. A [`Cell`] has the access and
//! [`Limits`] that the user gave a skill, and each call of a program in it is a transaction in a fresh
//! instance. Start reading at `cell.rs`. All that a guest can ask of the host is under `guest/`,
//! and the rules for its requests are under `net/`.

mod binary;
mod cache;
mod cell;
mod compiler;
mod engine;
mod fault;
mod guest;
mod kind;
mod limits;
mod manifest;
mod net;
mod pool;
mod program;
mod reply;
mod spares;

pub use binary::Binary;
pub use cell::Cell;
pub use compiler::{CompileLimits, isolate_compiler};
pub use engine::{Sandbox, SandboxError};
pub use kind::{Invocation, LoadError};
pub use limits::Limits;
pub use manifest::{Manifest, NotOffered, SkillKind, Wants};
pub use net::{HostGrant, InvalidHost, Network, Responder, Secret, SecretSlot};
pub use program::Program;

mod wit {
    wasmtime::component::bindgen!({
        world: "skill",
        imports: { default: trappable },
        exports: { default: async },
    });

    pub(crate) use self::exports::skillcell::skill::tools;
    pub(crate) use self::skillcell::skill::host;
}
