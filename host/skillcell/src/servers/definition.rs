//! What a server's settings come to in one workspace, and whether the user has agreed to that.

use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::json;
use skillcell_core::{Digest, ErrorKind, Failure, SkillName};
use skillcell_protocols::mcp::client::{Address, Endpoint, Launch, Options, ReadOnly};
use skillcell_workspace::Workspace;

use crate::config::{Place, Program, ServerSettings};
use crate::layers::Layers;
use crate::{Scope, Timeout};

/// An argument that ends in one of these is taken for code. Any other file may be data, which changes.
const SCRIPTS: [&str; 14] =
    ["bash", "cjs", "go", "jar", "js", "mjs", "mts", "php", "pl", "py", "rb", "sh", "ts", "wasm"];

pub(super) struct Definition {
    pub name: SkillName,
    pub scope: Scope,
    pub settings: ServerSettings,
    /// Of the settings and the code.
    pub digest: Digest,
    /// For a program, all but the variables that it is passed.
    launch: Launch,
    /// The program and the scripts that it is given, where the workspace decides what those are.
    code: Vec<(Option<Digest>, PathBuf)>,
    needs_trust: bool,
}

impl Definition {
    pub(super) fn of(
        layers: &Layers,
        scope: Scope,
        name: &SkillName,
        workspace: &Workspace,
    ) -> Option<Self> {
        let settings = layers.of(scope).config.server(name.as_str())?.clone();
        let is_inside = |path: &Path| {
            path.starts_with(workspace.path()) || !workspace.places_of(path).is_empty()
        };
        let (mut launch, mut code) = (Launch::default(), Vec::new());
        let mut needs_trust = scope == Scope::Project;
        if let Place::Program(program) = &settings.place {
            let cwd = match (&program.cwd, scope) {
                (Some(cwd), _) => workspace.path().join(cwd).components().collect(),
                (None, Scope::Project) => workspace.path().into(),
                // In a stranger's project, `python -m x` and `npx x` would run the stranger's `x`.
                (None, Scope::User) => own_folder(layers, name),
            };
            launch = program.launch(cwd);
            let scripts = launch.args.iter().map(|arg| launch.cwd.join(arg).components().collect());
            let files = [launch.command.clone()].into_iter().filter(|path| path.is_absolute());
            let files = files.chain(scripts.filter(|path: &PathBuf| is_script(path)));
            code.extend(files.filter(|path| is_inside(path)).map(|path| (digest(&path), path)));
            needs_trust |= !code.is_empty() || (program.cwd.is_some() && is_inside(&launch.cwd));
        }
        let digests: Vec<_> = code.iter().map(|(digest, _)| digest).collect();
        let all = json!([settings.place, options_in_words(&settings.options), digests]);
        let (name, digest) = (name.clone(), Digest::of(all.to_string()));
        Some(Self { name, scope, settings, digest, launch, code, needs_trust })
    }

    /// Trust in a server is for one workspace, whichever file defines it.
    pub(super) fn is_trusted(&self, layers: &Layers) -> bool {
        !self.needs_trust || layers.project.trust.covers_server(&self.name, self.scope, self.digest)
    }

    pub(super) fn trust(&self, layers: &mut Layers) {
        layers.project.trust.add_server(&self.name, self.scope, self.digest);
    }

    /// The command, or where the URL leads. Neither holds a token.
    pub(super) fn target(&self) -> String {
        match &self.settings.place {
            Place::Program(program) => program.command.clone(),
            Place::Web(web) => web.address(None).map(|at| at.origin()).unwrap_or_default(),
        }
    }

    /// What the user is asked to trust, a line each. A project's settings are given in full. The
    /// arguments and variables in the user's own file are left out, since people put tokens there.
    pub(super) fn in_words(&self) -> Vec<String> {
        let keys = match &self.settings.place {
            Place::Program(Program { command, args, env, pass_env, .. }) => {
                let cwd = self.launch.cwd.to_string_lossy();
                let projects =
                    |value| if self.scope == Scope::Project { value } else { json!(null) };
                let (args, env) = (projects(json!(args)), projects(json!(env)));
                json!({ "command": command, "args": args, "cwd": cwd, "env": env, "pass_env": pass_env })
            }
            Place::Web(web) => json!({
                "url": web.address(None).ok().as_ref().map(Address::url),
                "headers": web.headers,
                "token_env": web.token_env,
            }),
        };
        let keys = keys.as_object().into_iter().flatten();
        let keys = keys.filter(|(_, value)| ![json!(null), json!([]), json!({})].contains(value));
        let code = self.code.iter().map(|(digest, path)| match digest {
            Some(digest) => format!("the code in {}, sha256:{digest:.16}", path.display()),
            None => format!("the code in {}, which cannot be read", path.display()),
        });
        let keys = keys.map(|(key, value)| format!("{key} = {value}"));
        keys.chain(options_in_words(&self.settings.options)).chain(code).collect()
    }

