//! The workspace as a folder on this machine: consistent reads, and commits that land whole.
//!
//! Writers take turns under a lock on the folder (`committer`). A commit is checked against what
//! its transaction read (`validate`), announced in the `history`, and then carried out or taken
//! back (`apply`). Readers take no lock: they use the history to look past any commit that began
//! after they did (`snapshot`). The history also serves `undo`, until it is pruned.

mod apply;
mod committer;
mod diff;
mod disk;
mod fault;
mod held;
mod history;
mod intent;
mod lock;
mod prune;
mod reservation;
mod snapshot;
mod timeline;
mod undo;
mod validate;

use std::collections::HashSet;
use std::fs::DirBuilder;
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use cap_std::ambient_authority;
use cap_std::fs::Dir;
use skillcell_core::{Change, Context, Digest, Id};

use self::committer::Committer;
pub(crate) use self::disk::Place;
use self::disk::{Disk, Roots};
pub use self::held::Held;
use self::history::History;
use self::lock::Lock;
pub use self::reservation::Reservation;
use self::snapshot::Snapshot;
pub use self::undo::UndoTarget;
use crate::path::MAX_LINKS;
use crate::{
    Access, ChangeSet, CommitError, Mount, Quota, Transaction, UndoError, WorkspaceError,
    WorkspacePath,
};

/// A folder that skills and people work in together.
pub struct Workspace {
    shared: Arc<Shared>,
    committer: Committer,
}

/// What readers and the committer both use.
struct Shared {
    roots: Arc<Roots>,
    history: History,
    held: Dir,
    scratch: Arc<Path>,
    reservations: PathBuf,
}

/// A request to land one call's changes.
pub struct Commit {
    /// The call.
    pub id: Id,
    /// What it read and wrote.
    pub changes: ChangeSet,
    /// What it reserved, if it lost a conflict before.
    pub reservation: Option<Reservation>,
}

impl Workspace {
    /// Opens `folder`, and rolls back any commit that a crash cut short.
    ///
    /// `state` is a folder for this workspace alone, outside any project. It holds the history of
    /// commits, the files that they displaced, and each skill's `/data`.
    pub fn open(folder: &Path, state: &Path) -> Result<Self, WorkspaceError> {
        let open = || -> io::Result<_> { Ok((folder.canonicalize()?, open_folder(folder)?)) };
        let (path, workspace) =
            open().map_err(|cause| WorkspaceError::Folder { path: folder.into(), cause })?;
        let shared = Shared::open(path, workspace, state)
            .map_err(|cause| WorkspaceError::State { path: state.into(), cause })?;
        let shared = Arc::new(shared);
        Ok(Self { committer: Committer::new(shared.clone()), shared })
    }

    /// The folder's real path.
    pub fn path(&self) -> &Path {
        &self.shared.roots.path
    }

    /// Every place in the workspace that decides what `path` names: each link on the way, and then
    /// its end. That need not exist yet.
    pub fn places_of(&self, path: &Path) -> Vec<WorkspacePath> {
        let (mut places, mut real) = (Vec::new(), PathBuf::new());
        let mut rest = std::path::absolute(path).unwrap_or_default();
        while let Some(name) = rest.iter().next().map(PathBuf::from) {
            rest = rest.iter().skip(1).collect();
            if name == Path::new("..") {
                real.pop();
                continue;
            }
            real.push(name);
            if let Ok(target) = real.read_link()
                && places.len() < MAX_LINKS
            {
                places.push(real.clone());
                real.pop();
                rest = target.join(rest);
            }
        }
        let inside = |real: &PathBuf| {
            real.strip_prefix(self.path()).ok()?.to_str()?.to_owned().try_into().ok()
        };
        places.iter().chain([&real.components().collect()]).filter_map(inside).collect()
    }

    /// Starts a transaction. `skill_folder` is the real path of what it finds in the skill mount.
    pub fn begin(
        &self,
        access: Arc<Access>,
        quota: Quota,
        skill_folder: Option<Arc<Path>>,
    ) -> Transaction {
        let disk = Disk::new(self.shared.roots.clone(), skill_folder);
        let snapshot = Snapshot::new(self.shared.clone(), disk);
        Transaction::new(Box::new(snapshot), access, quota, self.shared.scratch.clone())
    }

    /// Lands a change set whole and durably, unless something that it read has changed since.
    ///
    /// The context's deadline and cancellation end the wait for a turn. A commit that has begun is
    /// finished, even if this future is dropped.
    pub async fn commit(&self, commit: Commit, cx: &Context) -> Result<(), CommitError> {
        self.committer.submit(commit, cx).await
    }

    /// Keeps the changes of the dry run `id`, by the skill with this code and access, and gives
    /// them as a diff. If what it read has changed already, it keeps nothing and gives `None`.
    pub async fn hold(
        &self,
        id: Id,
        digest: Digest,
        access: Arc<Access>,
        changes: ChangeSet,
    ) -> io::Result<Option<String>> {
        self.blocking(move |shared| {
            let diff = diff::diff(&changes, &mut shared.disk());
            if !validate::overtaken(shared, &changes.reads, &mut Vec::new())?.is_empty() {
                return Ok(None);
            }
            let diff = diff?;
            held::store(shared, id, digest, &access, &changes).map(|()| Some(diff))
        })
        .await
    }

