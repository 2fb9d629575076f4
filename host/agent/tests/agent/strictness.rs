//! The stand-ins themselves, on requests written out here: what they refuse, and what they cache.

use serde_json::{Value, json};

use crate::harness::assert_says;
use crate::standin::{Api, KEY, Reply, StandIn, Usage};

/// A stand-in that has answered the opening of [`request`] with reasoning and a call.
async fn begun(api: Api) -> StandIn {
    let server = StandIn::start(api, |_| Reply::call("look", json!({})).thinking()).window(5000);
    let mut first = request(api);
    turns(&mut first).truncate(1);
    post(&server, &first).await;
    server
}

/// A task, a reply with reasoning and a call, and the result.
fn request(api: Api) -> Value {
    let schema = json!({ "type": "object" });
    let task = json!({ "role": "user", "content": "Do it." });
    match api {
        Api::Messages => json!({
            "model": "m", "max_tokens": 100, "stream": true,
            "tools": [{ "name": "look", "input_schema": schema }],
            "messages": [task, { "role": "assistant", "content": [
                { "type": "thinking", "thinking": "Let me think.", "signature": "Eq0000+/==" },
                { "type": "tool_use", "id": "c1", "name": "look", "input": {} },
            ] }, { "role": "user", "content": [{ "type": "tool_result", "tool_use_id": "c1" }] }],
        }),
        Api::Responses => json!({
            "model": "m", "stream": true,
            "tools": [{ "type": "function", "name": "look", "parameters": schema, "strict": false }],
            "input": [
                task,
                { "type": "reasoning", "id": "rs_0000", "summary": [], "encrypted_content": "gAAAA0000==" },
                { "type": "function_call", "call_id": "c1", "name": "look", "arguments": "{}" },
                { "type": "function_call_output", "call_id": "c1", "output": "Seen." },
            ],
        }),
        Api::Chat => json!({
            "model": "m", "stream": true,
            "tools": [{ "type": "function", "function": { "name": "look", "parameters": schema } }],
            "messages": [task, { "role": "assistant", "tool_calls": [{
                "id": "c1", "type": "function", "function": { "name": "look", "arguments": "{}" },
                "extra_content": { "google": { "thought_signature": "Cq0000==" } },
            }] }, { "role": "tool", "tool_call_id": "c1", "content": "Seen." }],
        }),
    }
}

fn turns(request: &mut Value) -> &mut Vec<Value> {
    let key = if request["input"].is_null() { "messages" } else { "input" };
    request[key].as_array_mut().unwrap()
}

async fn post(server: &StandIn, body: &Value) -> String {
    let headers = match server.api {
        Api::Messages => {
            vec![("x-api-key", KEY.into()), ("anthropic-version", "2023-06-01".into())]
        }
        _ => vec![("authorization", format!("Bearer {KEY}"))],
    };
    post_with(server, body, &headers).await
}

/// Gives the status and the body.
async fn post_with(server: &StandIn, body: &Value, headers: &[(&str, String)]) -> String {
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    let request = client.post(server.endpoint()).json(body);
    let request =
        headers.iter().fold(request, |request, (name, value)| request.header(*name, value));
    let response = request.send().await.unwrap();
    format!("{} {}", response.status().as_u16(), response.text().await.unwrap())
}

