//! Where a skill's bytes are, and their digest.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use serde::{Deserialize, Serialize};
use skillcell_core::{Digest, Stamp};
use tokio::sync::Semaphore;

use crate::LoadError;
use crate::cache::{Cache, Note};

/// A skill's WebAssembly.
#[derive(Clone)]
pub enum Binary {
    /// It is part of this program.
    Embedded(&'static [u8]),
    /// It is in this file.
    File(PathBuf),
}

/// What a file held when it was last read.
#[derive(Serialize, Deserialize)]
struct Seen(Stamp, Digest);

impl Note for Seen {
    const EXTENSION: &str = "seen";
}

impl Binary {
    /// A file is read only if it has changed since any process last asked, and only if it has at
    /// most `limit` bytes. Grants can rest on the answer: whatever the file holds by then, the code
    /// that runs under a digest is always that digest's.
    pub(crate) async fn digest(&self, cache: &Cache, limit: u64) -> Result<Digest, LoadError> {
        let path = match self {
            Self::Embedded(bytes) => return Ok(Digest::of(bytes)),
            Self::File(path) => path,
        };
        let (key, stamp) = (Digest::of(path.as_os_str().as_encoded_bytes()), Stamp::of(path)?);
        if stamp.size() > limit {
            let message = format!("it is over {}; raise `size` under [compile]", ByteSize(limit));
            return Err(LoadError::Compile(message));
        } else if let Some(Seen(_, digest)) = cache.note(key).filter(|seen: &Seen| seen.0 == stamp)
        {
            return Ok(digest);
        }
        stamp.settle().await;
        let digest = with_file(path, limit, Digest::of_reader).await?;
        if Stamp::of(path)? == stamp {
            cache.keep_note(key, &Seen(stamp, digest));
        }
        Ok(digest)
    }

    /// Its bytes, if they still have this `digest`.
    pub(crate) async fn read(&self, digest: Digest, limit: u64) -> io::Result<Cow<'static, [u8]>> {
        let read = move |mut file: io::Take<File>| {
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes)?;
            match Digest::of(&bytes) == digest {
                true => Ok(bytes.into()),
                false => Err(io::Error::other(
                    "its file has changed, and the earlier code is not in the cache",
                )),
            }
        };
        match self {
            Self::Embedded(bytes) => Ok(Cow::Borrowed(bytes)),
            Self::File(path) => with_file(path, limit, read).await,
        }
    }
}

/// Reads on another thread, so that a large file holds up no call.
async fn with_file<T: Send + 'static>(
    path: &Path,
    limit: u64,
    read: impl FnOnce(io::Take<File>) -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    static READERS: Semaphore = Semaphore::const_new(4);
    let (_reader, path) = (READERS.acquire().await, path.to_owned());
    tokio::task::spawn_blocking(move || read(File::open(path)?.take(limit))).await?
}
