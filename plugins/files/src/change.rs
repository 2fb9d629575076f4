//! `write`, `move` and `delete`: changes to whole files.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Write},
};

use skillcell_sdk::{Context, Failure, Result, data, tool};
use tree::{Kind, WorkspacePath};

#[data]
pub struct Written {
    path: String,
    /// How many bytes this call wrote.
    bytes: usize,
}

/// Writes a text file, replacing what it held, and makes the folders that lead to it. To change
/// part of a file, use `edit`.
#[tool(destructive)]
pub fn write(
    /// The file, relative to the workspace.
    path: &str,
    /// The text to write.
    content: &str,
    /// Add to the end of the file, keeping what it holds.
    #[default]
    append: bool,
) -> Result<Written> {
    let path = WorkspacePath::new(path)?;
    let open =
        || File::options().create(true).write(true).append(append).truncate(!append).open(&path);
    with_parents(&path, open)
        .and_then(|mut file| file.write_all(content.as_bytes()))
        .context(&path)?;
    Ok(Written { path: path.to_string(), bytes: content.len() })
}

#[data]
pub struct Moved {
    from: String,
    to: String,
}

/// Moves or renames a file or folder, and makes the folders that lead to its new path.
#[tool(destructive)]
pub fn r#move(
    /// The file or folder to move.
    from: &str,
    /// Its whole new path, including its name.
    to: &str,
    /// Replace the file at `to`, if there is one.
    #[default]
    overwrite: bool,
) -> Result<Moved> {
    let (from, to) = (WorkspacePath::new(from)?, WorkspacePath::new(to)?);
    kind(&from).context(&from)?;
    let objection = match kind(&to) {
        _ if to.is_within(&from) => Some("that is the same path, or inside it".into()),
        Ok(Kind::Folder) => {
            Some(format!("that is a folder; to move into it, give {to}/{}", from.name()))
        }
        Ok(_) if !overwrite => Some("it exists; set `overwrite` to replace it".into()),
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(error).context(&to),
        _ => None,
    };
    let subject = format!("cannot move {from} to {to}");
    if let Some(objection) = objection {
        return Err(Failure::invalid_input(objection)).context(subject);
    }
    with_parents(&to, || fs::rename(&from, &to)).context(subject)?;
    Ok(Moved { from: from.to_string(), to: to.to_string() })
}

#[data]
pub struct Deleted {
    path: String,
    kind: Kind,
}

/// Deletes a file or folder.
#[tool(destructive, idempotent)]
pub fn delete(
    /// The file or folder, relative to the workspace.
    path: &str,
    /// Delete a folder with everything in it. Without this, a folder must be empty.
    #[default]
    recursive: bool,
) -> Result<Deleted> {
    let path = WorkspacePath::new(path)?;
    if path.is_root() {
        return Err(Failure::invalid_input("cannot delete the workspace; name something in it"));
    }
    let kind = kind(&path).context(&path)?;
    // On WASI, `std` gives no error kind for a folder that is not empty, so look first.
    if kind == Kind::Folder && !recursive && fs::read_dir(&path).context(&path)?.next().is_some() {
        return Err(Failure::invalid_input(format!(
            "{path} is not empty; set `recursive` to delete it with all that it holds"
        )));
    }
    match kind {
        Kind::Folder if recursive => fs::remove_dir_all(&path),
        Kind::Folder => fs::remove_dir(&path),
        _ => fs::remove_file(&path),
    }
    .context(&path)?;
    Ok(Deleted { path: path.to_string(), kind })
}

fn kind(path: &WorkspacePath) -> io::Result<Kind> {
    Ok(fs::symlink_metadata(path)?.file_type().into())
}

/// Runs `create`, making the folders above `path` only if it misses them: a grant to write a file
/// need not cover its folder, and asking anyway would be reported as a denial.
fn with_parents<T>(path: &WorkspacePath, create: impl Fn() -> io::Result<T>) -> io::Result<T> {
    match (create(), path.parent()) {
        (Err(error), Some(parent)) if error.kind() == ErrorKind::NotFound => {
            fs::create_dir_all(parent)?;
            create()
        }
        (result, _) => result,
    }
}
