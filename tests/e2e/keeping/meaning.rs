//! The long-term memory, searched through an embeddings endpoint.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};
use skillcell::Context;

use super::assert_has;
use super::notes::{remember, search};
use crate::harness::*;

fn embed_with(world: &World, name: &str, url: &str) {
    let model = format!("\"compatible/{name}\"");
    world.configure(&format!(
        "[embeddings]\nmodel = {model}\n[models.{model}]\nbase_url = \"{url}\"\nretries = 0"
    ));
}

/// It knows that a dog is a hound and a car a vehicle, and refuses any text about poison.
#[derive(Default)]
struct Endpoint {
    embedded: Mutex<Vec<String>>,
    is_down: AtomicBool,
}

impl Endpoint {
    async fn start() -> (Arc<Self>, String) {
        let endpoint = Arc::<Self>::default();
        let app = Router::new().route("/v1/embeddings", post(Self::embed));
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, app.with_state(endpoint.clone())).into_future());
        (endpoint, url)
    }

    async fn embed(
        State(own): State<Arc<Self>>,
        Json(request): Json<Value>,
    ) -> Result<Json<Value>, StatusCode> {
        let texts: Vec<String> = serde_json::from_value(request["input"].clone()).unwrap();
        if own.is_down.load(Relaxed) {
            return Err(StatusCode::SERVICE_UNAVAILABLE);
        } else if texts.iter().any(|text| text.contains("poison")) {
            return Err(StatusCode::BAD_REQUEST);
        }
        let rows = texts.iter().enumerate().map(|(index, text)| {
            let has = |words: [&str; 2]| f32::from(words.iter().any(|word| text.contains(word)));
            json!({ "index": index, "embedding": [has(["dog", "hound"]), has(["car", "vehicle"]), 0.1] })
        });
        let answer = json!({ "data": Vec::from_iter(rows) });
        own.embedded.lock().unwrap().extend(texts);
        Ok(Json(answer))
    }

    fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.embedded.lock().unwrap())
    }
}

fn best(world: &World, query: &str) -> Ran {
    world.run(&["memory", "search", query, "--most", "1"])
}

#[tokio::test(flavor = "multi_thread")]
async fn a_note_is_embedded_once_for_each_model_and_both_rankings_count() {
    let (world, (endpoint, url)) = (World::new(), Endpoint::start().await);
    let facts = ["The dog is Rex.", "The car is red.", "The door is red."];
    remember(&world.host(""), &facts, &Context::new()).await;
    embed_with(&world, "one", &url);

    let mut dry = Context::new();
    dry.dry_run = true;
    assert_has(&search(&world.host(""), "Rex", &dry).await, "a dry run stores no vectors");
    assert_eq!(endpoint.take(), ["Rex"]);

    assert_has(&best(&world, "hound").succeeded().stdout, facts[0]);
    assert_eq!(endpoint.take().len(), 4);
    assert_has(&best(&world, "vehicle").succeeded().stdout, facts[1]);
    assert_has(&best(&world, "Rex").succeeded().stdout, facts[0]);
    assert_eq!(endpoint.take(), ["vehicle", "Rex"]);

    world.run(&["memory", "forget", "1"]).succeeded();
    assert!(!best(&world, "hound").succeeded().stdout.contains("Rex"));
    embed_with(&world, "two", &url);
    best(&world, "hound").succeeded();
    assert_eq!(endpoint.take(), ["hound", "hound", facts[2], facts[1]]);
}

#[tokio::test(flavor = "multi_thread")]
async fn what_the_endpoint_fails_on_is_searched_by_words_and_the_result_is_partial() {
    let (world, (endpoint, url)) = (World::new(), Endpoint::start().await);
    embed_with(&world, "one", &url);
    let facts = ["The dog is Rex.", "The poison is locked up.", "The car is red."];
    remember(&world.host(""), &facts, &Context::new()).await;

    let ran = best(&world, "hound");
    assert!(ran.code == 3 && ran.stdout.contains(facts[0]), "{ran:#?}");
    assert_has(&ran.stderr, "some notes were searched by words alone");

    endpoint.is_down.store(true, Relaxed);
    let told = search(&world.host(""), "locked", &Context::new()).await;
    for part in ["partial", "503", facts[1]] {
        assert_has(&told, part);
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs onnxruntime and a model from Hugging Face; scripts/test runs it"]
async fn a_real_model_finds_notes_that_share_no_word_with_the_query() {
    let cases = [
        ("We ship a new version every Thursday.", "release schedule"),
        ("Maria is allergic to peanuts.", "who has dietary restrictions?"),
        ("Invoices must be paid within thirty days.", "billing deadline"),
        ("Customer records live in PostgreSQL.", "which database do we use?"),
        ("The office closes at six in the evening.", "workplace opening hours"),
        ("Indent with four spaces, never tabs.", "code formatting style"),
        ("Her puppy is called Biscuit.", "the dog's name"),
        ("Flights to Lisbon are booked for May.", "travel plans"),
    ];
    let world = World::new();
    remember(&world.host(""), &cases.map(|(fact, _)| fact), &Context::new()).await;
    for (_, query) in cases {
        assert_eq!(best(&world, query).succeeded().stdout, "", "{query}");
    }

    let mut python = Command::new("python3");
    python.arg(format!("{REPOSITORY}/tests/peers/embeddings.py")).stdout(Stdio::piped());
    let (mut server, mut url) = (Running(python.spawn().unwrap()), String::new());
    BufReader::new(server.0.stdout.take().unwrap()).read_line(&mut url).unwrap();
    assert_has(&url, "http://127.0.0.1");
    embed_with(&world, "all-MiniLM-L6-v2", url.trim());
    for (fact, query) in cases {
        assert_has(&best(&world, query).succeeded().stdout, fact);
    }
}
