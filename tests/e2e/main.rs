//! skillcell from the outside: the real command and library, with real guests on real folders.

mod access;
mod agent;
mod bundled;
mod calls;
mod command;
mod compiling;
mod concurrency;
mod config;
mod crashes;
mod fairness;
mod files;
mod flows;
mod guides;
mod harness;
mod history;
mod hot_loading;
mod kinds;
mod like_a_disk;
mod limits;
mod loading;
mod mcp;
mod network;
mod servers;
mod trust;
mod undo;
mod web;
