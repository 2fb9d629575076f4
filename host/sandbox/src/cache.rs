//! What is known of each component, kept on disk under its digest: its compiled code, and notes
//! that save reading or running it again. Any of it can be deleted at any time.

use std::fs::{self, DirBuilder};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use serde::Serialize;
use serde::de::DeserializeOwned;
use skillcell_core::Digest;
use wasmtime::Engine;
use wasmtime::component::Component;

/// Raised whenever the same file would give other code or another manifest.
const FORMAT: u32 = 4;
/// Past this, what has gone unread for longest is removed.
const MAX_BYTES: u64 = 4 << 30;
/// Pruning looks at every file, so it waits for this much to be stored.
const BYTES_BETWEEN_PRUNINGS: u64 = MAX_BYTES / 16;

pub(crate) struct Cache {
    engine: Engine,
    /// One folder for each version and configuration of the engine.
    folder: PathBuf,
    unpruned_bytes: AtomicU64,
}

/// Something that is kept as JSON.
pub(crate) trait Note: Serialize + DeserializeOwned {
    const EXTENSION: &str;
}

impl Cache {
    pub(crate) fn new(engine: Engine, root: PathBuf) -> Self {
        let mut hasher = DefaultHasher::new();
        (env!("CARGO_PKG_VERSION"), FORMAT, engine.precompile_compatibility_hash())
            .hash(&mut hasher);
        let folder = root.join(format!("{:016x}", hasher.finish()));
        Self { engine, folder, unpruned_bytes: BYTES_BETWEEN_PRUNINGS.into() }
    }

    pub(crate) fn has_code(&self, digest: Digest) -> bool {
        self.path(digest, "cwasm").exists()
    }

    /// The code for the component with this digest, if it was compiled before.
    #[expect(unsafe_code, reason = "loading native code")]
    pub(crate) fn code(&self, digest: Digest) -> Option<Component> {
        // SAFETY: The file is the compiler's own output: the folder is the user's alone, and no
        // grant reaches it. It is complete and never changes while mapped, since it is synced before
        // it is renamed into place.
        unsafe { Component::deserialize_file(&self.engine, self.path(digest, "cwasm")) }.ok()
    }

    /// Keeps what the compiler has made of the component with this digest, and loads it.
    #[expect(unsafe_code, reason = "loading native code")]
    pub(crate) fn keep_code(&self, digest: Digest, code: &[u8]) -> wasmtime::Result<Component> {
        if self.unpruned_bytes.fetch_add(code.len() as u64, Relaxed) >= BYTES_BETWEEN_PRUNINGS {
            self.unpruned_bytes.store(0, Relaxed);
            self.folder.parent().inspect(|root| prune(root, MAX_BYTES));
        }
        if let Err(error) = self.store(&self.path(digest, "cwasm"), code, fs::File::sync_all) {
            tracing::warn!("cannot keep compiled code in {}: {error}", self.folder.display());
        }
        // SAFETY: `code` is the compiler's own output.
        self.code(digest).map_or_else(|| unsafe { Component::deserialize(&self.engine, code) }, Ok)
    }

    pub(crate) fn note<T: Note>(&self, key: Digest) -> Option<T> {
        serde_json::from_slice(&fs::read(self.path(key, T::EXTENSION)).ok()?).ok()
    }

    /// A note that is lost, or cut short by a crash, only costs the work that it would have saved.
    pub(crate) fn keep_note<T: Note>(&self, key: Digest, note: &T) {
        let json = serde_json::to_vec(note).expect("every key is a string");
        if let Err(error) = self.store(&self.path(key, T::EXTENSION), &json, |_| Ok(())) {
            tracing::debug!("cannot keep a note in {}: {error}", self.folder.display());
        }
    }

    fn store(
        &self,
        path: &Path,
        bytes: &[u8],
        finish: fn(&fs::File) -> io::Result<()>,
    ) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(bytes)?;
        finish(file.as_file())?;
        file.persist(path)?;
        Ok(())
    }

    fn path(&self, key: Digest, extension: &str) -> PathBuf {
        self.folder.join(format!("{key}.{extension}"))
    }
}

/// Keeps the files that were read last, of every engine, up to `most` bytes.
fn prune(root: &Path, most: u64) {
    let entries = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
    let files = entries(root).flat_map(|folder| entries(&folder.path()));
    let mut files: Vec<_> =
        files.filter_map(|file| Some((file.metadata().ok()?, file.path()))).collect();
    files.sort_by_key(|(file, _)| std::cmp::Reverse(file.atime()));
    let mut total = 0;
    for (file, path) in files {
        total += file.len().next_multiple_of(4096);
        if total > most {
            let _ = fs::remove_file(path);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, SystemTime};

    use super::*;

    #[test]
    fn pruning_keeps_what_was_read_last() {
        let root = tempfile::tempdir().unwrap();
        let paths = ["old/a", "new/b", "new/c"].map(|path| root.path().join(path));
        for (path, days) in paths.iter().zip([2, 3, 1]) {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, [0; 4096]).unwrap();
            let read = SystemTime::now() - Duration::from_hours(24 * days);
            fs::File::open(path)
                .unwrap()
                .set_times(fs::FileTimes::new().set_accessed(read))
                .unwrap();
        }
        prune(root.path(), 2 * 4096);
        assert_eq!(paths.map(|path| path.exists()), [true, false, true]);
    }
}
