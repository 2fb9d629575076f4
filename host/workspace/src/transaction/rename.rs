//! Moving and removing, which must not carry along anything that the guest could not touch itself.

use skillcell_core::Capability::Write;

use super::Transaction;
use super::view::Item;
use crate::{FsError, Kind, Location};

impl Transaction {
    /// Removes a file, or a link itself.
    pub fn remove_file(&mut self, base: &Location, path: &str) -> Result<(), FsError> {
        let resolved = self.resolve(base, path, false, Write)?;
        self.check_write(&resolved.at, Kind::File)?;
        let (at, item) = resolved.existing()?;
        match item.kind() {
            Kind::File | Kind::Link => self.view.set(&at, None),
            Kind::Folder => Err(FsError::IsAFolder),
            Kind::Other => Err(FsError::NotPermitted),
        }
    }

    /// Removes an empty folder.
    pub fn remove_folder(&mut self, base: &Location, path: &str) -> Result<(), FsError> {
        let resolved = self.resolve(base, path, false, Write)?;
        self.check_removal(&resolved.at, resolved.kind())?;
        let (at, item) = resolved.existing()?;
        if item.kind() != Kind::Folder {
            return Err(FsError::NotAFolder);
        }
        self.check_empty(&at)?;
        self.view.set(&at, None)
    }

    /// Moves a file or a folder, replacing a file or an empty folder that is in the way.
    pub fn rename(
        &mut self,
        (from_base, from): (&Location, &str),
        (to_base, to): (&Location, &str),
    ) -> Result<(), FsError> {
        let from = self.resolve(from_base, from, false, Write)?;
        let to = self.resolve(to_base, to, false, Write)?;
        self.check_removal(&from.at, from.kind())?;
        self.check_write(&to.at, to.kind().or(from.kind()).unwrap_or(Kind::File))?;

        let (item, replaced) = (from.found?, to.found?.map(|item| item.kind()));
        let (from, item) = (from.at, item.ok_or(FsError::NotFound)?);
        let is_folder = item.kind() == Kind::Folder;
        match replaced {
            _ if to.at == from => return Ok(()),
            _ if to.at.is_below(&from) => return Err(FsError::Invalid),
            _ if from.is_below(&to.at) => return Err(FsError::NotEmpty),
            _ if to.must_be_folder && !is_folder => return Err(FsError::NotAFolder),
            Some(Kind::Folder) if is_folder => self.check_empty(&to.at)?,
            Some(Kind::Folder) => return Err(FsError::IsAFolder),
            Some(Kind::Other) => return Err(FsError::NotPermitted),
            Some(Kind::File | Kind::Link) if is_folder => return Err(FsError::NotAFolder),
            Some(Kind::File | Kind::Link) | None => {}
        }
        for (from, to, item) in self.plan_move(from, to.at, item)? {
            self.view.set(&from, None)?;
            self.view.set(&to, Some(item))?;
        }
        Ok(())
    }

    /// Checks each thing that would move, at both ends, before anything does.
    fn plan_move(
        &mut self,
        from: Location,
        to: Location,
        item: Item,
    ) -> Result<Vec<(Location, Location, Item)>, FsError> {
        let mut pending = vec![(from, to, item)];
        let mut moves = Vec::new();
        while let Some((from, to, item)) = pending.pop() {
            self.check_removal(&from, Some(item.kind()))?;
            self.check_write(&to, item.kind())?;
            self.view.check_room_for(moves.len())?;
            if item.kind() == Kind::Folder {
                for name in self.view.list(&from)?.keys() {
                    let child = from.join(name)?;
                    let item = self.view.get(&child)?.ok_or(FsError::NotPermitted)?;
                    pending.push((child, to.join(name)?, item));
                }
            }
            let item = match item {
                Item::Stored(node) => match node.kind {
                    Kind::File => Item::File(self.view.contents(&from, node)),
                    Kind::Folder => Item::Folder { like: Some(node) },
                    // A link in a new place leads somewhere new, and skills create no links.
                    Kind::Link | Kind::Other => return Err(FsError::NotPermitted),
                },
                ours => ours,
            };
            moves.push((from, to, item));
        }
        Ok(moves)
    }

    /// Leading to something granted lets a guest make a folder, but not remove someone else's.
    fn check_removal(&mut self, at: &Location, kind: Option<Kind>) -> Result<(), FsError> {
        let own_folder = kind == Some(Kind::Folder) && self.view.stored(at)?.is_none();
        self.check_write(at, if own_folder { Kind::Folder } else { Kind::File })?;
        if at.path.is_root() { Err(FsError::NotPermitted) } else { Ok(()) }
    }

    fn check_empty(&mut self, folder: &Location) -> Result<(), FsError> {
        if folder.path.is_root() {
            return Err(FsError::NotPermitted);
        }
        let Some((name, kind)) = self.view.list(folder)?.pop_first() else { return Ok(()) };
        // A guest that has removed all that it can see is told why that was not enough.
        let child = folder.join(&name)?;
        match self.access.reading(&child).covers(kind) {
            true => Err(FsError::NotEmpty),
            false => Err(self.deny(Write, &child)),
        }
    }
}