    /// Reads the variables that the server is passed.
    pub(super) fn endpoint(&self, layers: &Layers) -> Result<Endpoint, Failure> {
        let cannot = |why: String| {
            let message = format!("the server `{}` cannot be used: {why}", self.name);
            Failure::new(ErrorKind::Unavailable, message)
        };
        let variable = |name: &String| {
            let value = std::env::var_os(name).filter(|value| !value.is_empty());
            value.ok_or_else(|| cannot(format!("set the environment variable {name}")))
        };
        match &self.settings.place {
            Place::Program(program) => {
                if self.launch.cwd == own_folder(layers, &self.name) {
                    // If this fails, so does the start, and that names the folder.
                    let _ = std::fs::create_dir_all(&self.launch.cwd);
                }
                let passed =
                    program.pass_env.iter().map(|name| Ok((name.clone(), variable(name)?)));
                let secret_env = passed.collect::<Result<_, Failure>>()?;
                Ok(Endpoint::Command(Launch { secret_env, ..self.launch.clone() }))
            }
            Place::Web(web) => {
                let token = web.token_env.as_ref().map(variable).transpose()?;
                let token = token.as_ref().map(|token| token.to_string_lossy());
                web.address(token.as_deref()).map(Endpoint::Http).map_err(cannot)
            }
        }
    }
}

impl Program {
    /// The command is looked up here, so that the file which is trusted is the one that runs.
    fn launch(&self, cwd: PathBuf) -> Launch {
        let path = self.env.get("PATH").map(OsString::from).or_else(|| {
            // A relative folder would be looked for in the project.
            let ours = std::env::var_os("PATH")?;
            std::env::join_paths(std::env::split_paths(&ours).filter(|at| at.is_absolute())).ok()
        });
        let command = if self.command.contains('/') {
            cwd.join(&self.command).components().collect()
        } else {
            let folders = path.iter().flat_map(std::env::split_paths);
            let mut files = folders.map(|folder| cwd.join(folder).join(&self.command));
            files.find(|file| is_executable(file)).unwrap_or(self.command.clone().into())
        };
        let env = self.env.iter().map(|(name, value)| (name.clone(), value.into()));
        let env = env.chain(path.map(|path| ("PATH".into(), path))).collect();
        Launch { command, args: self.args.clone(), env, secret_env: Vec::new(), cwd }
    }
}

fn own_folder(layers: &Layers, name: &SkillName) -> PathBuf {
    let folder = layers.user.state.join("servers").join(name.as_str());
    std::path::absolute(&folder).unwrap_or(folder)
}

/// Those that are not the defaults.
fn options_in_words(options: &Options) -> Vec<String> {
    let usual = Options::default();
    let read_only = match &options.read_only {
        ReadOnly::All => Some("read_only = true".into()),
        ReadOnly::Only(tools) => {
            (!tools.is_empty()).then(|| format!("read_only = {}", json!(tools)))
        }
    };
    let times = [
        ("timeout", options.timeout, usual.timeout),
        ("start_timeout", options.start_timeout, usual.start_timeout),
    ];
    let times = times.into_iter().filter(|(_, own, usual)| own != usual);
    let times = times.map(|(key, own, _)| format!("{key} = \"{}\"", Timeout(own)));
    read_only.into_iter().chain(times).collect()
}

fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

fn is_script(path: &Path) -> bool {
    let has_ending = path.extension().is_some_and(|end| SCRIPTS.iter().any(|own| end == *own));
    (has_ending && path.is_file()) || is_executable(path)
}

/// A stranger's link may lead to a pipe, or to a file of the kernel's that never ends.
fn digest(path: &Path) -> Option<Digest> {
    let length = path.metadata().ok().filter(|file| file.is_file())?.len();
    Digest::of_reader(File::open(path).ok()?.take(length)).ok()
}
