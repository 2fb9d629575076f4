//! A peer of either revision, on either transport, with a `Remote` for it.

use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rustix::process::{Pid, Signal, kill_process, test_kill_process};
use serde_json::{Value, json};
use skillcell_core::{Context, Failure, Outcome, Record, async_trait};
use skillcell_protocols::mcp::client::{Address, Endpoint, Launch, Options, Owner, Remote};
use tempfile::TempDir;
use tokio::sync::watch;

use crate::peer::{self, TOKEN, until};

/// The words for each revision on each transport.
pub(crate) const EVERY_KIND: [&str; 4] = ["", "old", "http", "http old"];

pub(crate) struct Rig {
    pub remote: Remote,
    pub kept: Kept,
    words: String,
    folder: TempDir,
    /// It ends when this is dropped, with its input.
    http: Mutex<Option<Child>>,
}

#[derive(Clone, Default)]
pub(crate) struct Kept(pub Arc<Mutex<Vec<Outcome>>>);

#[async_trait]
impl Record for Kept {
    async fn keep(&self, outcome: &Outcome, _: &Context) {
        self.0.lock().push(outcome.clone());
    }
}

struct Fixed<F>(F, Kept);

impl<F: Fn() -> Endpoint + Send + Sync> Owner for Fixed<F> {
    fn endpoint(&self) -> Result<Endpoint, Failure> {
        Ok(self.0())
    }

    fn record(&self, _: &str) -> Box<dyn Record> {
        Box::new(self.1.clone())
    }
}

pub(crate) fn remote(
    options: Options,
    kept: Kept,
    endpoint: impl Fn() -> Endpoint + Send + Sync + 'static,
) -> Remote {
    let owner = Arc::new(Fixed(endpoint, kept));
    Remote::new("peer".parse().unwrap(), options, owner, watch::Sender::new(()))
}

impl Rig {
    pub(crate) async fn new(words: &str) -> Self {
        Self::with(words, Options::default()).await
    }

    pub(crate) async fn with(words: &str, options: Options) -> Self {
        let (folder, kept) = (tempfile::tempdir().unwrap(), Kept::default());
        let launch = launch(words, &folder);
        let remote =
            remote(options.clone(), kept.clone(), move || Endpoint::Command(launch.clone()));
        let mut rig = Self { remote, kept, words: words.into(), folder, http: Mutex::default() };
        if words.contains("http") {
            rig.listen("0").await;
            let address = rig.address("/mcp").token(TOKEN).unwrap();
            let endpoint = move || Endpoint::Http(address.clone());
            rig.remote = self::remote(options, rig.kept.clone(), endpoint);
        }
        rig
    }

    pub(crate) fn address(&self, path: &str) -> Address {
        Address::new(&format!("http://127.0.0.1:{}{path}", self.heard("listening")[0])).unwrap()
    }

    pub(crate) fn heard(&self, word: &str) -> Vec<String> {
        peer::heard(self.folder.path(), word)
    }

    pub(crate) async fn call(&self, tool: &str, input: Value) -> Outcome {
        self.remote.tool(tool).await.unwrap().call(input, &Context::new()).await
    }

    pub(crate) async fn about(&self) -> Value {
        let outcome = self.call("about", json!({})).await;
        assert_eq!(outcome.error(), None, "{}: {}", self.words, outcome.message);
        outcome.data
    }

    /// Kills the peer that started last, and waits until it is gone.
    pub(crate) async fn kill(&self) {
        let pid = Pid::from_raw(self.heard("start").pop().unwrap().parse().unwrap()).unwrap();
        kill_process(pid, Signal::KILL).unwrap();
        if let Some(mut child) = self.http.lock().take() {
            child.wait().unwrap();
        }
        until(|| test_kill_process(pid).is_err()).await;
        // A turn for the runtime, in which it sees the idle sockets close.
        tokio::time::sleep(Duration::from_millis(10)).await;
    }

    /// Does for a dead HTTP server what its owner would.
    pub(crate) async fn revive(&self) {
        if let Some(port) = self.heard("listening").first() {
            self.listen(port).await;
        }
    }

    async fn listen(&self, port: &str) {
        let before = self.heard("listening").len();
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(peer::ARGS).env("PEER", format!("{} port={port}", self.words));
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        *self.http.lock() = Some(command.current_dir(&self.folder).spawn().unwrap());
        until(|| self.heard("listening").len() > before).await;
    }
}

pub(crate) fn launch(words: &str, folder: &TempDir) -> Launch {
    Launch {
        command: std::env::current_exe().unwrap(),
        args: peer::ARGS.map(String::from).into(),
        env: vec![("PEER".into(), words.into())],
        secret_env: vec![("PEER_KEY".into(), TOKEN.into())],
        cwd: folder.path().into(),
    }
}
