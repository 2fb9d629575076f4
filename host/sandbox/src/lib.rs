//! Runs WebAssembly components under limits and grants, for skillcell
