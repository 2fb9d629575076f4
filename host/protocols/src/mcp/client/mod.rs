//! The tools of another program.
