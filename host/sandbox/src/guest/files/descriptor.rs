//! The methods of a WASI descriptor.

use std::sync::Arc;

use skillcell_workspace::{
    self as workspace, FileHandle, Location, OpenOptions, Opened, Transaction,
};
use wasmtime::component::Resource;
use wasmtime_wasi::p2::bindings::filesystem::types::ErrorCode;
use wasmtime_wasi::p2::bindings::sync::filesystem::types::{
    self, Advice, DescriptorFlags, DescriptorStat, DescriptorType, MetadataHashValue, NewTimestamp,
    OpenFlags, PathFlags,
};
use wasmtime_wasi::p2::{DynInputStream, DynOutputStream, FsResult};

use super::streams::Offsets;
use super::{convert, retype};
use crate::guest::Guest;

type Fd = Resource<types::Descriptor>;

pub(super) struct Descriptor {
    /// Where it was opened.
    at: Location,
    /// `None` for a folder.
    file: Option<Arc<FileHandle>>,
    offsets: Offsets,
}

impl Descriptor {
    pub(super) fn new(at: Location, file: Option<FileHandle>) -> Self {
        Self { at, file: file.map(Arc::new), offsets: Offsets::default() }
    }
}

impl Guest {
    fn descriptor(&self, fd: &Fd) -> FsResult<&Descriptor> {
        Ok(self.table.get(&retype(fd))?)
    }

    fn file(&self, fd: &Fd) -> FsResult<&Arc<FileHandle>> {
        self.descriptor(fd)?.file.as_ref().ok_or_else(|| ErrorCode::IsDirectory.into())
    }

    fn offsets(&mut self, fd: &Fd) -> FsResult<&mut Offsets> {
        Ok(&mut self.table.get_mut::<Descriptor>(&retype(fd))?.offsets)
    }

    fn folder(&self, fd: &Fd) -> FsResult<Location> {
        match self.descriptor(fd)? {
            Descriptor { at, file: None, .. } => Ok(at.clone()),
            Descriptor { .. } => Err(ErrorCode::NotDirectory.into()),
        }
    }

    /// Does something in the transaction, from the folder `fd`.
    fn within<T>(
        &mut self,
        fd: &Fd,
        operation: impl FnOnce(&mut Transaction, &Location) -> Result<T, workspace::FsError>,
    ) -> FsResult<T> {
        let folder = self.folder(fd)?;
        operation(&mut self.files()?.transaction, &folder).map_err(convert::error)
    }

    /// As `within`, for an operation that makes or changes something.
    fn writing<T>(
        &mut self,
        fd: &Fd,
        operation: impl FnOnce(&mut Transaction, &Location) -> Result<T, workspace::FsError>,
    ) -> FsResult<T> {
        let (done, folder) = (self.within(fd, operation)?, self.folder(fd)?);
        self.files()?.note_write(&folder);
        Ok(done)
    }

    fn writer(&mut self, fd: &Fd, offset: Option<u64>) -> FsResult<Resource<DynOutputStream>> {
        let file = self.file(fd)?.clone();
        if !file.is_writable() {
            return Err(ErrorCode::BadDescriptor.into());
        }
        let writer = self.offsets(fd)?.writer(file, offset);
        Ok(self.table.push::<DynOutputStream>(Box::new(writer))?)
    }
}

fn follows(flags: PathFlags) -> bool {
    flags.contains(PathFlags::SYMLINK_FOLLOW)
}

impl types::HostDescriptor for Guest {
    fn open_at(
        &mut self,
        fd: Fd,
        lookup: PathFlags,
        path: String,
        open: OpenFlags,
        mode: DescriptorFlags,
    ) -> FsResult<Fd> {
        let how = OpenOptions {
            read: mode.contains(DescriptorFlags::READ),
            write: mode.contains(DescriptorFlags::WRITE),
            create: open.contains(OpenFlags::CREATE),
            exclusive: open.contains(OpenFlags::EXCLUSIVE),
            truncate: open.contains(OpenFlags::TRUNCATE),
            folder: open.contains(OpenFlags::DIRECTORY),
            follow: follows(lookup),
        };
        let open = |files: &mut Transaction, base: &Location| files.open(base, &path, how);
        let Opened { at, file } = match how.write || how.create || how.truncate {
            true => self.writing(&fd, open)?,
            false => self.within(&fd, open)?,
        };
        Ok(retype(&self.table.push(Descriptor::new(at, file))?))
    }

    fn drop(&mut self, fd: Fd) -> wasmtime::Result<()> {
        self.table.delete::<Descriptor>(retype(&fd))?;
        Ok(())
    }

    fn read_via_stream(&mut self, fd: Fd, offset: u64) -> FsResult<Resource<DynInputStream>> {
        let file = self.file(&fd)?.clone();
        if !file.is_readable() {
            return Err(ErrorCode::BadDescriptor.into());
        }
        let reader = self.offsets(&fd)?.reader(file, offset);
        Ok(self.table.push::<DynInputStream>(Box::new(reader))?)
    }

    fn write_via_stream(&mut self, fd: Fd, offset: u64) -> FsResult<Resource<DynOutputStream>> {
        self.writer(&fd, Some(offset))
    }

    fn append_via_stream(&mut self, fd: Fd) -> FsResult<Resource<DynOutputStream>> {
        self.writer(&fd, None)
    }

    fn read(&mut self, fd: Fd, most: u64, offset: u64) -> FsResult<(Vec<u8>, bool)> {
        let bytes = self.file(&fd)?.read_at(offset, most).map_err(convert::error)?;
        let at_end = bytes.is_empty() && most > 0;
        Ok((bytes, at_end))
    }

