//! The tools that the MCP conformance suite calls, and some that are hard to serve. It does without
//! the SDK, which would not let it have these schemas.

use std::time::Duration;
use std::{fs, thread};

use serde_json::{Value, json};

use crate::exports::skillcell::skill::tools::{
    Attachment, Content, Failure, FailureKind, Guest, Outcome, Status,
};
use crate::skillcell::skill::host;

wit_bindgen::generate!({ world: "skill", path: "../../../wit" });

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n";
const WAV: &[u8] = b"RIFF\x04\0\0\0WAVE";
/// With the skill's name before it, this passes 64 characters.
const LONG_NAME: &str = "a_tool_whose_name_goes_on_for_longer_than_any_provider_allows";

struct Conformance;
export!(Conformance);

impl Guest for Conformance {
    fn describe() -> String {
        let tool = |name, input: Value| json!({ "name": name, "description": "A fixture.", "input_schema": input });
        let plain = [
            "test_simple_text",
            "test_image_content",
            "test_audio_content",
            "test_embedded_resource",
            "test_multiple_content_types",
            "test_error_handling",
            "test_tool_with_progress",
            "test_logging_tool",
            "test_streaming_elicitation",
            "test_reconnection",
            "test_trigger_tool_change",
            "linger",
            LONG_NAME,
        ];
        let mut tools = Vec::from(plain.map(|name| tool(name, json!({}))));
        let region = json!({ "type": "string", "x-mcp-header": "Region" });
        tools.push(tool("test_custom_headers", json!({ "properties": { "region": region } })));
        tools.push(tool("json_schema_2020_12_tool", contact()));

        // Each returns its `value`, whatever it promises.
        let count = json!({ "type": "integer" });
        let counts =
            json!({ "type": "array", "items": { "$ref": "#/$defs/n" }, "$defs": { "n": count } });
        let nonsense =
            json!({ "type": "text", "$ref": "#/nowhere", "pattern": "(", "required": 1 });
        for (name, output) in [("counts", counts), ("nonsense", nonsense)] {
            tools.push(tool(name, json!({ "properties": { "value": true } })));
            tools.last_mut().unwrap()["output_schema"] = output;
        }
        tools.push(tool("takes_a_string", json!({ "type": "string" })));
        json!({ "tools": tools }).to_string()
    }

    fn call(tool: String, input: String) -> Result<Outcome, Failure> {
        let failed = |message: String| Failure { kind: FailureKind::Failed, message };
        let attach = |media_type: &str, bytes: &[u8]| Attachment {
            media_type: media_type.into(),
            content: Content::Bytes(bytes.into()),
        };
        let (mut data, mut attachments) = (json!("This is a simple text response."), Vec::new());
        match tool.as_str() {
            "test_image_content" => attachments.push(attach("image/png", PNG)),
            "test_audio_content" => attachments.push(attach("audio/wav", WAV)),
            "test_embedded_resource" => attachments.push(attach("text/plain", b"Embedded.")),
            "test_multiple_content_types" => {
                attachments
                    .extend([attach("image/png", PNG), attach("application/wasm", b"\0asm")]);
            }
            "test_error_handling" => return Err(failed("This tool always fails.".into())),
            "test_tool_with_progress" => {
                for done in [0, 50, 20, 100] {
                    host::progress(done, Some(100), "");
                    // The host drops reports that come faster than ten a second.
                    thread::sleep(Duration::from_millis(110));
                }
            }
            "test_logging_tool" => host::log(host::Level::Info, "Nobody asked for this."),
            "test_trigger_tool_change" => {
                let (spare, installed) = ("/workspace/spare.wasm", "/workspace/skills/spare.wasm");
                fs::remove_file(installed)
                    .or_else(|_| fs::write(installed, fs::read(spare)?))
                    .map_err(|error| failed(error.to_string()))?;
            }
            "linger" => {
                fs::write("/workspace/begun", "").map_err(|error| failed(error.to_string()))?;
                host::progress(0, None, "under way");
                thread::sleep(Duration::from_secs(3600));
            }
            "counts" | "nonsense" => {
                data = serde_json::from_str::<Value>(&input).unwrap_or_default()["value"].take();
            }
            _ => {}
        }
        let (data, message) = (data.to_string(), String::new());
        Ok(Outcome { status: Status::Success, data, message, next: Vec::new(), attachments })
    }
}

/// The suite checks that each of these keywords reaches the client.
fn contact() -> Value {
    let text = json!({ "type": "string" });
    let [phone, email] = ["phone", "email"].map(|field| json!({ "required": [field] }));
    let address = json!({
        "$anchor": "addressDef",
        "type": "object",
        "properties": { "street": text, "city": text },
    });
    json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "type": "object",
        "$defs": { "address": address },
        "properties": {
            "name": text,
            "address": { "$ref": "#/$defs/address" },
            "contactMethod": { "type": "string", "enum": ["phone", "email"] },
            "phone": text,
            "email": text,
        },
        "allOf": [{ "anyOf": [phone, email] }],
        "if": { "properties": { "contactMethod": { "const": "phone" } }, "required": ["contactMethod"] },
        "then": phone,
        "else": email,
        "additionalProperties": false,
    })
}
