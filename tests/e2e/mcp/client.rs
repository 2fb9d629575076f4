//! A client that shows every message, on the real command's standard streams.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::Stdio;
use std::sync::mpsc;
use std::time::Duration;

use serde_json::{Value, json};

use super::NEW;
use crate::harness::{Running, World};

/// Turns a hang into a failure.
pub(super) const PATIENCE: Duration = Duration::from_mins(3);

pub(super) struct Client {
    pub server: Running,
    revision: &'static str,
    input: Option<Box<dyn Write>>,
    lines: mpsc::Receiver<String>,
    last_id: u64,
    /// The notifications so far.
    pub heard: Vec<Value>,
}

pub(super) fn request(revision: &str, id: u64, method: &str, mut params: Value) -> Value {
    if revision == NEW {
        params["_meta"]["io.modelcontextprotocol/protocolVersion"] = NEW.into();
        params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = json!({});
    }
    json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params })
}

pub(super) fn handshake(revision: &str) -> Value {
    let client = json!({ "name": "test", "version": "1" });
    json!({ "protocolVersion": revision, "capabilities": {}, "clientInfo": client })
}

impl Client {
    /// Starts `skillcell mcp` with these options, on pipes.
    pub(super) fn start(world: &World, revision: &'static str, options: &[&str]) -> Self {
        let mut command = world.command(&[&["mcp"], options].concat());
        let mut server = Running::start(command.stdin(Stdio::piped()));
        let (input, output) = (server.0.stdin.take().unwrap(), server.0.stdout.take().unwrap());
        Self::over(server, revision, input, output)
    }

    pub(super) fn over(
        server: Running,
        revision: &'static str,
        input: impl Write + 'static,
        output: impl Read + Send + 'static,
    ) -> Self {
        let (sender, lines) = mpsc::channel();
        let mut output = BufReader::new(output).lines().map_while(Result::ok);
        std::thread::spawn(move || output.try_for_each(|line| sender.send(line)));
        let input = Some(Box::new(input) as _);
        let mut client = Self { server, revision, input, lines, last_id: 0, heard: Vec::new() };
        let greeting = if revision == NEW {
            client.ask("server/discover", json!({}))
        } else {
            let greeting = client.ask("initialize", handshake(revision));
            client.notify("initialized", json!({}));
            greeting
        };
        assert_eq!(greeting["result"]["capabilities"]["tools"], json!({ "listChanged": true }));
        client
    }

    pub(super) fn write(&mut self, line: impl AsRef<[u8]>) {
        self.input.as_mut().unwrap().write_all(&[line.as_ref(), b"\n"].concat()).unwrap();
    }

    pub(super) fn notify(&mut self, what: &str, params: Value) {
        let method = format!("notifications/{what}");
        self.write(json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string());
    }

    /// Sends a request, and gives its id.
    pub(super) fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.write(request(self.revision, self.last_id, method, params).to_string());
        self.last_id
    }

    fn next(&mut self) -> Value {
        let line = self.lines.recv_timeout(PATIENCE).expect("the server has more to say");
        let message: Value = serde_json::from_str(&line).unwrap_or_else(|_| panic!("{line}"));
        self.heard.extend(message.get("method").map(|_| message.clone()));
        message
    }

    /// The next response, to whichever request.
    pub(super) fn response(&mut self) -> Value {
        std::iter::repeat_with(|| self.next()).find(|one| one.get("method").is_none()).unwrap()
    }

    /// Takes the first notification of this kind, and waits for it if need be.
    pub(super) fn hear(&mut self, what: &str) -> Value {
        let method = format!("notifications/{what}");
        loop {
            match self.heard.iter().position(|one| one["method"] == method) {
                Some(index) => return self.heard.remove(index),
                None => assert_eq!(self.next().get("id"), None),
            }
        }
    }

    pub(super) fn ask(&mut self, method: &str, params: Value) -> Value {
        let (id, response) = (self.send(method, params), self.response());
        assert_eq!(response["id"], id, "{response}");
        response
    }

    pub(super) fn tools(&mut self) -> Vec<Value> {
        serde_json::from_value(self.ask("tools/list", json!({}))["result"]["tools"].take()).unwrap()
    }

    pub(super) fn names(&mut self) -> Vec<String> {
        self.tools().iter().map(|tool| tool["name"].as_str().unwrap().into()).collect()
    }

    pub(super) fn try_call(&mut self, tool: &str, input: Value) -> Value {
        self.ask("tools/call", json!({ "name": tool, "arguments": input }))
    }

    /// What the model reads, which must be the same whichever form of it a client picks.
    pub(super) fn call(&mut self, tool: &str, input: Value) -> Value {
        let response = self.try_call(tool, input);
        let result = &response["result"];
        let text = result["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{response}"));
        let reply: Value = serde_json::from_str(text).unwrap();
        assert_eq!(result["structuredContent"], reply);
        assert_eq!(result["isError"], reply["status"] == "error");
        reply
    }

    /// Starts a call that writes a file and then sleeps, and gives its id once it is under way.
    pub(super) fn start_endless_call(&mut self) -> u64 {
        let id = self.send("tools/call", endless_call());
        self.hear("progress");
        id
    }

    pub(super) fn close_input(&mut self) {
        self.input = None;
    }

    /// Leaves, expects the server to end well, and gives its standard error.
    pub(super) fn finish(mut self) -> String {
        self.close_input();
        let stderr = std::io::read_to_string(self.server.0.stderr.take().unwrap()).unwrap();
        assert_eq!(self.server.0.wait().unwrap().code(), Some(0), "{stderr}");
        stderr
    }
}

pub(super) fn endless_call() -> Value {
    json!({ "name": "conformance__linger", "_meta": { "progressToken": "p" } })
}
