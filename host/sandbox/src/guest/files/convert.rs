//! The transaction's types in WASI's terms.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, SystemTime};

use skillcell_core::{ErrorKind, Failure};
use skillcell_workspace::{self as workspace, Kind, Location, Metadata};
use wasmtime_wasi::p2::bindings::filesystem::types::ErrorCode;
use wasmtime_wasi::p2::bindings::sync::filesystem::types;
use wasmtime_wasi::p2::{FsError, FsResult, StreamError};

/// The code that a guest gets, or the failure that ends its call.
fn code(error: workspace::FsError) -> Result<ErrorCode, Failure> {
    use workspace::FsError::*;
    Ok(match error {
        NotFound => ErrorCode::NoEntry,
        Exists => ErrorCode::Exist,
        NotAFolder => ErrorCode::NotDirectory,
        IsAFolder => ErrorCode::IsDirectory,
        NotEmpty => ErrorCode::NotEmpty,
        Denied => ErrorCode::Access,
        NotPermitted => ErrorCode::NotPermitted,
        Invalid => ErrorCode::Invalid,
        NameTooLong => ErrorCode::NameTooLong,
        Loop => ErrorCode::Loop,
        BadHandle => ErrorCode::BadDescriptor,
        Io(error) => error.into(),
        OverQuota(what) => {
            return Err(Failure::new(ErrorKind::TooLarge, format!("the skill {what}")));
        }
        Overtaken(_) => return Err(Failure::new(ErrorKind::Conflict, error.to_string())),
        Staging(_) => return Err(Failure::failed(error.to_string())),
    })
}

pub(super) fn error(error: workspace::FsError) -> FsError {
    code(error).map_or_else(FsError::trap, FsError::from)
}

pub(super) fn stream_error(error: workspace::FsError) -> StreamError {
    match code(error) {
        Ok(code) => StreamError::LastOperationFailed(code.into()),
        Err(failure) => StreamError::Trap(failure.into()),
    }
}

pub(super) fn kind(kind: Kind) -> types::DescriptorType {
    match kind {
        Kind::File => types::DescriptorType::RegularFile,
        Kind::Folder => types::DescriptorType::Directory,
        Kind::Link => types::DescriptorType::SymbolicLink,
        Kind::Other => types::DescriptorType::Unknown,
    }
}

pub(super) fn stat(metadata: Metadata) -> types::DescriptorStat {
    let since_1970 = metadata.modified.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    let (seconds, nanoseconds) = (since_1970.as_secs(), since_1970.subsec_nanos());
    let time = Some(types::Datetime { seconds, nanoseconds });
    types::DescriptorStat {
        type_: kind(metadata.kind),
        link_count: 1,
        size: metadata.size,
        data_access_timestamp: time,
        data_modification_timestamp: time,
        status_change_timestamp: time,
    }
}

/// The time that a guest asks for, unless it asks for no change.
pub(super) fn time(time: types::NewTimestamp) -> FsResult<Option<SystemTime>> {
    Ok(match time {
        types::NewTimestamp::NoChange => None,
        types::NewTimestamp::Now => Some(SystemTime::now()),
        types::NewTimestamp::Timestamp(types::Datetime { seconds, nanoseconds }) => {
            let seconds = u32::try_from(seconds).map_err(|_| ErrorCode::Overflow)?;
            let whole = Duration::from_secs(seconds.into());
            Some(SystemTime::UNIX_EPOCH + whole + Duration::from_nanos(nanoseconds.into()))
        }
    })
}

/// What a guest takes for an inode number. With no hard links, the real path identifies a file.
pub(super) fn identity(at: &Location) -> types::MetadataHashValue {
    let mut hasher = DefaultHasher::new();
    at.hash(&mut hasher);
    types::MetadataHashValue { lower: hasher.finish(), upper: 0 }
}
