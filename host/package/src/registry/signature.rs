//! Minisign signatures of a skill's layer.
//!
//! They are annotations of the manifest, so they need no support from a registry, land in one step
//! with what they sign, and are invisible to tools that expect exactly one layer.

use std::collections::BTreeMap;
use std::io::Cursor;

use minisign::{PublicKey, SignatureBox};

use super::{Content, Reference, RegistryError, SigningKey};

const SIGNATURE: &str = "dev.skillcell.minisign.signature";
const KEY: &str = "dev.skillcell.minisign.key";

/// What a signature vouches for: these bytes, as this kind of skill, in this repository.
pub(super) struct Subject<'a> {
    pub reference: &'a Reference,
    pub content: &'a Content,
}

impl Subject<'_> {
    /// The annotations that sign it.
    pub(super) fn sign(&self, key: &SigningKey) -> Result<[(String, String); 2], RegistryError> {
        let signature = key.sign(self.content.bytes(), &self.comment())?;
        Ok([(SIGNATURE.into(), signature.into()), (KEY.into(), key.public())])
    }

    /// The key that signed it, if any did. That must be the `pinned` one, if there is one.
    pub(super) fn verify(
        &self,
        annotations: &BTreeMap<String, String>,
        pinned: Option<&str>,
    ) -> Result<Option<String>, RegistryError> {
        let signer = match (annotations.get(SIGNATURE), annotations.get(KEY)) {
            (None, None) => Ok(None),
            (Some(signature), Some(key)) => self.check(signature, key).map(Some),
            _ => Err("it has a key or a signature, but not both".into()),
        };
        match (signer, pinned) {
            (Err(why), _) => Err(RegistryError::BadSignature(why)),
            (Ok(now), Some(pinned)) if now.as_deref() != Some(pinned) => {
                Err(RegistryError::SignerChanged { pinned: pinned.into(), now })
            }
            (Ok(signer), _) => Ok(signer),
        }
    }

    fn check(&self, signature: &str, key: &str) -> Result<String, String> {
        let verify = || {
            let key = PublicKey::from_base64(key)?;
            let signature = SignatureBox::from_string(signature)?;
            let (quiet, output, allow_legacy) = (true, false, false);
            let bytes = Cursor::new(self.content.bytes());
            minisign::verify(&key, &signature, bytes, quiet, output, allow_legacy)?;
            signature.trusted_comment().map(|comment| (key, comment))
        };
        match verify().map_err(|why| why.to_string())? {
            (key, comment) if comment == self.comment() => Ok(key.to_base64()),
            (_, comment) => Err(format!("it was made for another skill ({comment})")),
        }
    }

    /// Minisign's trusted comment, which is signed too. It has no tag, so a version can gain tags.
    fn comment(&self) -> String {
        let (registry, path) = (self.reference.registry(), self.reference.path());
        format!("repository:{registry}/{path} type:{}", self.content.media_type())
    }
}
