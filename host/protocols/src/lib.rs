//! MCP, in both directions: a [`Toolbox`](skillcell_core::Toolbox) served to any client, and another
//! program's tools as a toolbox. Nothing here knows of the sandbox.

pub mod mcp;
