//! Copies of skills' folders, by digest. A skill runs from its copy, so that no edit can reach a call
//! under way, a last good version, or the grants that were trusted for the earlier files.

use std::collections::HashSet;
use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;
use skillcell_core::Digest;
use skillcell_package::Tree;
use tokio::sync::Semaphore;

const NOTE: &str = "seen";
/// A folder that has not been loaded for this long is forgotten.
const NOTE_LIFETIME: Duration = Duration::from_hours(30 * 24);
/// A copy that no folder is like any more may still be in use for a while.
const COPY_LIFETIME: Duration = Duration::from_hours(24);

/// Listing copies the skills of a stranger's project, whose files may be sparse or alike and so have
/// cost nothing to fetch. This is how much it may copy in one period, which starts with a pruning.
const BYTES_PER_PERIOD: u64 = 4 << 30;
const PERIOD: Duration = Duration::from_hours(1);

pub(crate) struct Snapshots {
    root: PathBuf,
    copiers: Semaphore,
    /// When the period began, and the bytes copied in it.
    period: Mutex<Option<(Instant, u64)>>,
}

impl Snapshots {
    pub(crate) fn new(root: PathBuf) -> Self {
        Self { root, copiers: Semaphore::new(4), period: Mutex::default() }
    }

    /// The digest of the `tree` in `folder`, and the real path of its copy. It is read only if it has
    /// changed since any process last asked.
    pub(crate) async fn of(
        self: &Arc<Self>,
        folder: &Path,
        tree: &Arc<Tree>,
    ) -> io::Result<(Digest, PathBuf)> {
        let key = Digest::of(folder.as_os_str().as_encoded_bytes());
        let (note, fingerprint) = (self.root.join(format!("{key}.{NOTE}")), tree.fingerprint());
        let known = read_note(&note).filter(|(then, _)| *then == fingerprint);
        if let Some(found) = known.and_then(|(_, digest)| self.find(digest).ok()) {
            return Ok(found);
        }
        tree.settle().await;
        let (_copier, own, tree) = (self.copiers.acquire().await, self.clone(), tree.clone());
        let copy = move || {
            // The earlier copy's lifetime starts now, when it is replaced.
            if let Some((_, earlier)) =
                read_note(&note).and_then(|(_, earlier)| own.find(earlier).ok())
            {
                fs::File::open(earlier)?.set_modified(SystemTime::now())?;
            }
            own.spend(tree.bytes())?;
            let digest = own.store(&tree)?;
            let mut file = tempfile::NamedTempFile::new_in(&own.root)?;
            file.write_all(&serde_json::to_vec(&(fingerprint, digest))?)?;
            file.persist(note)?;
            own.find(digest)
        };
        tokio::task::spawn_blocking(copy).await?
    }

    fn find(&self, digest: Digest) -> io::Result<(Digest, PathBuf)> {
        Ok((digest, self.root.join(digest.to_string()).canonicalize()?))
    }

    fn spend(&self, bytes: u64) -> io::Result<()> {
        let mut period = self.period.lock();
        period.take_if(|(start, _)| start.elapsed() > PERIOD);
        let (_, spent) = period.get_or_insert_with(|| {
            self.prune();
            (Instant::now(), 0)
        });
        if *spent + bytes > BYTES_PER_PERIOD {
            return Err(io::Error::other(
                "4 GiB of skills' files have been copied within the hour",
            ));
        }
        *spent += bytes;
        Ok(())
    }

    fn store(&self, tree: &Tree) -> io::Result<Digest> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.root)?;
        let staged = tempfile::tempdir_in(&self.root)?;
        let digest = tree.copy_to(staged.path())?;
        let place = self.root.join(digest.to_string());
        match fs::rename(staged.path(), &place) {
            Err(error) if !place.is_dir() => Err(error),
            _ => Ok(digest),
        }
    }

    fn prune(&self) {
        let is_older = |path: &Path, time: fn(&fs::Metadata) -> io::Result<SystemTime>, age| {
            let time = path.metadata().and_then(|found| time(&found));
            time.is_ok_and(|time| time.elapsed().is_ok_and(|elapsed| elapsed > age))
        };
        let paths =
            fs::read_dir(&self.root).into_iter().flatten().flatten().map(|entry| entry.path());
        let (copies, notes): (Vec<_>, Vec<_>) = paths.partition(|path| path.is_dir());
        let mut wanted = HashSet::new();
        for note in notes {
            if is_older(&note, fs::Metadata::accessed, NOTE_LIFETIME) {
                let _ = fs::remove_file(note);
            } else if let Some((_, digest)) = read_note(&note) {
                wanted.insert(self.root.join(digest.to_string()));
            }
        }
        for copy in copies.iter().filter(|copy| !wanted.contains(*copy)) {
            // Half a copy must never be found under its digest.
            let doomed = copy.with_extension("old");
            if is_older(copy, fs::Metadata::modified, COPY_LIFETIME)
                && fs::rename(copy, &doomed).is_ok()
            {
                let _ = fs::remove_dir_all(doomed);
            }
        }
    }
}

/// A folder's fingerprint, and its digest at that time.
fn read_note(path: &Path) -> Option<(Digest, Digest)> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn copy(snapshots: &Arc<Snapshots>, folder: &Path, text: &str) -> io::Result<PathBuf> {
        fs::write(folder.join("SKILL.md"), text)?;
        Ok(snapshots.of(folder, &Tree::read(folder)?.into()).await?.1)
    }

    fn age(copy: &Path) {
        let long_ago = SystemTime::now() - 2 * COPY_LIFETIME;
        fs::File::open(copy).unwrap().set_modified(long_ago).unwrap();
    }

    #[tokio::test]
    async fn a_copy_outlives_its_replacement_by_a_day_however_old_it_is() {
        let [cache, folder] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let snapshots = Arc::new(Snapshots::new(cache.path().into()));
        let first = copy(&snapshots, folder.path(), "one").await.unwrap();
        age(&first);
        let second = copy(&snapshots, folder.path(), "second").await.unwrap();
        snapshots.prune();
        assert!(first.exists());

        [&first, &second].into_iter().for_each(|copy| age(copy));
        snapshots.prune();
        assert_eq!((first.exists(), second.exists()), (false, true));
    }

    #[tokio::test]
    async fn copying_stops_at_the_bound_of_a_period() {
        let [cache, folder] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let snapshots = Arc::new(Snapshots::new(cache.path().into()));
        snapshots.spend(BYTES_PER_PERIOD - 3).unwrap();
        copy(&snapshots, folder.path(), "one").await.unwrap();
        let refusal = copy(&snapshots, folder.path(), "1").await.unwrap_err();
        assert!(refusal.to_string().contains("4 GiB"), "{refusal}");
    }
}
