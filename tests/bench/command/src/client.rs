//! An MCP client that adds as little as it can to a server's time.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

pub struct Client {
    pub server: Child,
    output: BufReader<ChildStdout>,
    line: String,
    last_id: u64,
}

impl Client {
    pub fn start(mut command: Command) -> Result<Self> {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let output = BufReader::with_capacity(1 << 16, server.stdout.take().context("no output")?);
        let mut client = Self { server, output, line: String::new(), last_id: 0 };
        let own = json!({ "name": "benchmark", "version": "1" });
        let params =
            json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": own });
        client.ask("initialize", &params.to_string())?;
        client.send(r#""method":"notifications/initialized""#)?;
        Ok(client)
    }

    /// The response as text. `params` is JSON.
    pub fn ask(&mut self, method: &str, params: &str) -> Result<&str> {
        self.last_id += 1;
        self.send(&format!(r#""id":{},"method":"{method}","params":{params}"#, self.last_id))?;
        self.read_until(r#""result":"#)
    }

    pub fn count_tools(&mut self) -> Result<usize> {
        Ok(self.ask("tools/list", "{}")?.matches(r#""inputSchema":"#).count())
    }

    /// Reads messages until one has `part`.
    pub fn read_until(&mut self, part: &str) -> Result<&str> {
        loop {
            self.line.clear();
            ensure!(self.output.read_line(&mut self.line)? > 0, "the server has ended");
            if self.line.contains(part) {
                return Ok(&self.line);
            }
            ensure!(self.line.contains("notifications/"), "{}", self.line);
        }
    }

    pub fn finish(mut self) -> Result<()> {
        drop(self.server.stdin.take());
        ensure!(self.server.wait()?.success());
        Ok(())
    }

    fn send(&mut self, fields: &str) -> Result<()> {
        let input = self.server.stdin.as_mut().context("no input")?;
        Ok(input.write_all(format!("{{\"jsonrpc\":\"2.0\",{fields}}}\n").as_bytes())?)
    }
}

/// The parameters of a call of `skill`'s `echo`.
pub fn echo(skill: &str, value: Value) -> String {
    json!({ "name": format!("{skill}__echo"), "arguments": { "value": value } }).to_string()
}
