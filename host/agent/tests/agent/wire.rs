//! What each client writes, and what it makes of what it reads.

use serde_json::{Value, json};
use skillcell_agent::history::{Block, Image, Message, Said, ToolCall, ToolResult};
use skillcell_agent::{Stop, embedder};
use skillcell_core::{Hints, Tokens, ToolSpec};

use crate::canned::{Canned, document, stream};
use crate::harness::assert_says;
use crate::server::{KEY, list};

const CLAUDE: &str = "anthropic/claude-sonnet-5-6";
const GPT: &str = "openai/gpt-6.2-sol";
const GEMINI: &str = "gemini/gemini-4-neon";

fn tool(schema: Value) -> ToolSpec {
    ToolSpec {
        name: "f".into(),
        description: String::new(),
        input_schema: schema.into(),
        output_schema: None,
        hints: Hints::default(),
    }
}

/// A task and two turns, each of two calls. Each text is unlike the others.
fn history(images: &[Image]) -> Vec<Message> {
    let turn = |ids: [&str; 2]| {
        let call = |id: &str| {
            Block::Call(ToolCall {
                id: id.into(),
                name: "f".into(),
                arguments: "{}".into(),
                ..ToolCall::default()
            })
        };
        let result = |id: &str| ToolResult {
            call: id.into(),
            text: format!("result {id}"),
            images: images.into(),
            ..ToolResult::default()
        };
        [Message::Assistant(ids.map(call).into()), Message::Results(ids.map(result).into())]
    };
    let task = [Message::User(Said { text: "task".into(), images: images.into() })];
    [&task[..], &turn(["a", "b"]), &turn(["c", "d"]), &[Message::Notice("notice".into())]].concat()
}

/// The objects that have `field`, in order.
fn having<'a>(value: &'a Value, field: &str) -> Vec<&'a Value> {
    let inner =
        list(value).iter().chain(value.as_object().into_iter().flat_map(|map| map.values()));
    value
        .get(field)
        .map(|_| value)
        .into_iter()
        .chain(inner.flat_map(|part| having(part, field)))
        .collect()
}

#[tokio::test]
async fn the_base_url_and_the_key_are_used_as_by_each_providers_sdk() {
    let bearer = ("authorization", &*format!("Bearer {KEY}"));
    for (model, base, target, (header, key)) in [
        (CLAUDE, "", "/v1/messages", ("x-api-key", KEY)),
        (CLAUDE, "/gateway/", "/gateway/v1/messages", ("x-api-key", KEY)),
        (GPT, "/v1", "/v1/responses", bearer),
        (GEMINI, "", "/v1beta/openai/chat/completions", bearer),
        ("ollama/m", "/", "/v1/chat/completions", bearer),
        ("ollama/m", "/v1/", "/v1/chat/completions", bearer),
        ("compatible/m", "", "/chat/completions", bearer),
        ("compatible/m", "/a?v=2", "/a/chat/completions?v=2", bearer),
    ] {
        let mut server = Canned::start([]).await;
        server.settings.base_url.as_mut().unwrap().push_str(base);
        server.ask(model).await.unwrap_err();
        let posted = &server.posted.lock()[0];
        assert_eq!((&*posted.target, posted.headers[header].to_str().unwrap()), (target, key));
    }
}

#[tokio::test]
async fn cache_points_follow_the_system_prompt_and_the_last_two_tails() {
    for (model, field) in [(CLAUDE, "cache_control"), (GPT, "prompt_cache_breakpoint")] {
        let mut server = Canned::start([]).await;
        assert!(having(&server.body(model, &history(&[])).await, field).is_empty());

        server.tools = vec![tool(json!({}))];
        let body = server.body(model, &history(&[])).await;
        let texts = having(&body, field).into_iter().map(|part| &having(part, "text")[0]["text"]);
        assert_eq!(texts.collect::<Vec<_>>(), ["Be brief.", "result b", "notice"]);

        server.settings.cache_points = Some(false);
        assert!(having(&server.body(model, &history(&[])).await, field).is_empty());
    }
}

#[tokio::test]
async fn images_are_left_out_for_a_model_that_takes_none() {
    let history = history(&[Image { media_type: "image/png".into(), base64: "PIXELS".into() }]);
    for model in [CLAUDE, GPT, GEMINI] {
        for (images, count) in [(None, 5), (Some(false), 0)] {
            let mut server = Canned::start([]).await;
            server.settings.images = images;
            assert_eq!(
                server.body(model, &history).await.to_string().matches("PIXELS").count(),
                count
            );
        }
    }
}

#[tokio::test]
async fn user_messages_are_joined_for_a_template_that_needs_it() {
    let mut server = Canned::start([]).await;
    server.settings.alternate = Some(true);
    let history = [Message::Notice("one".into()), Message::User("two".into())];
    let body = server.body("compatible/m", &history).await;
    assert_eq!(list(&body["messages"])[1..], [json!({ "role": "user", "content": "one\n\ntwo" })]);
}

#[tokio::test]
async fn a_schema_with_alternatives_at_its_top_is_offered_without_them() {
    let mut server = Canned::start([]).await;
    server.tools = vec![tool(
        json!({ "anyOf": [{ "properties": { "a": {} } }, { "properties": { "b": {} } }] }),
    )];
    let plain = json!({ "type": "object", "properties": { "a": {}, "b": {} } });
    for (model, field) in [(CLAUDE, "input_schema"), (GPT, "parameters"), (GEMINI, "parameters")] {
        assert_eq!(having(&server.body(model, &history(&[])).await, field)[0][field], plain);
    }
}

