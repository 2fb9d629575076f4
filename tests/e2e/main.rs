//! skillcell from the outside: the real command and library, with real guests on real folders.

mod agent;
mod bundled;
mod calls;
mod command;
mod config;
mod files;
mod flows;
mod harness;
mod like_a_disk;
mod limits;
mod loading;
