//! A workspace and a home for one test, with the `probe` guest installed and granted nothing.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Once};
use std::time::Duration;

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, waitid};
use rustix::pty::{self, OpenptFlags};
use serde_json::{Value, json};
use skillcell::{Context, ErrorKind, Event, Home, Host, Outcome, Settings, Status};
use tempfile::TempDir;

pub(crate) const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
pub(crate) const PROBE: &[u8] = include_bytes!("../guests/built/probe.wasm");
/// Set it to spare the tests from building the Python interpreter.
pub(crate) const PREBUILT: &str = "SKILLCELL_PYTHON_WASM";

pub(crate) struct World {
    /// Holds the workspace, the home and the skills folder.
    _outside: TempDir,
    pub workspace: PathBuf,
}

impl World {
    pub(crate) fn new() -> Self {
        let outside = tempfile::tempdir().unwrap();
        let root = outside.path().canonicalize().unwrap();
        let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache");
        for folder in [&root.join("workspace"), &root.join("home"), &root.join("skills"), &cache] {
            fs::create_dir_all(folder).unwrap();
        }
        // All tests share compiled code, and only the first compiles it.
        std::os::unix::fs::symlink(cache, root.join("home/cache")).unwrap();
        let world = Self { _outside: outside, workspace: root.join("workspace") };
        world.install("probe.wasm", PROBE);
        static COMPILED: Once = Once::new();
        COMPILED.call_once(|| {
            // An earlier build's notes would hide a change in how manifests are made.
            let entries = |folder| fs::read_dir(folder).into_iter().flatten().flatten();
            for file in entries(world.path("../home/cache/code")).flat_map(|of| entries(of.path()))
            {
                if file.path().extension().is_some_and(|end| end != "cwasm") {
                    let _ = fs::remove_file(file.path());
                }
            }
            assert_eq!(world.run(&["list"]).code, 0);
        });
        world
    }

    pub(crate) fn with(files: &[(&str, &str)]) -> Self {
        let world = Self::new();
        files.iter().for_each(|(path, text)| world.write(path, text));
        world
    }

    pub(crate) fn path(&self, path: &str) -> PathBuf {
        self.workspace.join(path)
    }

    pub(crate) fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), contents).unwrap();
    }

    pub(crate) fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// Puts a file in the skills folder, which is outside the workspace.
    pub(crate) fn install(&self, name: &str, contents: impl AsRef<[u8]>) {
        self.write(&format!("../skills/{name}"), contents);
    }

    /// Writes the user's own `skillcell.toml`.
    pub(crate) fn configure(&self, toml: &str) {
        self.write("../home/config/skillcell.toml", toml);
    }

    pub(crate) fn tree(&self) -> Tree {
        tree(&self.workspace)
    }

    /// A host whose skills all have these settings, written as in `skillcell.toml`.
    pub(crate) fn host(&self, settings: &str) -> Host {
        let settings: Settings = toml::from_str(settings).unwrap();
        let host = Host::builder().workspace(&self.workspace).skills(self.path("../skills"));
        host.home(Home::under(self.path("../home"))).settings(settings).open().unwrap()
    }

    pub(crate) fn command(&self, args: &[&str]) -> Command {
        self.wrapped(&[], args)
    }

    /// The command, started through another program and its arguments.
    pub(crate) fn wrapped(&self, wrapper: &[&str], args: &[&str]) -> Command {
        let line =
            [wrapper, &[env!("CARGO_BIN_EXE_skillcell"), "--skills", "../skills"], args].concat();
        let mut command = Command::new(line[0]);
        command.args(&line[1..]).current_dir(&self.workspace).env_clear();
        command.env("HOME", self.path("../user")).env("SKILLCELL_HOME", self.path("../home"));
        command.envs(std::env::var_os(PREBUILT).map(|path| (PREBUILT, path)));
        command
    }

    /// Runs the command with all of the environment, which says where toolchains and packages are.
    pub(crate) fn with_toolchains(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_skillcell"));
        command.args(args).current_dir(&self.workspace).env("SKILLCELL_HOME", self.path("../home"));
        command
    }

    pub(crate) fn run_with_toolchains(&self, args: &[&str]) -> Ran {
        self.with_toolchains(args).output().unwrap().into()
    }

    pub(crate) fn run(&self, args: &[&str]) -> Ran {
        self.command(args).output().unwrap().into()
    }

    /// Runs `skillcell call SKILL TOOL --input INPUT`, given `"SKILL TOOL [OPTION…]"`.
    pub(crate) fn call(&self, words: &str, input: Value) -> Ran {
        self.call_command(words, input).output().unwrap().into()
    }

    pub(crate) fn call_command(&self, words: &str, input: Value) -> Command {
        let (words, input): (Vec<_>, _) = (words.split(' ').collect(), input.to_string());
        self.command(&[&["call"], &words[..], &["--input", &input]].concat())
    }

    /// Runs file operations in the guest with `**` granted, and gives the call's id.
    pub(crate) fn change(&self, ops: Value) -> String {
        let ran = self.call("probe files --allow-write ** --json", json!({ "ops": ops }));
        ran.succeeded().json()["id"].as_str().unwrap().into()
    }

    /// Runs, through a shell, the command that `ran` suggested after `label`.
    pub(crate) fn run_suggested(&self, ran: &Ran, label: &str) -> Ran {
        let line = ran.stderr.lines().find_map(|line| Some(line.split_once(label)?.1));
        let rest = line
            .and_then(|line| line.strip_prefix("skillcell "))
            .unwrap_or_else(|| panic!("{ran:#?}"));
        self.wrapped(&["/bin/sh", "-c", &format!("exec \"$0\" {rest}")], &[])
            .output()
            .unwrap()
            .into()
    }

    pub(crate) fn link(&self, path: &str, target: impl AsRef<Path>) {
        std::os::unix::fs::symlink(target, self.path(path)).unwrap();
    }

    /// The workspace's folder in the user's state.
    pub(crate) fn state(&self) -> PathBuf {
        fs::read_dir(self.path("../home/state/workspaces")).unwrap().next().unwrap().unwrap().path()
    }
}

