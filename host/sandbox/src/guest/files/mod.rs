//! `wasi:filesystem` over a transaction, so that grants and quotas hold for every language.
//!
//! This only translates: each decision is the transaction's. Operations run on the guest's own
//! thread, since they take microseconds and a hop to another thread would cost more than that.

mod convert;
mod descriptor;
mod root;
mod streams;

use std::any::Any;

use skillcell_core::{ErrorKind, Failure};
use skillcell_workspace::{Entry, Mount, Transaction};
use wasmtime::component::{HasSelf, Linker, Resource};
use wasmtime_wasi::p2::bindings::filesystem::preopens;
use wasmtime_wasi::p2::bindings::filesystem::types::ErrorCode;
use wasmtime_wasi::p2::bindings::sync::filesystem::types;
use wasmtime_wasi::p2::{FsError, FsResult};

use self::descriptor::Descriptor;
use self::root::Root;
use super::Guest;

/// Bounds the memory of the listings that a guest has open.
const MAX_OPEN_ENTRIES: usize = 1_000_000;

/// What a guest finds at each path.
pub(super) type Mounts = Vec<(&'static str, Mount)>;

/// The files of one call.
pub(crate) struct Files {
    pub transaction: Transaction,
    data: Mount,
    has_skill_folder: bool,
    /// `None` if nothing is mounted at `/`.
    root: Option<Box<Root>>,
    open_entries: usize,
}

impl Files {
    pub(crate) fn new(transaction: Transaction, data: Mount, has_skill_folder: bool) -> Self {
        Self { transaction, data, has_skill_folder, root: None, open_entries: 0 }
    }

    pub(super) fn mounts(&self) -> Mounts {
        let hidden =
            |mount: &Mount| self.root.as_ref().is_some_and(|root| root.hidden.contains(mount));
        // Go starts in the first of these.
        let mounts = [Mount::Workspace].into_iter().chain(self.private_mounts());
        let mounts = mounts.filter(|mount| !hidden(mount)).map(|mount| (mount.guest_path(), mount));
        mounts.chain(self.root.is_some().then_some(("/", Mount::Workspace))).collect()
    }

    fn private_mounts(&self) -> impl Iterator<Item = Mount> + use<> {
        let skill = self.has_skill_folder.then_some(Mount::Skill);
        [self.data.clone(), Mount::Tmp].into_iter().chain(skill)
    }
}

pub(super) fn add_to_linker(linker: &mut Linker<Guest>) -> wasmtime::Result<()> {
    types::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)?;
    preopens::add_to_linker::<_, HasSelf<_>>(linker, |guest| guest)
}

/// A handle as the stock bindings type it, from one to our own entry in the table, or the reverse.
/// The table checks the real type at each use.
fn retype<From: Any, To: Any>(handle: &Resource<From>) -> Resource<To> {
    Resource::new_own(handle.rep())
}

struct Listing {
    entries: std::vec::IntoIter<Entry>,
    len: usize,
}

impl Guest {
    fn files(&mut self) -> FsResult<&mut Files> {
        self.has_reached_out = true;
        self.setup.files.as_mut().ok_or_else(|| ErrorCode::BadDescriptor.into())
    }

    fn open_listing(
        &mut self,
        entries: Vec<Entry>,
    ) -> FsResult<Resource<types::DirectoryEntryStream>> {
        let (files, len) = (self.files()?, entries.len());
        files.open_entries += len;
        if files.open_entries > MAX_OPEN_ENTRIES {
            let message =
                format!("the skill held listings of over {MAX_OPEN_ENTRIES} files at once");
            return Err(FsError::trap(Failure::new(ErrorKind::TooLarge, message)));
        }
        Ok(retype(&self.table.push(Listing { entries: entries.into_iter(), len })?))
    }
}

impl preopens::Host for Guest {
    fn get_directories(&mut self) -> wasmtime::Result<Vec<(Resource<types::Descriptor>, String)>> {
        let mounts = self.setup.files.as_ref().map_or_else(|| self.promised.clone(), Files::mounts);
        let open = |(name, mount): (&str, Mount)| {
            Ok((retype(&self.table.push(Descriptor::new(mount.root(), None))?), name.to_owned()))
        };
        mounts.into_iter().map(open).collect()
    }
}

impl types::Host for Guest {
    fn convert_error_code(&mut self, error: FsError) -> wasmtime::Result<types::ErrorCode> {
        Ok(error.downcast()?.into())
    }

    fn filesystem_error_code(
        &mut self,
        error: Resource<wasmtime::Error>,
    ) -> wasmtime::Result<Option<types::ErrorCode>> {
        Ok(self.table.get(&error)?.downcast_ref::<ErrorCode>().map(|&code| code.into()))
    }
}

impl types::HostDirectoryEntryStream for Guest {
    fn read_directory_entry(
        &mut self,
        listing: Resource<types::DirectoryEntryStream>,
    ) -> FsResult<Option<types::DirectoryEntry>> {
        let next = self.table.get_mut::<Listing>(&retype(&listing))?.entries.next();
        Ok(next.map(|(name, kind)| types::DirectoryEntry { type_: convert::kind(kind), name }))
    }

    fn drop(&mut self, listing: Resource<types::DirectoryEntryStream>) -> wasmtime::Result<()> {
        let listing: Listing = self.table.delete(retype(&listing))?;
        self.files()?.open_entries -= listing.len;
        Ok(())
    }
}
