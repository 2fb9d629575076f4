//! Waiting for a change to some files.

use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::timeout;

/// The system does not report every change: not on network and container mounts, not behind every
/// link, and not once its watches are used up.
const LOOK_ANYWAY: Duration = Duration::from_secs(2);
/// Saving a file can be several steps, of which the first takes the old one away.
const QUIET: Duration = Duration::from_millis(15);
const MOST_WAITING_FOR_QUIET: Duration = Duration::from_millis(250);

#[derive(Default)]
struct Shared {
    places: Mutex<HashSet<PathBuf>>,
    stirred: Notify,
}

pub(crate) struct Watch {
    shared: Arc<Shared>,
    watcher: Option<RecommendedWatcher>,
    watched: HashSet<Folder>,
}

/// One that is made again under the same name is another, and needs a new watch.
#[derive(PartialEq, Eq, Hash)]
struct Folder {
    path: PathBuf,
    inode: u64,
    created: Option<SystemTime>,
}

impl Folder {
    fn at(path: &Path) -> Option<Self> {
        let found = path.metadata().ok().filter(|found| found.is_dir())?;
        Some(Self { path: path.into(), inode: found.ino(), created: found.created().ok() })
    }
}

impl Watch {
    pub(crate) fn new() -> Self {
        let shared = Arc::<Shared>::default();
        let listener = shared.clone();
        let listen = move |event: notify::Result<Event>| {
            if event.is_ok_and(|event| event.paths.iter().any(|path| listener.concerns(path))) {
                listener.stirred.notify_one();
            }
        };
        // Linux says when a writer closes a file, which spares us each of the journal's writes.
        let written = match cfg!(target_os = "linux") {
            true => EventKindMask::ACCESS_CLOSE,
            false => EventKindMask::MODIFY_DATA,
        };
        let kinds = EventKindMask::CREATE | EventKindMask::REMOVE | EventKindMask::MODIFY_NAME;
        let watcher = Watcher::new(listen, Config::default().with_event_kinds(kinds | written));
        let watcher = watcher.inspect_err(|error| tracing::debug!("cannot watch files: {error}"));
        Self { shared, watcher: watcher.ok(), watched: HashSet::new() }
    }

    /// Watches these files, and these folders' entries. They need not exist.
    pub(crate) fn set(&mut self, places: HashSet<PathBuf>) {
        let Some(watcher) = &mut self.watcher else { return };
        let above: HashSet<_> = places.iter().filter_map(|place| place.parent()).collect();
        let above = above.into_iter().filter_map(|folder| folder.ancestors().find_map(Folder::at));
        let folders: HashSet<_> =
            places.iter().filter_map(|place| Folder::at(place)).chain(above).collect();
        *self.shared.places.lock() = places;

        for folder in self.watched.difference(&folders) {
            let _ = watcher.unwatch(&folder.path);
        }
        for folder in folders.difference(&self.watched) {
            let _ = watcher.watch(&folder.path, RecursiveMode::NonRecursive);
            // Something may have arrived there since the last look.
            self.shared.stirred.notify_one();
        }
        self.watched = folders;
    }

    /// Returns when something may have changed, and has come to rest.
    pub(crate) async fn stirred(&self) {
        let within = |time| timeout(time, self.shared.stirred.notified());
        if within(LOOK_ANYWAY).await.is_ok() {
            let _ = timeout(MOST_WAITING_FOR_QUIET, async { while within(QUIET).await.is_ok() {} })
                .await;
        }
    }
}

impl Shared {
    fn concerns(&self, path: &Path) -> bool {
        let places = self.places.lock();
        path.parent().is_some_and(|folder| places.contains(folder))
            || places.iter().any(|place| place.starts_with(path))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every other test of hot loading would also pass by `LOOK_ANYWAY` alone.
    #[tokio::test]
    async fn the_system_reports_a_folder_that_appears_and_then_a_file_in_it() {
        let root = tempfile::tempdir().unwrap();
        let (skills, mut watch) =
            (root.path().canonicalize().unwrap().join("a/skills"), Watch::new());
        let steps: [&dyn Fn() -> _; 2] =
            [&|| std::fs::create_dir_all(&skills), &|| std::fs::write(skills.join("a.wasm"), "")];
        for step in steps {
            watch.set([skills.clone()].into());
            watch.stirred().await;
            step().unwrap();
            timeout(Duration::from_mins(1), watch.shared.stirred.notified()).await.unwrap();
        }
    }
}
