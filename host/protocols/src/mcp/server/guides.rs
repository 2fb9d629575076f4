//! `SKILL.md` skills as resources, with the manifests of MCP's skills extension.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::ErrorData;
use rmcp::model::{self, Resource, ResourceContents, SKILL_MD, SkillResource, SkillResources};
use serde_json::{Value, json};
use skillcell_core::{Digest, Guide};
use url::Url;

use super::Server;

/// A larger file is not served.
const MAX_FILE_BYTES: u64 = 16 << 20;

impl Server {
    /// Only the instructions are listed. They name the other files, which can then be read.
    pub(super) async fn resources(&self) -> Vec<Resource> {
        let resource = |guide: &Arc<dyn Guide>| {
            let description =
                guide.front_matter()["description"].as_str().unwrap_or_default().to_owned();
            let resource = Resource::new(uri(&**guide, SKILL_MD), guide.name().as_str());
            resource.with_description(description).with_mime_type("text/markdown")
        };
        self.offer.guides().await.iter().map(resource).collect()
    }

    pub(super) async fn read(&self, wanted: String) -> Result<ResourceContents, ErrorData> {
        self.with_guides(move |guides| {
            let found = guides
                .iter()
                .filter(|guide| wanted.starts_with(&uri(&***guide, "")))
                .find_map(|guide| {
                    let path = paths(&**guide).find(|path| uri(&**guide, path) == wanted)?;
                    Some((path, contents(&**guide, path)?))
                });
            let Some((path, bytes)) = found else {
                let message = format!("no skill has a file {wanted:.200}");
                return Err(ErrorData::resource_not_found(message, Some(json!({ "uri": wanted }))));
            };
            let media_type = if path.ends_with(".md") { "text/markdown" } else { "text/plain" };
            Ok(match String::from_utf8(bytes) {
                Ok(text) => ResourceContents::text(text, wanted).with_mime_type(media_type),
                Err(binary) => {
                    ResourceContents::blob(BASE64_STANDARD.encode(binary.as_bytes()), wanted)
                }
            })
        })
        .await
    }

    pub(super) async fn skills(&self) -> Result<Vec<model::Skill>, ErrorData> {
        self.with_guides(|guides| Ok(guides.iter().filter_map(|guide| entry(&**guide)).collect()))
            .await
    }

    pub(super) async fn skill(&self, wanted: String) -> Result<model::Skill, ErrorData> {
        self.with_guides(move |guides| {
            let guide = guides.iter().find(|guide| uri(&***guide, SKILL_MD) == wanted);
            let unknown =
                || ErrorData::invalid_params(format!("there is no skill {wanted:.200}"), None);
            guide.and_then(|guide| entry(&**guide)).ok_or_else(unknown)
        })
        .await
    }

    /// Reading files must not hold up calls.
    async fn with_guides<T: Send + 'static>(
        &self,
        work: impl FnOnce(&[Arc<dyn Guide>]) -> Result<T, ErrorData> + Send + 'static,
    ) -> Result<T, ErrorData> {
        let guides = self.offer.guides().await;
        let done = self.workers.spawn_blocking(move || work(&guides)).await;
        done.map_err(|error| ErrorData::internal_error(error.to_string(), None))?
    }
}

/// `None` if the extension cannot carry it, as with capitals in its name.
fn entry(guide: &dyn Guide) -> Option<model::Skill> {
    let file = |path| {
        let bytes = contents(guide, path)?;
        let digest = format!("sha256:{}", Digest::of(&bytes));
        Some(SkillResource::new(uri(guide, path), digest, bytes.len() as u64))
    };
    let front_matter = serde_json::from_value(guide.front_matter().into()).ok()?;
    let files = SkillResources::Files(paths(guide).filter_map(file).collect());
    Some(model::Skill::new(uri(guide, SKILL_MD), front_matter, files))
        .filter(|skill| skill.validate().is_ok())
}

fn paths(guide: &dyn Guide) -> impl Iterator<Item = &str> {
    [SKILL_MD].into_iter().chain(guide.files())
}

fn uri(guide: &dyn Guide, path: &str) -> String {
    let mut uri = Url::parse(&format!("skill://{}/", guide.name())).expect("a name can be a host");
    uri.path_segments_mut().expect("it has a host").pop_if_empty().extend(path.split('/'));
    uri.into()
}

/// Clients parse the front matter strictly and compare it with the listing, so it is written anew.
fn contents(guide: &dyn Guide, path: &str) -> Option<Vec<u8>> {
    if path != SKILL_MD {
        return guide.read(path, MAX_FILE_BYTES).ok();
    }
    let line = |(key, value): (String, Value)| {
        let is_plain =
            key.len() > 3 && key.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-');
        let key = if is_plain { key } else { Value::from(key).to_string() };
        format!("{key}: {value}\n")
    };
    let front_matter: String = guide.front_matter().into_iter().map(line).collect();
    Some(format!("---\n{front_matter}---\n\n{}\n", guide.body()).into())
}