    fn write(&mut self, fd: Fd, bytes: Vec<u8>, offset: u64) -> FsResult<u64> {
        self.file(&fd)?.write_at(Some(offset), &bytes).map_err(convert::error)?;
        Ok(bytes.len() as u64)
    }

    fn set_size(&mut self, fd: Fd, size: u64) -> FsResult<()> {
        self.file(&fd)?.set_len(size).map_err(convert::error)
    }

    /// Only a file's time of modification is kept.
    fn set_times(&mut self, fd: Fd, _: NewTimestamp, modified: NewTimestamp) -> FsResult<()> {
        let (Descriptor { at, file: Some(file), .. }, Some(time)) =
            (self.descriptor(&fd)?, convert::time(modified)?)
        else {
            return Ok(());
        };
        if file.is_writable() {
            return file.set_modified(time).map_err(convert::error);
        }
        let (root, path) = (at.mount.clone().root(), at.path.clone());
        self.files()?
            .transaction
            .set_modified(&root, path.as_str(), false, time)
            .map_err(convert::error)
    }

    fn set_times_at(
        &mut self,
        fd: Fd,
        lookup: PathFlags,
        path: String,
        _: NewTimestamp,
        modified: NewTimestamp,
    ) -> FsResult<()> {
        let Some(time) = convert::time(modified)? else { return Ok(()) };
        self.within(&fd, |files, base| files.set_modified(base, &path, follows(lookup), time))
    }

    fn get_flags(&mut self, fd: Fd) -> FsResult<DescriptorFlags> {
        let only_if = |set, flag| if set { flag } else { DescriptorFlags::empty() };
        Ok(match &self.descriptor(&fd)?.file {
            Some(file) => {
                only_if(file.is_readable(), DescriptorFlags::READ)
                    | only_if(file.is_writable(), DescriptorFlags::WRITE)
            }
            None => DescriptorFlags::READ | DescriptorFlags::MUTATE_DIRECTORY,
        })
    }

    fn get_type(&mut self, fd: Fd) -> FsResult<DescriptorType> {
        let is_file = self.descriptor(&fd)?.file.is_some();
        Ok(if is_file { DescriptorType::RegularFile } else { DescriptorType::Directory })
    }

    fn stat(&mut self, fd: Fd) -> FsResult<DescriptorStat> {
        match &self.descriptor(&fd)?.file {
            Some(file) => Ok(convert::stat(file.metadata())),
            None => self.stat_at(fd, PathFlags::empty(), ".".into()),
        }
    }

    fn stat_at(&mut self, fd: Fd, lookup: PathFlags, path: String) -> FsResult<DescriptorStat> {
        let (_, found) =
            self.within(&fd, |files, base| files.stat(base, &path, follows(lookup)))?;
        Ok(convert::stat(found))
    }

    fn metadata_hash(&mut self, fd: Fd) -> FsResult<MetadataHashValue> {
        Ok(convert::identity(&self.descriptor(&fd)?.at))
    }

    fn metadata_hash_at(
        &mut self,
        fd: Fd,
        lookup: PathFlags,
        path: String,
    ) -> FsResult<MetadataHashValue> {
        // C libraries ask this of every entry that they list, which must not count as reading it.
        let at = self.within(&fd, |files, base| match base.join(&path) {
            Ok(entry) if !follows(lookup) => Ok(entry),
            _ => files.stat(base, &path, follows(lookup)).map(|(at, _)| at),
        })?;
        Ok(convert::identity(&at))
    }

    fn is_same_object(&mut self, a: Fd, b: Fd) -> wasmtime::Result<bool> {
        Ok(self.descriptor(&a)?.at == self.descriptor(&b)?.at)
    }

    fn read_directory(&mut self, fd: Fd) -> FsResult<Resource<types::DirectoryEntryStream>> {
        let entries = self.within(&fd, Transaction::list)?;
        self.open_listing(entries)
    }

    fn readlink_at(&mut self, fd: Fd, path: String) -> FsResult<String> {
        self.within(&fd, |files, base| files.read_link(base, &path))
    }

    fn create_directory_at(&mut self, fd: Fd, path: String) -> FsResult<()> {
        self.writing(&fd, |files, base| files.create_folder(base, &path))
    }

    fn remove_directory_at(&mut self, fd: Fd, path: String) -> FsResult<()> {
        self.within(&fd, |files, base| files.remove_folder(base, &path))
    }

    fn unlink_file_at(&mut self, fd: Fd, path: String) -> FsResult<()> {
        self.within(&fd, |files, base| files.remove_file(base, &path))
    }

    fn rename_at(&mut self, fd: Fd, from: String, to_fd: Fd, to: String) -> FsResult<()> {
        let from_base = self.folder(&fd)?;
        self.writing(&to_fd, |files, base| files.rename((&from_base, &from), (base, &to)))
    }

    fn link_at(&mut self, _: Fd, _: PathFlags, _: String, _: Fd, _: String) -> FsResult<()> {
        Err(ErrorCode::NotPermitted.into())
    }

    fn symlink_at(&mut self, _: Fd, _: String, _: String) -> FsResult<()> {
        Err(ErrorCode::NotPermitted.into())
    }

    /// The commit syncs everything, and until then there is nothing to make durable.
    fn sync(&mut self, _: Fd) -> FsResult<()> {
        Ok(())
    }

    fn sync_data(&mut self, _: Fd) -> FsResult<()> {
        Ok(())
    }

    fn advise(&mut self, _: Fd, _: u64, _: u64, _: Advice) -> FsResult<()> {
        Ok(())
    }
}
