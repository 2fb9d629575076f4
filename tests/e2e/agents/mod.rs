//! Agents as a user meets them: in `skillcell.toml`, on the command line and at a terminal.

mod approval;
mod chat;
mod options;
mod settings;

use std::process::Command;
use std::sync::Arc;

use serde_json::{Value, json};

use crate::agent::server::{Answer, KEY, Server, call, event, list, unfinished};
use crate::harness::*;

/// A world whose user has the stand-in as the model `compatible/m`.
struct Stage {
    world: World,
    server: Arc<Server>,
    url: String,
}

impl Stage {
    /// `settings` go on from the user's `[agents.default]`.
    async fn new(settings: &str, script: impl IntoIterator<Item = Answer>) -> Self {
        let (world, (server, url)) = (World::new(), Server::start(script).await);
        let stage = Self { world, server, url };
        stage.configure(settings);
        stage
    }

    fn configure(&self, settings: &str) {
        let start =
            "[models.'compatible/m']\nbase_url = 'URL'\n[agents.default]\nmodel = 'compatible/m'";
        self.world.configure(&format!("{start}\n{settings}").replace("URL", &self.url));
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = self.world.command(&[&["agent"], args].concat());
        command.env("SKILLCELL_API_KEY", KEY);
        command
    }

    fn run(&self, args: &[&str]) -> Ran {
        self.command(args).output().unwrap().into()
    }

    fn requests(&self) -> Vec<Value> {
        self.server.requests.lock().unwrap().clone()
    }

    /// The messages of the latest request.
    fn shown(&self) -> String {
        self.requests().last().unwrap()["messages"].to_string()
    }

    fn offered(&self) -> Vec<String> {
        let name = |tool: &Value| tool["function"]["name"].as_str().unwrap().to_owned();
        list(&self.requests().last().unwrap()["tools"]).iter().map(name).collect()
    }
}

/// A reply of 100 tokens to a request of 1,000, of which 750 were cached.
fn counted(deltas: &[Value]) -> Answer {
    let cached = json!({ "cached_tokens": 750 });
    let usage =
        json!({ "prompt_tokens": 1000, "completion_tokens": 100, "prompt_tokens_details": cached });
    let end = json!({ "choices": [{ "finish_reason": "stop" }], "usage": usage });
    Answer::Stream([unfinished(deltas), event(end), event("[DONE]")].concat())
}

fn write(path: &str, content: &str) -> Value {
    call(&path.replace('.', "_"), "files__write", json!({ "path": path, "content": content }))
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in {text}"));
}
