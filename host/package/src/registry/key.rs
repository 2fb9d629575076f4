//! A publisher's secret key, in minisign's own file format.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use minisign::{KeyAlgorithm, KeyPair, PError, PublicKey, SecretKey, SecretKeyBox, SignatureBox};

/// Far more than a key and its comment take.
const FILE_LIMIT: u64 = 16 << 10;

/// A key that is ready to sign.
#[derive(Debug)]
pub struct SigningKey(KeyPair);

/// A key's file cannot be read, unlocked or made.
#[derive(Debug, thiserror::Error)]
#[error("cannot use {} as a minisign secret key: {why}", path.display())]
pub struct KeyError {
    path: PathBuf,
    why: String,
}

type Cause = Box<dyn std::error::Error>;

impl SigningKey {
    /// Reads a file that `minisign -G` made. It asks for a `password` only if the key has one.
    pub fn open(
        path: &Path,
        password: impl FnOnce() -> io::Result<String>,
    ) -> Result<Self, KeyError> {
        let open = || -> Result<Self, Cause> {
            let text = io::read_to_string(fs::File::open(path)?.take(FILE_LIMIT))?;
            let file = SecretKeyBox::from(text);
            let sk = match SecretKey::from_unencrypted_box(file.clone()) {
                Ok(open) => open,
                Err(_) if is_locked(&file) => file.into_secret_key(Some(password()?))?,
                Err(why) => return Err(why.into()),
            };
            Ok(Self(KeyPair { pk: PublicKey::from_secret_key(&sk)?, sk }))
        };
        open().map_err(|why| KeyError::new(path, why))
    }

    /// Makes a key with no password in a file that only its owner can read, unless the file exists.
    /// Says whether it did.
    pub fn create(path: &Path) -> Result<bool, KeyError> {
        let create = || -> Result<bool, Cause> {
            let folder = path.parent().unwrap_or(path);
            fs::create_dir_all(folder)?;
            let pair = KeyPair::generate_unencrypted_keypair(KeyAlgorithm::Ed25519)?;
            // A temporary file has mode 0600 from the start.
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(&pair.sk.to_box(Some("skillcell signing key"))?.to_bytes())?;
            file.as_file().sync_all()?;
            match file.persist_noclobber(path) {
                Err(lost) if lost.error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
                kept => Ok(kept.map(|_| true)?),
            }
        };
        if path.exists() { Ok(false) } else { create().map_err(|why| KeyError::new(path, why)) }
    }

    /// The public key, as `minisign -P` takes it.
    pub fn public(&self) -> String {
        self.0.pk.to_base64()
    }

    pub(super) fn sign(&self, bytes: &[u8], comment: &str) -> Result<SignatureBox, PError> {
        minisign::sign(Some(&self.0.pk), &self.0.sk, bytes, Some(comment), None)
    }
}

/// Whether `file` is a well-formed key that has a password.
fn is_locked(file: &SecretKeyBox) -> bool {
    let key = file.to_string().lines().nth(1).and_then(|line| STANDARD.decode(line.trim()).ok());
    key.and_then(|key| SecretKey::from_bytes(&key).ok()).is_some_and(|key| key.is_encrypted())
}

impl KeyError {
    fn new(path: &Path, why: impl fmt::Display) -> Self {
        Self { path: path.into(), why: why.to_string() }
    }
}
