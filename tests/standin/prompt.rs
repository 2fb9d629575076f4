//! A request in no API's format, and the checks that all three make.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

pub(super) type Checked<T = ()> = Result<T, String>;

/// A block of a request. Two are equal if a model would be shown the same.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Part {
    Tool {
        name: String,
        definition: String,
    },
    System(String),
    User(String),
    /// In Base64.
    Image(String),
    Assistant(String),
    /// Reasoning with its signature.
    Thought(String),
    Call {
        id: String,
        name: String,
        arguments: String,
    },
    Result {
        id: String,
        text: String,
        images: Vec<String>,
    },
}

impl Part {
    pub(crate) fn tokens(&self) -> u64 {
        const IMAGE: usize = 1000;
        let bytes = match self {
            Self::Tool { name, definition: rest } | Self::Call { name, arguments: rest, .. } => {
                name.len() + rest.len()
            }
            Self::System(text) | Self::User(text) | Self::Assistant(text) | Self::Thought(text) => {
                text.len()
            }
            Self::Image(_) => 4 * IMAGE,
            Self::Result { text, images, .. } => text.len() + 4 * IMAGE * images.len(),
        };
        4 + bytes as u64 / 4
    }
}

/// The parts, in the order in which they are cached.
#[derive(Default)]
pub(super) struct Prompt {
    pub parts: Vec<Part>,
    /// The parts that end in a cache breakpoint.
    pub marks: Vec<usize>,
}

impl Prompt {
    pub(super) fn push(&mut self, part: Part, is_marked: bool) {
        self.marks.extend(is_marked.then_some(self.parts.len()));
        self.parts.push(part);
    }

    pub(super) fn push_tool(&mut self, tool: &Value, schema: &str, is_marked: bool) -> Checked {
        let (name, schema) = (name(tool, "name")?, &tool[schema]);
        require(schema["type"] == "object", "a tool's schema must be of type 'object'")?;
        let is_taken = |part: &Part| matches!(part, Part::Tool { name: own, .. } if *own == name);
        require(!self.parts.iter().any(is_taken), "tool names must be unique")?;
        let definition = format!("{}{schema}", tool["description"]);
        self.push(Part::Tool { name, definition }, is_marked);
        Ok(())
    }

    /// For each part, a hash of it and all before it.
    pub(super) fn prefixes(&self) -> Vec<u64> {
        let mut hasher = DefaultHasher::new();
        let extend = |part: &Part| {
            part.hash(&mut hasher);
            hasher.finish()
        };
        self.parts.iter().map(extend).collect()
    }

    /// Every call has one result, before the user says more or the model replies again.
    pub(super) fn check_pairs(&self) -> Checked {
        const UNANSWERED: &str = "a call was found without its result immediately after";
        let (mut ids, mut open, mut is_answering) = (HashSet::new(), HashSet::new(), false);
        for part in &self.parts {
            match part {
                Part::Result { id, .. } => require(open.remove(id), "a result has no call")?,
                Part::Call { .. } | Part::Assistant(_) | Part::Thought(_) if !is_answering => {}
                _ => require(open.is_empty(), UNANSWERED)?,
            }
            if let Part::Call { id, .. } = part {
                require(!id.is_empty() && ids.insert(id), "call ids must be non-empty and unique")?;
                open.insert(id);
            }
            is_answering = matches!(part, Part::Result { .. });
        }
        require(open.is_empty(), UNANSWERED)
    }
}

pub(super) fn require(holds: bool, problem: &str) -> Checked {
    holds.then_some(()).ok_or_else(|| problem.into())
}

/// Checks that `value` has all the `required` fields, and no others but `optional` ones.
pub(super) fn fields(value: &Value, required: &str, optional: &str) -> Checked {
    let object = value.as_object().ok_or_else(|| format!("expected an object: {value}"))?;
    if let Some(missing) = required.split_whitespace().find(|key| !object.contains_key(*key)) {
        return Err(format!("{missing}: Field required"));
    }
    let known = || required.split_whitespace().chain(optional.split_whitespace());
    let unknown = object.keys().find(|key| known().all(|known| known != *key));
    unknown.map_or(Ok(()), |key| Err(format!("{key}: Extra inputs are not permitted")))
}

pub(super) fn string(value: &Value, key: &str) -> Checked<String> {
    value[key].as_str().map(Into::into).ok_or_else(|| format!("{key}: expected a string"))
}

pub(super) fn name(value: &Value, key: &str) -> Checked<String> {
    let name = string(value, key)?;
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    let problem = format!("{key}: String should match pattern '^[a-zA-Z0-9_-]{{1,64}}$'");
    require(is_plain && (1..=64).contains(&name.len()), &problem).map(|()| name)
}

/// The list under `key`, which is empty if the field is absent.
pub(super) fn list<'a>(value: &'a Value, key: &str) -> Checked<&'a [Value]> {
    value.get(key).map_or(Ok(&[]), |list| {
        list.as_array().map(Vec::as_slice).ok_or_else(|| format!("{key}: expected a list"))
    })
}

/// Gives `data` if it starts as the Base64 of such an image does.
pub(super) fn image(media_type: &str, data: &str) -> Checked<String> {
    let start = match media_type {
        "image/png" => "iVBOR",
        "image/jpeg" => "/9j/",
        "image/gif" => "R0lG",
        "image/webp" => "UklG",
        _ => return Err(format!("unsupported media type {media_type}")),
    };
    require(data.starts_with(start), "the image does not match its media type")?;
    Ok(data.into())
}

pub(super) fn image_at(url: &str) -> Checked<String> {
    let parts = url.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,"));
    parts.map_or(Err("expected a Base64 data URL".into()), |(kind, data)| image(kind, data))
}