/// Every path below a folder, with a file's text, `/` for a folder, or a link's target.
pub(crate) type Tree = BTreeMap<String, String>;

pub(crate) fn tree(root: &Path) -> Tree {
    let (mut tree, mut pending) = (Tree::new(), vec![root.to_owned()]);
    while let Some(folder) = pending.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let name = path.strip_prefix(root).unwrap().display().to_string();
            let contents = match fs::read_link(&path) {
                Ok(target) => format!("-> {}", target.display()),
                Err(_) if path.is_file() => {
                    String::from_utf8_lossy(&fs::read(path).unwrap()).into()
                }
                Err(_) => {
                    pending.extend(path.is_dir().then_some(path));
                    "/".into()
                }
            };
            tree.insert(name, contents);
        }
    }
    tree
}

/// A command that has ended.
#[derive(Debug)]
pub(crate) struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(Output { status, stdout, stderr }: Output) -> Self {
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code: status.code().unwrap_or(-1), stdout, stderr }
    }
}

impl Ran {
    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no JSON in {self:#?}"))
    }

    #[track_caller]
    pub(crate) fn succeeded(self) -> Self {
        assert_eq!(self.code, 0, "{self:#?}");
        self
    }

    /// Asserts the exit status, and that the one error message has each of `parts`.
    #[track_caller]
    pub(crate) fn failed(&self, code: i32, parts: &[&str]) {
        assert_eq!((self.code, self.stdout.as_str()), (code, ""), "{self:#?}");
        let messages = self.stderr.lines().filter(|line| line.starts_with("error")).count();
        assert_eq!(messages, 1, "{self:#?}");
        assert!(parts.iter().all(|part| self.stderr.contains(part)), "{parts:?} in {self:#?}");
    }
}

pub(crate) const ALL: &str = r#"write = ["**"]"#;

pub(crate) async fn probe(host: &Host, tool: &str, input: Value) -> Outcome {
    host.call("probe", tool, input, &Context::new()).await
}

/// Runs file operations in the guest. The data has each one's value, or the kind of its error.
pub(crate) async fn files(host: &Host, ops: Value) -> Outcome {
    succeeded(probe(host, "files", json!({ "ops": ops })).await)
}

#[track_caller]
pub(crate) fn succeeded(outcome: Outcome) -> Outcome {
    assert_eq!(outcome.status, Status::Success, "{}", outcome.message);
    outcome
}

#[track_caller]
pub(crate) fn assert_ends_as(outcome: &Outcome, kind: ErrorKind) {
    assert_eq!(outcome.error(), Some(kind), "{}", outcome.message);
    assert_eq!(outcome.changes, []);
}

