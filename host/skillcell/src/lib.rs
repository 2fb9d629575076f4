//! Runs AI-agent skills as sandboxed WebAssembly components