#[tokio::test]
async fn one_fault_in_a_good_request_has_it_refused() {
    use Api::*;
    let (all, long) = (&Api::ALL[..], "word ".repeat(5000));
    let marked = r#"{"type":"text","text":"a","cache_control":{"type":"ephemeral"}}"#;
    let [four, five] =
        [4, 5].map(|n| format!(r#""system":[{}],"model""#, vec![marked; n].join(",")));
    let image =
        r#"[{"type":"image","source":{"type":"base64","media_type":"image/png","data":"/9j/"}}]"#;
    let edits: &[(&[Api], &str, &str, &str)] = &[
        (all, "Do it.", "Do it.", "200 "),
        (all, r#""model""#, r#""colour":1,"model""#, "colour: Extra inputs"),
        (all, r#""role":"user""#, r#""role":"user","colour":1"#, "colour: Extra inputs"),
        (all, "look", "look.up", "should match pattern"),
        (all, "look", &"k".repeat(65), "should match pattern"),
        (all, r#""object""#, r#""array""#, "of type 'object'"),
        (all, "c1", "c2", "a result has no call"),
        (all, "0000", "9999", "invalid signature"),
        (&[Messages, Responses], "Do it.", "Do that.", "had changed"),
        (&[Messages, Responses], r#""name":"look""#, r#""name":"see""#, "had changed"),
        (&[Messages, Responses], r#""model""#, r#""temperature":0,"model""#, "temperature"),
        (&[Messages, Chat], "Do it.", "", "must be non-empty"),
        (&[Messages], "Let me think.", "Let me see.", "invalid signature"),
        (&[Messages], r#""max_tokens":100,"#, "", "max_tokens: Field required"),
        (&[Messages], r#""model""#, r#""tool_choice":{"type":"any"},"model""#, "forced"),
        (&[Messages], r#""model""#, &four, "had changed"),
        (&[Messages], r#""model""#, &five, "A maximum of 4"),
        (&[Messages], r#""Do it.""#, image, "does not match its media type"),
        (&[Responses], r#","strict":false"#, "", "strict: Field required"),
        (&[Responses], r#""call_id""#, r#""id":"fc_after_rs_9","call_id""#, "required 'reasoning'"),
        (&[Chat], r#""arguments":"{}""#, r#""arguments":"{""#, "expected a JSON object"),
    ];
    for api in Api::ALL {
        let (server, good) = (begun(api).await, request(api).to_string());
        for (_, old, new, answer) in edits.iter().filter(|edit| edit.0.contains(&api)) {
            assert!(good.contains(old), "{old} in {good}");
            let got = post(&server, &good.replacen(old, new, 1).parse().unwrap()).await;
            assert_says(&got, answer);
            assert!(got.starts_with(if old == new { "200" } else { "400" }), "{got}");
        }

        let mut parted = request(api);
        let end = turns(&mut parted).len() - 1;
        turns(&mut parted).insert(end, json!({ "role": "user", "content": "Well?" }));
        assert_says(post(&server, &parted).await, "without its result");

        let mut large = request(api);
        turns(&mut large).push(json!({ "role": "user", "content": long }));
        let answer = match api {
            Messages => ["400 ", "prompt is too long"],
            Responses => ["200 event: response.failed", "context_length_exceeded"],
            Chat => ["400 ", "context_length_exceeded"],
        };
        let got = post(&server, &large).await;
        answer.iter().for_each(|part| assert_says(&got, part));
    }
}

#[tokio::test]
async fn each_wants_its_own_headers() {
    let [own, bearer] = [("x-api-key", KEY.into()), ("authorization", format!("Bearer {KEY}"))];
    for api in Api::ALL {
        let other = if api == Api::Messages { bearer.clone() } else { own.clone() };
        assert_says(post_with(&begun(api).await, &request(api), &[other]).await, "401 {");
    }
    let server = begun(Api::Messages).await;
    assert_says(post_with(&server, &request(server.api), &[own]).await, "anthropic-version");
}

/// The usage of requests of so many blocks of 100 tokens, with breakpoints after those numbered.
async fn usages(api: Api, requests: &[(usize, &[usize])], mode: &str) -> Vec<[u64; 2]> {
    let server = StandIn::start(api, |_| Reply::text("Yes."));
    for (count, marks) in requests {
        let block = |number| {
            let (kind, key, mark) = match api {
                Api::Responses => {
                    ("input_text", "prompt_cache_breakpoint", json!({ "mode": "explicit" }))
                }
                _ => ("text", "cache_control", json!({ "type": "ephemeral" })),
            };
            let mut block = json!({ "type": kind, "text": format!("{number:384}") });
            if marks.contains(&number) {
                block[key] = mark;
            }
            block
        };
        let mut body = request(api);
        body.as_object_mut().unwrap().remove("tools");
        if api == Api::Responses {
            body["prompt_cache_options"] = json!({ "mode": mode });
        }
        let content = Value::from_iter((1..=*count).map(block));
        *turns(&mut body) = vec![json!({ "role": "user", "content": content })];
        post(&server, &body).await;
    }
    let counts = |Usage { read, written, .. }| [read, written];
    server.requests().iter().map(|request| counts(request.usage)).collect()
}

#[tokio::test]
async fn anthropics_cache_has_a_least_size_and_looks_back_twenty_blocks() {
    let requests: &[(_, &[_])] =
        &[(10, &[10]), (11, &[11]), (30, &[30]), (50, &[50]), (51, &[31, 51]), (51, &[])];
    let read_and_written = [[0, 0], [0, 1100], [1100, 1900], [0, 5000], [5000, 100], [0, 0]];
    assert_eq!(usages(Api::Messages, requests, "").await, read_and_written);
}

#[tokio::test]
async fn openais_cache_reads_only_at_breakpoints() {
    let requests: &[(_, &[_])] = &[(11, &[11]), (12, &[12]), (60, &[12, 60]), (60, &[])];
    let read_and_written = [[0, 1100], [0, 1200], [1200, 4800], [0, 0]];
    assert_eq!(usages(Api::Responses, requests, "explicit").await, read_and_written);
    let unmarked: &[(_, &[_])] = &[(11, &[]), (11, &[])];
    assert_eq!(usages(Api::Responses, unmarked, "implicit").await, [[0, 1100], [1100, 0]]);
}

#[tokio::test]
async fn a_chat_server_reads_any_prefix_in_whole_pages() {
    let requests: &[(_, &[_])] = &[(10, &[]), (20, &[]), (15, &[])];
    assert_eq!(usages(Api::Chat, requests, "").await, [[0, 0], [0, 0], [1408, 0]]);
}
