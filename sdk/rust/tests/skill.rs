//! A skill as its author writes it, called as a host calls it.

use std::{error::Error, fmt, io, path::Path};

use skillcell_sdk::{
    Content, Context, Failure, FailureKind, Outcome, Result, Status, data,
    serde_json::{Value, json},
    skill, tool,
};

#[data]
#[derive(Default)]
#[serde(rename_all = "lowercase")]
enum Tone {
    /// As written.
    #[default]
    Calm,
    /// In capitals.
    Loud,
}

/// How to decorate a greeting.
#[data]
struct Style {
    /// Goes at the end.
    suffix: Option<String>,
}

/// Greets someone,
/// at some length.
///
/// - kindly
/// - and often
#[tool(read_only, idempotent)]
fn greet(
    /// Whom to
    /// greet.
    #[default("world")]
    name: &str,
    #[default(1)]
    #[schemars(range(min = 1))]
    times: usize,
    /// How to say it.
    #[default]
    tone: Tone,
    #[flatten] style: Style,
) -> String {
    let greeting = format!("hi {name}{}", style.suffix.unwrap_or_default()).repeat(times);
    match tone {
        Tone::Calm => greeting,
        Tone::Loud => greeting.to_uppercase(),
    }
}

#[tool]
fn draw() -> Outcome<()> {
    Outcome::partial((), "no colour").next("greet").attach_bytes("image/png", *b"png")
}

#[tool]
fn halve(number: u32) -> Result<u32> {
    number.is_multiple_of(2).then_some(number / 2).ok_or(Failure::invalid_input("odd"))
}

#[data]
struct Margin {
    margin: Option<u8>,
}

#[tool]
fn total(numbers: &[i64], scale: f64, #[flatten] options: Margin) -> f64 {
    numbers.iter().sum::<i64>() as f64 * scale + f64::from(options.margin.unwrap_or(0))
}

mod nested {
    use super::*;

    #[tool(destructive)]
    pub fn r#move(r#type: String) -> Result<Outcome<String>> {
        Ok(Outcome::success(r#type).message("moved"))
    }
}

skill! { tools: [greet, draw, halve, nested::r#move, total], wants: { read: ["docs/**"] } }

fn data(tool: &str, input: Value) -> Value {
    SKILL.call(tool, input).unwrap().data
}

#[test]
fn a_tool_stays_a_plain_function() {
    assert_eq!(greet("Ada", 1, Tone::Loud, Style { suffix: None }), "HI ADA");
}

#[test]
fn missing_fields_take_their_defaults() {
    assert_eq!(data("greet", json!({})), "hi world");
    assert_eq!(data("greet", json!({ "name": "\"A\"", "times": 2 })), r#"hi "A"hi "A""#);
    assert_eq!(data("greet", json!({ "tone": "loud", "suffix": "!" })), "HI WORLD!");
}

#[test]
fn every_shape_of_reply_becomes_an_outcome() {
    assert_eq!(data("halve", json!({ "number": 4 })), 2);
    assert_eq!(SKILL.call("halve", json!({ "number": 3 })), Err(Failure::invalid_input("odd")));
    assert_eq!(
        SKILL.call("move", json!({ "type": "x" })),
        Ok(Outcome::success(json!("x")).message("moved"))
    );

    let drawing = SKILL.call("draw", json!({})).unwrap();
    assert_eq!((drawing.status, drawing.next), (Status::Partial, vec!["greet".into()]));
    assert_eq!(drawing.attachments[0].content, Content::Bytes(b"png".into()));
}

#[test]
fn wrong_input_names_the_field() {
    for (input, field) in [(json!({}), "`number`"), (json!({ "numbr": 2 }), "`numbr`")] {
        let failure = SKILL.call("halve", input).unwrap_err();
        assert_eq!(failure.kind, FailureKind::InvalidInput);
        assert!(failure.message.contains(field), "{failure}");
    }
}

#[test]
fn a_whole_number_may_be_written_as_a_float() {
    assert_eq!(data("halve", json!({ "number": 4.0 })), 2);
    assert_eq!(data("total", json!({ "numbers": [-1.0, 5], "scale": 0.5, "margin": 1.0 })), 3.0);
}

#[test]
fn a_value_that_does_not_fit_its_type_is_named() {
    let message = "`number`: invalid type: floating point `1.5`, expected u32";
    assert_eq!(SKILL.call("halve", json!({ "number": 1.5 })), Err(Failure::invalid_input(message)));

    for (input, field) in [
        (json!({ "scale": 1, "numbers": [1, 1e17] }), "`numbers`: "),
        (json!({ "numbers": [1.0], "scale": 1, "margin": 256 }), "`margin`: "),
    ] {
        let failure = SKILL.call("total", input).unwrap_err();
        assert!(failure.message.starts_with(field), "{failure}");
    }
}

#[test]
fn an_unknown_tool_lists_the_known_ones() {
    let message = "skillcell-sdk has no tool `wave`; it has greet, draw, halve, move, total";
    assert_eq!(SKILL.call("wave", json!({})), Err(Failure::not_found(message)));
}

#[test]
fn the_manifest_comes_from_the_package_and_the_signatures() {
    let manifest = SKILL.manifest();
    assert_eq!(manifest["version"], env!("CARGO_PKG_VERSION"));
    assert_eq!(manifest["wants"]["read"], json!(["docs/**"]));
    assert_eq!(
        manifest["tools"][0],
        json!({
            "name": "greet",
            "description": "Greets someone, at some length.\n\n- kindly\n- and often",
            "input_schema": {
                "type": "object",
                "additionalProperties": false,
                "properties": {
                    "name": { "type": "string", "description": "Whom to greet.", "default": "world" },
                    "times": { "type": "integer", "minimum": 1, "default": 1 },
                    "tone": {
                        "type": "string",
                        "enum": ["calm", "loud"],
                        "description": "How to say it.\n- \"calm\": As written.\n- \"loud\": In capitals.",
                        "default": "calm",
                    },
                    "suffix": { "type": ["string", "null"], "description": "Goes at the end." },
                },
            },
            "output_schema": { "type": "string" },
            "hints": { "read_only": true, "destructive": false, "idempotent": true },
        })
    );
    assert_eq!(manifest["tools"][1]["input_schema"]["properties"], json!({}));
    assert_eq!(manifest["tools"][3]["input_schema"]["required"], json!(["type"]));
}

#[test]
fn context_prefixes_the_message_and_keeps_the_kind() {
    let refused = Err::<(), _>(io::Error::new(io::ErrorKind::PermissionDenied, "no"));
    assert_eq!(
        refused.context(Path::new("a.txt")).context("copying"),
        Err(Failure::denied("copying: a.txt: no"))
    );
}

#[test]
fn a_message_leaves_out_the_error_number() {
    let failure = std::fs::read("absent").context("absent").unwrap_err();
    assert_eq!(failure, Failure::not_found("absent: No such file or directory"));
}

#[test]
fn an_io_error_among_the_causes_decides_the_kind() {
    #[derive(Debug)]
    struct Loading(io::Error);

    impl fmt::Display for Loading {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("cannot load")
        }
    }

    impl Error for Loading {
        fn source(&self) -> Option<&(dyn Error + 'static)> {
            Some(&self.0)
        }
    }

    let error = Loading(io::Error::new(io::ErrorKind::NotFound, "gone"));
    assert_eq!(Failure::from(error), Failure::not_found("cannot load: gone"));
    assert_eq!(Failure::from(fmt::Error).kind, FailureKind::Failed);
}
