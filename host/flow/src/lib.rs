//! The flow engine of skillcell