    /// As [`Self::hold`], for changes that nobody may ever want: they are not checked or shown.
    pub async fn set_aside(
        &self,
        id: Id,
        digest: Digest,
        access: Arc<Access>,
        changes: ChangeSet,
    ) -> io::Result<()> {
        self.blocking(move |shared| held::store(shared, id, digest, &access, &changes)).await
    }

    /// The changes of a dry run, if they are still kept.
    pub async fn held(&self, id: Id) -> io::Result<Option<Held>> {
        self.blocking(move |shared| held::load(shared, id)).await
    }

    /// Forgets the changes of a dry run.
    pub async fn release(&self, id: Id) -> io::Result<()> {
        self.blocking(move |shared| shared.held.remove_dir_all(id.to_string())).await
    }

    /// Takes back `target` in one commit called `id`. Gives which call or run that was, and what changed.
    pub async fn undo(
        &self,
        target: UndoTarget,
        id: Id,
        cx: &Context,
    ) -> Result<(Id, Vec<Change>), UndoError> {
        let mut reservation = None;
        loop {
            let target = target.clone();
            let (target, changes) =
                self.blocking(move |shared| undo::plan(shared, &target)).await?;
            let changed = changes.changes();
            match self.commit(Commit { id, changes, reservation }, cx).await {
                Err(CommitError::Conflict(lost)) => {
                    tokio::select! {
                        () = lost.wait_for_turn() => reservation = Some(lost),
                        _ = cx.stopped() => return Err(CommitError::Conflict(lost).into()),
                    }
                }
                landed => return Ok(landed.map(|()| (target, changed))?),
            }
        }
    }

    /// A path at or below `folder`, a real path, that a call has changed since `since` was made.
    pub fn changed_by_a_call(&self, folder: &Path, since: Id) -> io::Result<Option<PathBuf>> {
        let history = &self.shared.history;
        for number in history.numbers()?.into_iter().rev() {
            let intents = history.read(number)?.unwrap_or_default().intents;
            let (later, earlier): (Vec<_>, Vec<_>) =
                intents.iter().partition(|intent| intent.id.timestamp_ms() >= since.timestamp_ms());
            let places = later.iter().flat_map(|intent| &intent.ops).map(|op| &op.at);
            let places = places.filter(|at| at.mount == Mount::Workspace);
            let mut paths = places.map(|at| self.path().join(at.path.as_str()));
            let found = paths.find(|path| path.starts_with(folder));
            if found.is_some() || (later.is_empty() && !earlier.is_empty()) {
                return Ok(found);
            }
        }
        Ok(None)
    }

    /// Removes history older than `max_age`, and then the oldest until `max_size` bytes are left.
    /// The last hour's stays, and so does that of the calls and runs in `spared`.
    pub fn prune(&self, max_age: Duration, max_size: u64, spared: &HashSet<Id>) -> io::Result<()> {
        prune::prune(&self.shared, max_age, max_size, spared)
    }

    async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Shared) -> T + Send + 'static,
    ) -> T {
        let shared = self.shared.clone();
        let done = tokio::task::spawn_blocking(move || work(&shared)).await;
        done.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
    }
}

impl Shared {
    fn open(path: PathBuf, workspace: Dir, state: &Path) -> io::Result<Self> {
        let private = |name| {
            let folder = state.join(name);
            DirBuilder::new().recursive(true).mode(0o700).create(&folder).map(|()| folder)
        };
        let data = open_folder(&private("data")?)?;
        let shared = Self {
            roots: Arc::new(Roots { path, workspace: workspace.into(), data }),
            history: History::open(&private("history")?)?,
            held: open_folder(&private("held")?)?,
            scratch: private("scratch")?.into(),
            reservations: private("reservations")?,
        };
        shared.recover_if_abandoned()?;
        Ok(shared)
    }

    fn disk(&self) -> Disk {
        Disk::new(self.roots.clone(), None)
    }

    /// A commit that is unsettled while nobody holds the lock has lost its process.
    fn recover_if_abandoned(&self) -> io::Result<()> {
        if self.history.has_unsettled()?
            && let Some(lock) = Lock::try_take(self)?
            && let Err(error) = apply::recover(self, &lock)
        {
            // Snapshots look past it, so reading can go on. The next commit reports the error.
            tracing::warn!(%error, "cannot yet clear up a commit that was cut short");
        }
        Ok(())
    }
}

fn open_folder(path: &Path) -> io::Result<Dir> {
    Dir::open_ambient_dir(path, ambient_authority())
}

/// Turns "there is nothing at that path" into `None`.
fn optional<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    use rustix::io::Errno;
    match result.as_ref().map_err(Errno::from_io_error) {
        // Opening a link without following it gives the last two, depending on the system.
        Err(Some(Errno::NOENT | Errno::NOTDIR | Errno::LOOP | Errno::MLINK)) => Ok(None),
        _ => result.map(Some),
    }
}
