//! Serves a host's tools to MCP clients.
//!
//! ```no_run
//! use skillcell::mcp::{Selection, Server};
//! use skillcell::{CancellationToken, Host};
//!
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! let host = Host::builder().workspace("notes").open()?;
//! Server::new(host.sandboxed(), Selection::default()).stdio(CancellationToken::new()).await?;
//! host.tidy();
//! # Ok(())
//! # }
//! ```

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

pub use skillcell_protocols::mcp::server::*;
use tempfile::NamedTempFile;

use crate::{Error, Home};

/// The environment variable that sets the token. No skill is ever shown it.
pub const TOKEN_VARIABLE: &str = "SKILLCELL_MCP_TOKEN";

/// The user's own token, and the file that keeps it. It is made at first use, and is the same from
/// then on, so that a client's settings go on working.
pub fn stored_token(home: &Home) -> Result<(Token, PathBuf), Error> {
    let path = home.state.join("mcp-token");
    let read = || fs::read_to_string(&path)?.parse().map_err(io::Error::other);
    let token = read().or_else(|error| match error.kind() {
        io::ErrorKind::NotFound => create(&home.state, &path).and_then(|()| read()),
        _ => Err(error),
    });
    match token {
        Ok(token) => Ok((token, path)),
        Err(cause) => Err(Error::File { path, cause }),
    }
}

fn create(folder: &Path, path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    // Only its owner can read a temporary file.
    let mut file = NamedTempFile::new_in(folder)?;
    writeln!(file, "{}", Token::generate().reveal())?;
    file.as_file().sync_all()?;
    match file.persist_noclobber(path) {
        // If another server got there first, both use its token.
        Err(refused) if refused.error.kind() != io::ErrorKind::AlreadyExists => Err(refused.error),
        _ => Ok(()),
    }
}
