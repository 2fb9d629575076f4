//! Where in which registry a skill is.

use std::fmt;
use std::str::FromStr;

use skillcell_core::is_loopback;
use url::Url;

use super::RegistryError;
use crate::source::may_lead;

/// `REGISTRY/REPOSITORY`, with a `:TAG` (by default `latest`) or an `@DIGEST`.
#[derive(Clone, Debug)]
pub struct Reference {
    parts: oci_spec::distribution::Reference,
    /// The repository's address in the registry's API.
    api: Url,
}

impl Reference {
    /// The name of a skill that comes from here: the last part of the repository's. The publisher
    /// has no other say in it, and so cannot make it pass for another skill.
    pub fn skill_name(&self) -> String {
        let last = self.parts.repository().rsplit('/').next().unwrap_or_default();
        last.replace('.', "-").replace("__", "_")
    }

    /// How the version with this `digest` in the same repository is written.
    pub(crate) fn with_digest(&self, digest: &str) -> String {
        format!("oci://{}/{}@{digest}", self.registry(), self.path())
    }

    pub(super) fn registry(&self) -> &str {
        self.parts.registry()
    }

    /// The repository's name within its registry.
    pub(super) fn path(&self) -> &str {
        self.parts.repository()
    }

    pub(super) fn digest(&self) -> Option<&str> {
        self.parts.digest()
    }

    pub(super) fn manifest_url(&self) -> Url {
        let version = self.digest().or(self.parts.tag()).unwrap_or("latest");
        self.url(["manifests", version])
    }

    pub(super) fn url<'a>(&self, segments: impl IntoIterator<Item = &'a str>) -> Url {
        let mut url = self.api.clone();
        url.path_segments_mut().expect("an HTTP address has a path").extend(segments);
        url
    }

    /// Whether `url` is the registry itself: its scheme, host and port.
    pub(super) fn is_served_at(&self, url: &Url) -> bool {
        url.origin() == self.api.origin()
    }

    pub(super) fn is_local(&self) -> bool {
        is_loopback(&self.api)
    }

    /// Whether this registry may send us on to `url`.
    pub(super) fn may_lead_to(&self, url: &Url) -> bool {
        may_lead(&self.api, url)
    }
}

impl FromStr for Reference {
    type Err = RegistryError;

    fn from_str(text: &str) -> Result<Self, RegistryError> {
        let bare = text.strip_prefix("oci://").unwrap_or(text);
        let wrong = |why: &dyn fmt::Display| RegistryError::Reference(why.to_string());
        if bare.rsplit_once('@').is_some_and(|(_, rest)| rest.contains('/')) {
            return Err(wrong(&"a login does not belong in it"));
        }
        // The parser would take a name with no host to mean Docker Hub.
        let is_host = |first: &str| first == "localhost" || first.contains(['.', ':']);
        if !bare.split_once('/').is_some_and(|(first, _)| is_host(first)) {
            return Err(wrong(&"it needs both a registry and a repository"));
        }
        let parts: oci_spec::distribution::Reference = bare.parse().map_err(|why| wrong(&why))?;
        if parts.digest().is_some_and(|digest| !digest.starts_with("sha256:")) {
            return Err(wrong(&"only sha256 digests can be checked"));
        }
        let (host, path) = (parts.resolve_registry(), parts.repository());
        let api = |scheme| Url::parse(&format!("{scheme}://{host}/v2/{path}"));
        let api =
            api("http").and_then(|url| if is_loopback(&url) { Ok(url) } else { api("https") });
        Ok(Self { api: api.map_err(|why| wrong(&why))?, parts })
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "oci://{}", self.parts)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(text: &str) -> Reference {
        text.parse().unwrap()
    }

    #[test]
    fn only_loopback_is_reached_without_tls() {
        for (text, url) in [
            ("oci://example.com/a/b", "https://example.com/v2/a/b/manifests/latest"),
            ("localhost.example.com/a:1", "https://localhost.example.com/v2/a/manifests/1"),
            ("localhost:5000/a:1", "http://localhost:5000/v2/a/manifests/1"),
            ("127.0.0.1:5000/a:1", "http://127.0.0.1:5000/v2/a/manifests/1"),
        ] {
            assert_eq!(at(text).manifest_url().as_str(), url);
        }
    }

    #[test]
    fn a_registry_leads_neither_to_plain_http_nor_from_afar_to_loopback() {
        let leads = |from, to: &str| at(from).may_lead_to(&to.parse().unwrap());
        assert!(leads("example.com/a", "https://blobs.example.net/"));
        assert!(leads("localhost:1/a", "http://127.0.0.1:2/"));
        assert!(!leads("example.com/a", "http://example.com/"));
        assert!(!leads("example.com/a", "http://127.0.0.1:2/"));
        assert!(!leads("localhost:1/a", "http://example.com/"));
    }

    #[test]
    fn a_reference_names_its_registry_and_no_login() {
        for text in ["pdf", "acme/pdf:1", "example.com", "example.com/Pdf", "example.com/a/../b"] {
            assert!(text.parse::<Reference>().is_err(), "{text}");
        }
        let refusal = "oci://me:hunter2@example.com/a".parse::<Reference>().unwrap_err();
        assert!(!refusal.to_string().contains("hunter2"), "{refusal}");
    }
}
