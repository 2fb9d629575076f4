//! The user's login for one registry. A stranger's lock file can name any registry, so every source
//! says which one it is for.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, fs};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use super::RegistryError;

const VARIABLES: [&str; 3] =
    ["SKILLCELL_REGISTRY", "SKILLCELL_REGISTRY_USER", "SKILLCELL_REGISTRY_PASSWORD"];
/// What Docker files its own registry's login under.
const DOCKER_HUB: &str = "https://index.docker.io/v1/";

/// It has no `Debug`, so that it cannot be logged.
pub(super) struct Login {
    pub user: String,
    pub password: String,
    /// Where it was found, for messages.
    pub from: String,
}

impl Login {
    /// Looks in the environment, and then where `docker login` keeps logins.
    pub(super) fn find(registry: &str) -> Result<Option<Self>, RegistryError> {
        let from = "SKILLCELL_REGISTRY_USER and SKILLCELL_REGISTRY_PASSWORD".into();
        match VARIABLES.map(variable) {
            [Some(host), Some(user), Some(password)] if names(&host, registry) => {
                Ok(Some(Self { user, password, from }))
            }
            [Some(host), ..] if names(&host, registry) => {
                Err(RegistryError::Credentials { from, why: "set both of them".into() })
            }
            _ => Self::of_docker(registry),
        }
    }

    fn of_docker(registry: &str) -> Result<Option<Self>, RegistryError> {
        let folder = variable("DOCKER_CONFIG").map(PathBuf::from);
        let Some(folder) = folder.or_else(|| Some(env::home_dir()?.join(".docker"))) else {
            return Ok(None);
        };
        let path = folder.join("config.json");
        let from = path.display().to_string();
        let config = match fs::read(path).and_then(|text| Ok(serde_json::from_slice(&text)?)) {
            Ok(config) => config,
            Err(why) if why.kind() == io::ErrorKind::NotFound => Value::Null,
            Err(why) => return Err(RegistryError::Credentials { from, why: why.to_string() }),
        };
        let entry = |table: &str| {
            let mut entries = config[table].as_object()?.iter();
            entries.find_map(|(host, entry)| names(host, registry).then_some(entry))
        };
        let helper = entry("credHelpers").unwrap_or(&config["credsStore"]).as_str();
        let helped = helper.and_then(|helper| Self::of_helper(helper, registry));
        Ok(helped.or_else(|| {
            let pair = STANDARD.decode(entry("auths")?["auth"].as_str()?).ok()?;
            let (user, password) = str::from_utf8(&pair).ok()?.split_once(':')?;
            Some(Self { user: user.into(), password: password.into(), from })
        }))
    }

    /// A helper fails when it has no login, which a public repository does not need.
    fn of_helper(helper: &str, registry: &str) -> Option<Self> {
        let from = format!("docker-credential-{helper}");
        let mut command = Command::new(&from);
        command.arg("get").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().ok()?;
        let server = if names(DOCKER_HUB, registry) { DOCKER_HUB } else { registry };
        let asked = child.stdin.take()?.write_all(server.as_bytes());
        let answer = asked.and(child.wait_with_output()).ok()?.stdout;
        let answer: Value = serde_json::from_slice(&answer).ok()?;
        let field = |name: &str| answer[name].as_str().map(String::from);
        Some(Self { user: field("Username")?, password: field("Secret")?, from })
    }
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// Whether `key`, which is a host and port or a whole address, stands for `registry`.
fn names(key: &str, registry: &str) -> bool {
    let bare = key.split_once("://").map_or(key, |(_, rest)| rest);
    match bare.split('/').next().unwrap_or_default() {
        "index.docker.io" => registry == "docker.io",
        host => host.eq_ignore_ascii_case(registry),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_login_is_for_exactly_one_host_and_port() {
        assert!(names("https://example.com/v2/", "example.com") && names(DOCKER_HUB, "docker.io"));
        for other in ["example.com:444", "a.example.com", "example.com.example.net"] {
            assert!(!names("example.com", other) && !names(other, "example.com"), "{other}");
        }
    }
}
