//! How a skill is stored: a component in the CNCF's "Wasm OCI Artifact" layout, which other tools
//! share, and a folder as a zip under a type of our own.

use std::collections::BTreeMap;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use skillcell_core::Digest;
use wasmparser::{Parser, Payload};

use super::RegistryError;

pub(super) const LAYER_LIMIT: u64 = 256 << 20;

pub(super) const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
const WASM_CONFIG: &str = "application/vnd.wasm.config.v0+json";
const WASM_LAYER: &str = "application/wasm";
/// What tools wrote before there was a standard.
const OLD_WASM_LAYERS: [&str; 2] = [
    "application/vnd.wasm.content.layer.v1+wasm",
    "application/vnd.module.wasm.content.layer.v1+wasm",
];
const FOLDER_ARTIFACT: &str = "application/vnd.skillcell.skill.v1";
const FOLDER_LAYER: &str = "application/vnd.skillcell.skill.v1+zip";
const EMPTY_CONFIG: &str = "application/vnd.oci.empty.v1+json";

/// What a skill consists of.
#[derive(Debug, PartialEq, Eq)]
pub enum Content {
    /// A component, or a core module.
    Component(Vec<u8>),
    /// A zip of the files in its folder.
    Archive(Vec<u8>),
}

/// One of [`Content`]'s variants.
type Kind = fn(Vec<u8>) -> Content;

impl Content {
    pub(super) fn bytes(&self) -> &[u8] {
        let (Self::Component(bytes) | Self::Archive(bytes)) = self;
        bytes
    }

    pub(super) fn media_type(&self) -> &'static str {
        match self {
            Self::Component(_) => WASM_LAYER,
            Self::Archive(_) => FOLDER_LAYER,
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Manifest {
    schema_version: u8,
    #[serde(default)]
    media_type: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    artifact_type: Option<String>,
    pub config: Descriptor,
    pub layers: Vec<Descriptor>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub annotations: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Descriptor {
    media_type: String,
    pub digest: String,
    pub size: u64,
}

impl Manifest {
    /// The manifest for `content`, which `layer` describes, and the configuration that it names.
    pub(super) fn of(content: &Content, layer: Descriptor) -> Result<(Self, Vec<u8>), String> {
        let (artifact_type, config_type, config) = match content {
            Content::Component(wasm) => {
                (None, WASM_CONFIG, wasm_config(wasm, &layer).map_err(|why| why.to_string())?)
            }
            Content::Archive(_) => (Some(FOLDER_ARTIFACT.into()), EMPTY_CONFIG, json!({})),
        };
        let config = config.to_string().into_bytes();
        let manifest = Self {
            schema_version: 2,
            media_type: MANIFEST.into(),
            artifact_type,
            config: Descriptor::of(config_type, &config),
            layers: vec![layer],
            annotations: BTreeMap::new(),
        };
        Ok((manifest, config))
    }

    pub(super) fn parse(bytes: &[u8]) -> Result<Self, String> {
        serde_json::from_slice(bytes)
            .map_err(|why| format!("it is not the manifest of a single artifact ({why})"))
    }

    /// The one layer that is a skill. Others, such as another host's policy, are passed over.
    pub(super) fn skill_layer(&self) -> Result<(&Descriptor, Kind), String> {
        let mut skills = self.layers.iter().filter_map(|layer| Some((layer, layer.kind()?)));
        match (skills.next(), skills.next()) {
            (Some(only), None) => Ok(only),
            (Some(_), Some(_)) => Err("it holds more than one component or folder".into()),
            (None, _) => Err(format!("it has no layer of type {WASM_LAYER} or {FOLDER_LAYER}")),
        }
    }
}

impl Descriptor {
    pub(super) fn of(media_type: &str, bytes: &[u8]) -> Self {
        Self { media_type: media_type.into(), digest: digest(bytes), size: bytes.len() as u64 }
    }

    pub(super) fn check_size(&self) -> Result<(), RegistryError> {
        if self.size > LAYER_LIMIT { Err(RegistryError::TooLarge(self.size)) } else { Ok(()) }
    }

    fn kind(&self) -> Option<Kind> {
        match self.media_type.as_str() {
            FOLDER_LAYER => Some(Content::Archive),
            wasm if wasm == WASM_LAYER || OLD_WASM_LAYERS.contains(&wasm) => {
                Some(Content::Component)
            }
            _ => None,
        }
    }
}

/// A digest as registries write it.
pub(super) fn digest(bytes: &[u8]) -> String {
    format!("sha256:{}", Digest::of(bytes))
}

fn wasm_config(wasm: &[u8], layer: &Descriptor) -> wasmparser::Result<Value> {
    let is_component = Parser::is_component(wasm);
    let mut config = json!({
        "created": humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
        "architecture": "wasm",
        "os": if is_component { "wasip2" } else { "wasip1" },
        "layerDigests": [layer.digest],
    });
    if is_component {
        config["component"] = world(wasm)?;
    }
    Ok(config)
}

/// The names that the outermost component imports and exports.
fn world(component: &[u8]) -> wasmparser::Result<Value> {
    let (mut imports, mut exports, mut depth) = (Vec::new(), Vec::new(), 0);
    for payload in Parser::new(0).parse_all(component) {
        match payload? {
            Payload::Version { .. } => depth += 1,
            Payload::End(_) => depth -= 1,
            Payload::ComponentImportSection(section) if depth == 1 => {
                for import in section {
                    imports.push(import?.name.name);
                }
            }
            Payload::ComponentExportSection(section) if depth == 1 => {
                for export in section {
                    exports.push(export?.name.name);
                }
            }
            _ => {}
        }
    }
    Ok(json!({ "exports": exports, "imports": imports }))
}
