//! What the requests of all APIs are made from.
//!
//! How a message is written never depends on what follows it, cache points aside. That keeps each
//! request a prefix of the next.

use std::borrow::Cow;

use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

use super::link::Link;
use crate::Request;
use crate::history::{Image, Message};

/// Where a request asks to be cached, besides after its system prompt.
pub(super) struct CachePoints {
    /// Where the previous request ended. A provider looks back only some 20 blocks from a point,
    /// which one turn of many calls would pass.
    previous: Option<usize>,
    tail: Option<usize>,
}

impl CachePoints {
    /// A request without tools is a summary, which is never sent again and would only pay to write.
    pub(super) fn of(link: &Link, Request { tools, history, .. }: Request<'_>) -> Option<Self> {
        let reply = history.iter().rposition(|message| matches!(message, Message::Assistant(_)));
        (link.settings.cache_points == Some(true) && !tools.is_empty()).then(|| Self {
            previous: reply.and_then(|index| index.checked_sub(1)),
            tail: history.len().checked_sub(1),
        })
    }

    pub(super) fn follow(&self, message: usize) -> bool {
        [self.previous, self.tail].contains(&Some(message))
    }
}

/// A part of what a model is shown.
#[derive(Clone, Copy)]
pub(super) enum Piece<'a> {
    Text(&'a str),
    Image(&'a Image),
}

/// The text and the images that the model takes. Providers refuse an empty text, and no content.
pub(super) fn pieces<'a>(
    link: &Link,
    text: &'a str,
    images: &'a [Image],
) -> impl Iterator<Item = Piece<'a>> + use<'a> {
    let images = if link.profile.images { images } else { &[] };
    let text = match text.trim_start().is_empty() {
        true => images.is_empty().then_some("(empty)"),
        false => Some(text),
    };
    text.map(Piece::Text).into_iter().chain(images.iter().map(Piece::Image))
}

/// An image as a `data:` URL.
pub(super) struct DataUrl<'a>(pub(super) &'a Image);

impl Serialize for DataUrl<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Image { media_type, base64 } = self.0;
        serializer.collect_str(&format_args!("data:{media_type};base64,{base64}"))
    }
}

/// A tool's schema as providers take it: an object with properties, and no alternatives at its top.
/// One that is refused would fail every request. The tool still checks its input by the whole.
pub(super) fn parameters(schema: &Value) -> Cow<'_, Value> {
    const ALTERNATIVES: [&str; 3] = ["oneOf", "anyOf", "allOf"];
    let has_alternatives = ALTERNATIVES.iter().any(|word| schema.get(word).is_some());
    if schema["type"] == "object" && schema["properties"].is_object() && !has_alternatives {
        return Cow::Borrowed(schema);
    }
    let branches = ALTERNATIVES.iter().filter_map(|word| schema[word].as_array()).flatten();
    let mut properties = Map::new();
    for part in [schema].into_iter().chain(branches) {
        for (name, property) in part["properties"].as_object().into_iter().flatten() {
            properties.entry(name).or_insert_with(|| property.clone());
        }
    }
    let mut plain = schema.as_object().cloned().unwrap_or_default();
    plain.retain(|word, _| !ALTERNATIVES.contains(&word.as_str()));
    plain.extend([("type".into(), "object".into()), ("properties".into(), properties.into())]);
    Cow::Owned(plain.into())
}
