//! Who gets in over HTTP, and what becomes of a client that goes away.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;

use reqwest::{RequestBuilder, StatusCode};
use rustix::process::Signal;
use serde_json::{Value, json};

use super::client::{Client, endless_call, handshake, request};
use super::stdio::{PATIENT, assert_cancelled, wait_for_a_run};
use super::{NEW, OLD, with_fixture};
use crate::harness::{Ran, Running, World};

const TOKEN_FILE: &str = "../home/state/mcp-token";
const VARIABLE: &str = "SKILLCELL_MCP_TOKEN";

pub(super) struct Served {
    server: Running,
    pub url: String,
    pub token: String,
    client: reqwest::Client,
}

impl Served {
    pub(super) fn start(world: &World, options: &[&str], token: Option<&str>) -> Self {
        let mut command = world.command(&[&["mcp", "--http", "0"], options].concat());
        let mut server = Running::start(command.envs(token.map(|token| (VARIABLE, token))));
        server.wait_for("Serving MCP at ");
        let mut lines = BufReader::new(server.0.stderr.take().unwrap()).lines().map(Result::unwrap);
        let url = lines.next().unwrap();
        std::thread::spawn(move || lines.for_each(|line| eprintln!("{line}")));
        let token = token.map_or_else(|| world.read(TOKEN_FILE).trim().into(), String::from);
        Self { server, url, token, client: reqwest::Client::builder().no_proxy().build().unwrap() }
    }

    /// A request that lacks only a token.
    fn anonymous(&self, revision: &str, method: &str, params: Value) -> RequestBuilder {
        let name = params["name"].as_str().map(String::from);
        let post = (self.client.post(&self.url).json(&request(revision, 1, method, params)))
            .header("accept", "application/json, text/event-stream")
            .header("mcp-protocol-version", revision)
            .header("mcp-method", method);
        name.into_iter().fold(post, |post, name| post.header("mcp-name", name))
    }

    fn post(&self, revision: &str, method: &str, params: Value) -> RequestBuilder {
        self.anonymous(revision, method, params).bearer_auth(&self.token)
    }

    fn stop(mut self) {
        self.server.signal(Signal::INT);
        assert_eq!(self.server.0.wait().unwrap().code(), Some(0));
    }
}

async fn status(request: RequestBuilder) -> StatusCode {
    request.send().await.unwrap().status()
}

#[tokio::test]
async fn only_a_local_client_with_the_token_gets_in() {
    let world = World::new();
    let served = Served::start(&world, &[], None);
    let write = json!({ "name": "files__write", "arguments": { "path": "a", "content": "x" } });
    let anonymous = || served.anonymous(NEW, "tools/call", write.clone());
    let known = || served.post(NEW, "tools/call", write.clone());
    for (request, refusal) in [
        (anonymous(), 401),
        (anonymous().bearer_auth(&served.token[1..]), 401),
        (anonymous().header("authorization", format!("Basic {}", served.token)), 401),
        (known().header("host", "localhost.example.com"), 403),
        (known().header("origin", "http://example.com"), 403),
        (known().header("origin", "null"), 403),
    ] {
        assert_eq!(status(request).await, refusal);
    }
    assert!(world.tree().is_empty());
    assert_eq!(status(known().header("origin", "http://localhost:6274")).await, 200);
    assert_eq!(world.read("a"), "x");
}

#[tokio::test]
async fn the_token_is_private_and_lasts_unless_the_environment_has_one() {
    let world = World::new();
    let stored = Served::start(&world, &[], None).token;
    let mode = world.path(TOKEN_FILE).metadata().unwrap().permissions().mode();
    assert_eq!((mode & 0o777, stored.len()), (0o600, 43));
    assert_eq!(Served::start(&world, &[], None).token, stored);

    world.configure(&format!("[skills.probe]\nenv = ['{VARIABLE}', 'SKILLCELL_HOME']"));
    let served = Served::start(&world, &[], Some("one-that-the-user-chose"));
    let env = json!({ "name": "probe__env" });
    let old = served.anonymous(NEW, "tools/call", env.clone()).bearer_auth(stored);
    assert_eq!(status(old).await, 401);
    let seen = served.post(NEW, "tools/call", env).send().await.unwrap().text().await.unwrap();
    assert!(seen.contains("SKILLCELL_HOME") && !seen.contains(&served.token), "{seen}");
}

#[test]
fn a_public_address_a_taken_port_and_a_weak_token_are_refused() {
    let world = World::new();
    world.run(&["mcp", "--http", "0.0.0.0:0"]).failed(2, &["only loopback"]);
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    world.run(&["mcp", "--http", &address]).failed(2, &[&address, "another port"]);
    let weak = world.command(&["mcp", "--http", "0"]).env(VARIABLE, "short").output().unwrap();
    Ran::from(weak).failed(2, &[VARIABLE, "at least 16"]);
    // Standard streams need no token.
    world.write(TOKEN_FILE, "");
    world.run(&["mcp", "--http", "0"]).failed(2, &["mcp-token", "at least 16"]);
    Client::start(&world, OLD, &[]).finish();
}

#[tokio::test]
async fn bodies_and_sessions_are_bounded() {
    let world = World::new();
    let served = Served::start(&world, &[], None);
    let padded = |bytes: usize| {
        let message = request(NEW, 1, "server/discover", json!({})).to_string();
        let body = " ".repeat(bytes - message.len()) + &message;
        status(served.post(NEW, "server/discover", json!({})).body(body))
    };
    assert_eq!(padded(20 << 20).await, 200);
    assert_eq!(padded((20 << 20) + 1).await, 413);

    let open = || served.post(OLD, "initialize", handshake(OLD));
    let first = open().send().await.unwrap().headers()["mcp-session-id"].clone();
    for _ in 1..256 {
        assert_eq!(status(open()).await, 200);
    }
    assert_eq!(status(open()).await, 503);
    assert_eq!(status(served.post(NEW, "server/discover", json!({}))).await, 200);
    let close = served.client.delete(&served.url).header("mcp-session-id", first);
    assert!(status(close.bearer_auth(&served.token)).await.is_success());
    assert_eq!(status(open()).await, 200);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_call_is_cancelled_when_its_client_or_the_server_goes_away() {
    for (revision, client_leaves) in [(NEW, true), (OLD, true), (NEW, false), (OLD, false)] {
        let world = with_fixture();
        let served = Served::start(&world, &PATIENT, None);
        let mut call = served.post(revision, "tools/call", endless_call());
        let mut close = None;
        if revision == OLD {
            let opened = served.post(OLD, "initialize", handshake(OLD)).send().await.unwrap();
            let session = &opened.headers()["mcp-session-id"];
            call = call.header("mcp-session-id", session);
            close = Some(served.client.delete(&served.url).header("mcp-session-id", session));
        }
        let mut events = call.send().await.unwrap();
        while !events.chunk().await.unwrap().unwrap().windows(9).any(|text| text == b"under way") {}

        if client_leaves {
            drop(events);
            // A client of the older revisions may come back for its answer until it ends its session.
            if let Some(close) = close {
                assert!(status(close.bearer_auth(&served.token)).await.is_success());
            }
            wait_for_a_run(&world);
        }
        served.stop();
        assert_cancelled(&world);
    }
}
