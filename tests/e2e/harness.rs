//! A workspace and a home for one test, with the `probe` guest installed and granted nothing.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::Once;

use serde_json::{Value, json};
use skillcell::{Context, ErrorKind, Home, Host, Outcome, Settings, Status};
use tempfile::TempDir;

pub(crate) const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
pub(crate) const PROBE: &[u8] = include_bytes!("../guests/built/probe.wasm");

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
        COMPILED.call_once(|| assert_eq!(world.run(&["list"]).code, 0));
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
        command
    }

    pub(crate) fn run(&self, args: &[&str]) -> Ran {
        self.command(args).output().unwrap().into()
    }

    /// Runs `skillcell call SKILL TOOL --input INPUT`, given `"SKILL TOOL [OPTION…]"`.
    pub(crate) fn call(&self, words: &str, input: Value) -> Ran {
        let (words, input): (Vec<_>, _) = (words.split(' ').collect(), input.to_string());
        self.run(&[&["call"], &words[..], &["--input", &input]].concat())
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