/// An outcome's changes, as `created a.txt`.
pub(crate) fn changes(outcome: &Outcome) -> Vec<String> {
    outcome.changes.iter().map(|change| format!("{} {}", change.kind, change.path)).collect()
}

/// An outcome's denials, as `read .env`.
pub(crate) fn denials(outcome: &Outcome) -> Vec<String> {
    outcome.denied.iter().map(|one| format!("{} {}", one.capability, one.target)).collect()
}

/// A context in which `act` is done whenever the guest reaches a `"pause"`, while it waits.
pub(crate) fn at_pause(act: impl Fn(usize) + Send + Sync + 'static) -> Context {
    let pauses = AtomicUsize::new(0);
    Context::new().observed_by(Arc::new(move |_: &Context, event: Event<'_>| {
        if matches!(event, Event::Log { message: "pause", .. }) {
            act(pauses.fetch_add(1, Ordering::Relaxed));
        }
    }))
}

/// A started command, which is ended if the test fails before it does.
pub(crate) struct Running(pub Child);

impl Running {
    pub(crate) fn start(command: &mut Command) -> Self {
        Self(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap())
    }

    /// Reads standard error until `text` has come.
    pub(crate) fn wait_for(&mut self, text: &str) {
        read_until(self.0.stderr.as_mut().unwrap(), text);
    }

    /// Waits until it suspends itself, or else ends.
    pub(crate) fn stops_itself(&self) -> bool {
        let either = WaitIdOptions::STOPPED | WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        waitid(WaitId::Pid(Pid::from_child(&self.0)), either).unwrap().unwrap().stopped()
    }

    pub(crate) fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.0), signal).unwrap();
    }

    pub(crate) fn finish(mut self) -> Ran {
        let stdout = io::read_to_string(self.0.stdout.take().unwrap()).unwrap();
        let stderr = self.0.stderr.take().map(|stream| io::read_to_string(stream).unwrap());
        Ran {
            code: self.0.wait().unwrap().code().unwrap_or(-1),
            stdout,
            stderr: stderr.unwrap_or_default(),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// A started command whose standard input and error are a pseudo-terminal.
pub(crate) struct Terminal {
    pub running: Running,
    screen: File,
}

impl Terminal {
    /// It takes the command, which holds the terminal open and so would hide that this has ended.
    pub(crate) fn start(mut command: Command) -> Self {
        let screen = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        pty::grantpt(&screen).and_then(|()| pty::unlockpt(&screen)).unwrap();
        let name = pty::ptsname(&screen, []).unwrap().into_string().unwrap();
        let side = || File::options().read(true).write(true).open(&name).unwrap();
        let child = command.stdin(side()).stderr(side()).stdout(Stdio::piped()).spawn();
        Self { running: Running(child.unwrap()), screen: screen.into() }
    }

    /// Gives what is shown up to the end of `text`.
    pub(crate) fn wait_for(&mut self, text: &str) -> String {
        read_until(&self.screen, text)
    }

    pub(crate) fn enter(&mut self, line: &str) {
        self.screen.write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    pub(crate) fn finish(self) -> Ran {
        self.running.finish()
    }
}

/// Runs a command at a terminal, and answers its question.
pub(crate) fn at_terminal(command: Command, question: &str, answer: &str) -> Ran {
    let mut terminal = Terminal::start(command);
    terminal.wait_for(question);
    terminal.enter(answer);
    terminal.finish()
}

pub(crate) fn read_until(mut stream: impl Read, text: &str) -> String {
    let (mut seen, mut byte) = (Vec::new(), [0]);
    while !seen.ends_with(text.as_bytes()) {
        assert!(
            stream.read_exact(&mut byte).is_ok(),
            "no {text:?} in {}",
            String::from_utf8_lossy(&seen)
        );
        seen.extend(byte);
    }
    String::from_utf8_lossy(&seen).into()
}

/// The smallest skill, whose tool `run` answers with `version`. No two versions share a digest.
pub(crate) fn numbered(version: usize) -> Vec<u8> {
    let wat = include_str!("../guests/handmade.wat")
        .replace(r#"256) "0")"#, &format!(r#"256) "{version:8}")"#))
        .replace(r#""\00\01\00\00\01\00\00\00""#, r#""\00\01\00\00\08\00\00\00""#);
    wat::parse_str(wat).unwrap()
}

/// Waits for something that another thread or process is to bring about.
pub(crate) async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let wait = async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
    };
    assert!(tokio::time::timeout(Duration::from_mins(2), wait).await.is_ok(), "never: {what}");
}
