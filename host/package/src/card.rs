//! `SKILL.md`, of the Agent Skills standard, read as leniently as people write it.

use serde_json::{Map, Value};

/// The standard's limit, in characters.
const MAX_DESCRIPTION: usize = 1024;
/// Front matter is a few lines. More is not given to the YAML parser.
const MAX_FRONT_MATTER_BYTES: usize = 64 << 10;

/// What a `SKILL.md` says.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Card {
    /// The name that it gives, or nothing. A skill goes by its folder's name all the same.
    pub name: String,
    /// What it is for and when to use it, in at most 1,024 characters.
    pub description: String,
    /// The whole front matter.
    pub fields: Map<String, Value>,
    /// The instructions.
    pub body: String,
    /// What had to be guessed.
    pub warnings: Vec<String>,
}

impl Card {
    /// The file's name in the standard.
    pub const FILE_NAME: &str = "SKILL.md";

    /// Any text is a card: what is missing or malformed becomes a warning.
    pub fn parse(text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        let (front, body) = split(&text).unwrap_or(("", &text));
        let mut warnings = Vec::new();
        let fields = match (front.len() <= MAX_FRONT_MATTER_BYTES).then(|| yaml(front)).flatten() {
            _ if front.trim().is_empty() => Map::new(),
            // With no space after its colon, a key runs on into the text.
            Some(Value::Object(fields)) if !fields.keys().any(|key| key.contains(':')) => fields,
            _ => {
                warnings.push("its front matter is not valid YAML, and was read key by key".into());
                key_by_key(front)
            }
        };
        let mut description = words(fields.get("description"));
        if description.is_empty() {
            warnings.push("it has no `description`, so its first paragraph stands in".into());
            description = first_paragraph(body);
        }
        if let Some((cut, _)) = description.char_indices().nth(MAX_DESCRIPTION) {
            warnings.push(format!("its `description` was cut to {MAX_DESCRIPTION} characters"));
            description.truncate(cut);
        }
        let (name, body) = (words(fields.get("name")), body.trim_matches('\n').into());
        Self { name, description, fields, body, warnings }
    }

    /// Its version, from wherever people put it, or nothing.
    pub fn version(&self) -> String {
        let in_metadata = self.fields.get("metadata").and_then(|all| all.get("version"));
        words(in_metadata.or(self.fields.get("version")))
    }
}

/// Aliases are refused, since a few lines of them can come to gigabytes.
fn yaml(text: &str) -> Option<Value> {
    let options = serde_saphyr::options! { budget: serde_saphyr::budget! { max_aliases: 0 } };
    serde_saphyr::from_str_with_options(text, options).ok()
}

/// The front matter and the rest.
fn split(text: &str) -> Option<(&str, &str)> {
    let is_fence = |line: &str| line.trim_end() == "---";
    let (_, rest) = text.trim_start().split_once('\n').filter(|(first, _)| is_fence(first))?;
    let lines = rest.split_inclusive('\n').take_while(|line| !is_fence(line));
    let (front, fenced) = rest.split_at(lines.map(str::len).sum());
    (!fenced.is_empty()).then(|| (front, fenced.split_once('\n').map_or("", |(_, body)| body)))
}

/// Takes each key at the margin by itself: as YAML if it is that, and otherwise as plain text. The
/// usual fault is a colon in an unquoted description.
fn key_by_key(front: &str) -> Map<String, Value> {
    let mut entries: Vec<(&str, String)> = Vec::new();
    for line in front[..front.floor_char_boundary(MAX_FRONT_MATTER_BYTES)].lines() {
        let is_key = |key: &str| {
            key.starts_with(char::is_alphabetic)
                && key.chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
        };
        match (line.split_once(':').filter(|(key, _)| is_key(key)), entries.last_mut()) {
            (Some((key, value)), _) => entries.push((key, value.into())),
            (None, Some((_, value))) => value.extend(["\n", line]),
            (None, None) => {}
        }
    }
    let parse = |(key, text): (&str, String)| {
        let value = match yaml(&format!("key:{text}\n")) {
            Some(Value::Object(mut one)) if one.contains_key("key") => one["key"].take(),
            _ => one_line(text.trim().trim_matches(['"', '\''])).into(),
        };
        (key.to_owned(), value)
    };
    entries.into_iter().map(parse).collect()
}

/// A field that should be text, whatever YAML made of it.
fn words(field: Option<&Value>) -> String {
    match field {
        None | Some(Value::Null) => String::new(),
        Some(Value::String(text)) => one_line(text),
        Some(Value::Array(items)) => {
            items.iter().map(Some).map(words).collect::<Vec<_>>().join(", ")
        }
        Some(Value::Object(fields)) => {
            let pair = |(key, value)| format!("{key}: {}", words(Some(value)));
            fields.iter().map(pair).collect::<Vec<_>>().join(" ")
        }
        Some(other) => other.to_string(),
    }
}

fn first_paragraph(body: &str) -> String {
    let lines = body.lines().skip_while(|line| line.trim().is_empty() || line.starts_with('#'));
    one_line(&lines.take_while(|line| !line.trim().is_empty()).collect::<Vec<_>>().join(" "))
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const CLEAN: &str =
        "---\nname: tides\ndescription: Reads tide tables.\n---\n\n# Tides\n\n---\nGo on.\n";

    #[test]
    fn the_ways_of_saving_a_file_make_no_difference() {
        let clean = Card::parse(CLEAN);
        assert_eq!([&clean.name, &clean.description], ["tides", "Reads tide tables."]);
        assert_eq!((clean.body.as_str(), clean.warnings.len()), ("# Tides\n\n---\nGo on.", 0));
        for saved in [
            format!("\u{feff}{CLEAN}"),
            format!("\n\n{CLEAN}"),
            CLEAN.replace('\n', "\r\n"),
            CLEAN.replace('\n', "\r"),
            CLEAN.replacen("---", "--- ", 2),
            CLEAN.trim_end().into(),
        ] {
            assert_eq!(Card::parse(&saved), clean, "{saved:?}");
        }
    }

    #[test]
    fn a_description_is_found_however_it_is_written() {
        for written in [
            "description: Use when: it's late",
            "description: \"Use when: it's late\"",
            "description: 'Use when: it's late'",
            "description: >\n  Use when:\n  it's late",
            "description:\n  Use when: it's late",
            "description:Use when: it's late",
            "description: Use when:\n  it's late\nname: a\nname: b",
        ] {
            let card = Card::parse(&format!("---\n{written}\nmetadata:\n  version: 2\n---\nBody"));
            assert_eq!(card.description, "Use when: it's late", "{written}");
            assert_eq!(card.fields["metadata"], json!({ "version": 2 }), "{written}");
            assert_eq!(card.version(), "2");
        }
    }

    #[test]
    fn with_no_description_the_first_paragraph_stands_in() {
        for front in ["", "---\n---\n", "---\nname: a\ndescription:\n---\n"] {
            let card = Card::parse(&format!("{front}# Title\n\nOne\ntwo.\n\nThree."));
            assert_eq!((card.description.as_str(), card.warnings.len()), ("One two.", 1));
        }
    }

    #[test]
    fn aliases_are_not_expanded() {
        let card =
            Card::parse("---\nbomb: [&a [x, x], &b [*a, *a], [*b, *b]]\ndescription: Fine\n---\n");
        assert!(card.fields["bomb"].is_string());
        assert_eq!(card.description, "Fine");
    }
}
