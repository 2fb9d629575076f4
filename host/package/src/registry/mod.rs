//! Skills in OCI registries: [`push`] and [`pull`].
//!
//! `layout` says how a skill is stored, and `signature` how it is signed. To audit where a password
//! can go, read `credentials` and `client`.

mod client;
mod credentials;
mod error;
mod key;
mod layout;
mod pack;
mod reference;
mod signature;

pub use error::RegistryError;
pub use key::{KeyError, SigningKey};
pub use layout::Content;
pub use reference::Reference;

use client::Client;
use layout::{Descriptor, Manifest};
use signature::Subject;

/// A skill from a registry, whose digests and signature have been checked.
#[derive(Debug)]
pub struct Pulled {
    /// The name that its repository suggests.
    pub name: String,
    /// Its code or its files.
    pub content: Content,
    /// What a reference can name this very version by, as in `sha256:…`.
    pub manifest_digest: String,
    /// The minisign public key that signed it.
    pub signer: Option<String>,
}

/// Fetches the skill at `reference`. Given a `pinned_key`, it must be signed by that key.
pub async fn pull(reference: &str, pinned_key: Option<&str>) -> Result<Pulled, RegistryError> {
    let reference: Reference = reference.parse()?;
    let mut client = Client::new(&reference, "pull")?;

    let manifest = client.manifest().await?;
    let manifest_digest = layout::digest(&manifest);
    if reference.digest().is_some_and(|wanted| wanted != manifest_digest) {
        return Err(RegistryError::Altered);
    }
    let manifest = Manifest::parse(&manifest).map_err(RegistryError::NotASkill)?;
    let (layer, content) = manifest.skill_layer().map_err(RegistryError::NotASkill)?;
    layer.check_size()?;

    let bytes = client.blob(layer).await?.filter(|bytes| layout::digest(bytes) == layer.digest);
    let content = content(bytes.ok_or(RegistryError::Altered)?);
    let subject = Subject { reference: &reference, content: &content };
    let signer = subject.verify(&manifest.annotations, pinned_key)?;
    Ok(Pulled { name: reference.skill_name(), content, manifest_digest, signer })
}

/// Stores a skill under the tag of `reference`, and gives the digest of its manifest.
pub async fn push(
    reference: &Reference,
    content: Content,
    key: Option<&SigningKey>,
) -> Result<String, RegistryError> {
    if reference.digest().is_some() {
        let why = "a skill is published under a tag, not a digest".into();
        return Err(RegistryError::Reference(why));
    }
    let layer = Descriptor::of(content.media_type(), content.bytes());
    layer.check_size()?;
    let (mut manifest, config) = Manifest::of(&content, layer).map_err(RegistryError::NotASkill)?;
    if let Some(key) = key {
        manifest.annotations.extend(Subject { reference, content: &content }.sign(key)?);
    }

    let mut client = Client::new(reference, "pull,push")?;
    let (Content::Component(bytes) | Content::Archive(bytes)) = content;
    client.put_blob(&manifest.layers[0], bytes).await?;
    client.put_blob(&manifest.config, config).await?;
    let manifest = serde_json::to_vec(&manifest).expect("a manifest is plain data");
    let digest = layout::digest(&manifest);
    client.put_manifest(manifest).await?;
    Ok(digest)
}
