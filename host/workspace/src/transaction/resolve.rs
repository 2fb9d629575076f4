//! From a guest's path to the real place that it names, and whether the guest may go there.

use std::borrow::Cow;

use skillcell_core::{Capability, Denial};

use super::Transaction;
use super::view::Item;
use crate::path::{MAX_LINKS, MAX_PATH_BYTES};
use crate::{FsError, Kind, LinkTarget, Location};

/// The real place that a path names.
pub(super) struct Resolved {
    pub at: Location,
    /// What is there, or why the way there is broken. Either would tell a guest about files that
    /// it may not see, so check the grant on `at` before looking.
    pub found: Result<Option<Item>, FsError>,
    /// The path ended in `/`.
    pub must_be_folder: bool,
}

impl Resolved {
    pub(super) fn kind(&self) -> Option<Kind> {
        self.found.as_ref().ok()?.as_ref().map(Item::kind)
    }

    pub(super) fn existing(self) -> Result<(Location, Item), FsError> {
        Ok((self.at, self.found?.ok_or(FsError::NotFound)?))
    }
}

impl Transaction {
    /// Follows `path` from the folder `base`, through links, without ever leaving the mount.
    /// A link at the very end is followed only if `follow` is set.
    pub(super) fn resolve(
        &mut self,
        base: &Location,
        path: &str,
        follow: bool,
        purpose: Capability,
    ) -> Result<Resolved, FsError> {
        if path.len() > MAX_PATH_BYTES {
            return Err(FsError::NameTooLong);
        } else if path.is_empty() {
            return Err(FsError::NotFound);
        } else if path.starts_with('/') {
            return Err(self.deny_escape(purpose, base, path));
        }
        let names = path.trim_end_matches('/').rsplit('/');
        let mut pending: Vec<Cow<'_, str>> = names.map(Cow::from).collect();
        let mut at = base.clone();
        let mut found = self.view.get(&at);
        let mut links = 0;

        while let Some(name) = pending.pop() {
            found = found.and_then(|item| match item {
                Some(item) if item.kind() == Kind::Folder => Ok(Some(item)),
                Some(_) if self.access.reading(&at).here => Err(FsError::NotAFolder),
                _ => Err(FsError::NotFound),
            });
            at = match &*name {
                "" | "." => continue,
                // Passing through an ungranted folder would show whether it exists.
                ".." if !self.access.reading(&at).covers(Kind::Folder) => {
                    return Err(self.deny(purpose, &at));
                }
                ".." => at.parent().ok_or_else(|| self.deny_escape(purpose, base, path))?,
                name => at.join(name)?,
            };
            found = found.and_then(|_| self.view.get(&at));

            let is_link = matches!(&found, Ok(Some(item)) if item.kind() == Kind::Link);
            if is_link && (follow || !pending.is_empty()) {
                links += 1;
                if links > MAX_LINKS {
                    return Err(FsError::Loop);
                }
                let (from, target) = match self.view.store.read_link(&at)? {
                    LinkTarget::Relative(target) => (at.parent(), target),
                    LinkTarget::FromRoot(target) => (None, target),
                    LinkTarget::Outside => return Err(self.deny_escape(purpose, base, path)),
                };
                pending.extend(target.rsplit('/').map(|name| name.to_owned().into()));
                at = from.unwrap_or_else(|| at.mount.clone().root());
                found = self.view.get(&at);
            }
        }

        let must_be_folder = path.ends_with('/');
        found = match found {
            Err(over @ FsError::OverQuota(_)) => return Err(over),
            Ok(Some(item)) if must_be_folder && item.kind() != Kind::Folder => {
                Err(FsError::NotAFolder)
            }
            found => found,
        };
        Ok(Resolved { at, found, must_be_folder })
    }

    /// Resolves a path to something that the guest may see.
    pub(super) fn resolve_visible(
        &mut self,
        base: &Location,
        path: &str,
        follow: bool,
    ) -> Result<(Location, Item), FsError> {
        let resolved = self.resolve(base, path, follow || path.ends_with('/'), Capability::Read)?;
        // Where the guest may make a folder, it has to be able to ask whether there is one.
        let could_make_it = || self.access.writing(&resolved.at).below;
        let visible = match resolved.kind() {
            // Even a guest with no grants has its working directory there.
            _ if resolved.at.path.is_root() => true,
            Some(kind) => self.access.reading(&resolved.at).covers(kind),
            None => self.access.reading(&resolved.at).here || could_make_it(),
        };
        if !visible {
            return Err(self.deny(Capability::Read, &resolved.at));
        }
        resolved.existing()
    }

    /// Checks that the guest may make or remove a thing of this kind here.
    pub(super) fn check_write(&mut self, at: &Location, kind: Kind) -> Result<(), FsError> {
        match self.access.writing(at).covers(kind) {
            true => Ok(()),
            false => Err(self.deny(Capability::Write, at)),
        }
    }

    pub(super) fn deny(&mut self, capability: Capability, at: &Location) -> FsError {
        self.access.denial(capability, at).add_to(&mut self.denied);
        FsError::Denied
    }

    /// No grant could allow this, so the path is reported as the guest gave it.
    fn deny_escape(&mut self, capability: Capability, base: &Location, path: &str) -> FsError {
        let base = [base.mount.guest_path(), base.path.as_str()].join("/");
        let target = format!("{}/{path}", base.trim_end_matches('/'));
        Denial { capability, target, remedy: None }.add_to(&mut self.denied);
        FsError::Denied
    }
}