#[tokio::test]
async fn anthropics_blocks_usage_and_stop_reasons_are_read() {
    let start = |index, block| json!({ "type": "content_block_start", "index": index, "content_block": block });
    let delta =
        |index, delta| json!({ "type": "content_block_delta", "index": index, "delta": delta });
    let usage = json!({ "input_tokens": 1, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 300 });
    let hidden = json!({ "type": "redacted_thinking", "data": "x" });
    let call = json!({ "type": "tool_use", "id": "a", "name": "f", "input": { "n": 1 }, "caller": { "type": "direct" } });
    for (reason, stop) in [
        ("end_turn", Stop::Finished),
        ("tool_use", Stop::Finished),
        ("stop_sequence", Stop::Finished),
        ("pause_turn", Stop::Finished),
        ("max_tokens", Stop::TokenLimit),
        ("model_context_window_exceeded", Stop::TokenLimit),
        ("refusal", Stop::Filtered),
        ("schema_enforcement_failed", Stop::Filtered),
    ] {
        let server = Canned::start([stream([
            json!({ "type": "message_start", "message": { "usage": usage } }),
            json!({ "type": "ping" }),
            start(0, json!({ "type": "thinking", "thinking": "", "signature": "" })),
            delta(0, json!({ "type": "thinking_delta", "thinking": "Hm." })),
            delta(0, json!({ "type": "signature_delta", "signature": "s" })),
            start(1, hidden.clone()),
            start(2, call.clone()),
            start(3, json!({ "type": "thinking", "thinking": "cut sh" })),
            json!({ "type": "message_delta", "delta": { "stop_reason": reason }, "usage": { "input_tokens": null, "output_tokens": 4 } }),
            json!({ "type": "message_stop" }),
        ])])
        .await;
        let reply = server.ask(CLAUDE).await.unwrap();
        assert_eq!(
            (reply.stop, reply.tokens),
            (stop, Tokens { input: 321, cached: 20, written: 300, output: 4 })
        );
        let body = server.body(CLAUDE, &[Message::Assistant(reply.blocks)]).await;
        let thought = json!({ "type": "thinking", "thinking": "Hm.", "signature": "s" });
        assert_eq!(body["messages"][0]["content"], json!([thought, hidden, call]));
    }
}

#[tokio::test]
async fn openais_items_usage_and_stop_reasons_are_read() {
    let items = [
        json!({ "type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "whole" }),
        json!({
            "type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "phase": "commentary",
            "content": [{ "type": "output_text", "text": "So.", "annotations": [] }],
        }),
        json!({ "type": "function_call", "id": "fc_1", "call_id": "a", "name": "f", "arguments": "{}" }),
    ];
    let details = json!({ "cached_tokens": 20, "cache_write_tokens": 300 });
    let usage = json!({ "input_tokens": 321, "input_tokens_details": details, "output_tokens": 4 });
    for (end, reason, stop) in [
        ("response.completed", None, Stop::Finished),
        ("response.incomplete", Some("max_output_tokens"), Stop::TokenLimit),
        ("response.incomplete", Some("content_filter"), Stop::Filtered),
    ] {
        let done = items.iter().enumerate().map(|(index, item)| {
            json!({ "type": "response.output_item.done", "output_index": index, "item": item })
        });
        let response = json!({ "usage": usage, "incomplete_details": { "reason": reason } });
        let server =
            Canned::start([stream(done.chain([json!({ "type": end, "response": response })]))])
                .await;
        let reply = server.ask(GPT).await.unwrap();
        assert_eq!(
            (reply.stop, reply.tokens),
            (stop, Tokens { input: 321, cached: 20, written: 300, output: 4 })
        );
        assert_eq!(
            list(&server.body(GPT, &[Message::Assistant(reply.blocks)]).await["input"])[1..],
            items
        );
    }
}

#[tokio::test]
async fn a_chat_servers_reasoning_is_counted_and_sent_back() {
    let usage = json!({ "prompt_tokens": 9, "completion_tokens": 1, "total_tokens": 15 });
    let chunk = |delta| json!({ "choices": [{ "delta": delta }], "usage": usage }).to_string();
    let chunks = [
        json!({ "reasoning_content": "H" }),
        json!({ "reasoning_content": "m.", "content": "So." }),
    ];
    let server =
        Canned::start([stream(chunks.map(chunk).into_iter().chain(["[DONE]".into()]))]).await;
    let reply = server.ask(GEMINI).await.unwrap();
    assert_eq!(reply.tokens.output, 6);
    let body = server.body(GEMINI, &[Message::Assistant(reply.blocks)]).await;
    assert_eq!(
        body["messages"][1],
        json!({ "role": "assistant", "content": "So.", "reasoning_content": "Hm." })
    );
}

#[tokio::test]
async fn vectors_come_in_the_order_of_their_texts_or_not_at_all() {
    let rows = |first: u8, count: u8| {
        let rows =
            (0..count).rev().map(|index| json!({ "index": index, "embedding": [first + index] }));
        document(200, &[], json!({ "data": rows.collect::<Vec<_>>() }))
    };
    let busy = document(429, &[("retry-after", "0")], json!({}));
    let ragged =
        document(200, &[], json!({ "data": [{ "embedding": [1] }, { "embedding": [1, 2] }] }));
    let server = Canned::start([rows(0, 32), busy, rows(32, 2), rows(0, 1), ragged]).await;
    let model = embedder("ollama/m", &server.settings).unwrap();

    let vectors = model.embed(&["text"; 34], &server.cx).await.unwrap();
    assert_eq!(vectors.concat(), (0..34_u8).map(f32::from).collect::<Vec<_>>());
    assert_eq!(server.posted.lock()[0].target, "/v1/embeddings");
    for problem in ["1 vectors for 2 texts", "differ in length"] {
        assert_says(model.embed(&["a", "b"], &server.cx).await.unwrap_err(), problem);
    }
}
