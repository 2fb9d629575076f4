//! A workspace for a native test.

use std::{
    env, fs,
    path::Path,
    sync::{Mutex, MutexGuard, PoisonError},
};

use tempfile::TempDir;

/// A temporary folder that is the working directory for as long as this value lives.
#[must_use]
pub struct Workspace {
    _folder: TempDir,
    _turn: MutexGuard<'static, ()>,
}

/// Enters a new workspace that holds these files.
pub fn workspace(files: &[(&str, &str)]) -> Workspace {
    // A process has one working directory, so tests take turns.
    static TURN: Mutex<()> = Mutex::new(());
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let folder = TempDir::new().unwrap();
    env::set_current_dir(&folder).unwrap();
    for (path, content) in files {
        fs::create_dir_all(Path::new(path).parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    Workspace { _folder: folder, _turn: turn }
}
