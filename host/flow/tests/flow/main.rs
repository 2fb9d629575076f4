//! Flows from their text to their outcome, on tools that do what their input says.

mod harness;
mod mistakes;
mod outcomes;
mod scheduling;
mod templates;
