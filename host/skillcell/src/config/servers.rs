//! An MCP server, as under `[servers.NAME]`.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use skillcell_protocols::mcp::client::{Address, Options, ReadOnly};

use super::Timeout;

/// The keys, checked against each other. A mistake in those that may hold a token is reported at the
/// table's first line, so that the message does not show the token.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "ServerKeys")]
pub(crate) struct ServerSettings {
    pub place: Place,
    pub options: Options,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) enum Place {
    Program(Program),
    Web(Web),
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Program {
    pub command: String,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub pass_env: Vec<String>,
    pub cwd: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Web {
    pub url: String,
    pub headers: BTreeMap<String, String>,
    pub token_env: Option<String>,
}

impl Web {
    /// The address, with the value of `token_env` if there is one.
    pub(crate) fn address(&self, token: Option<&str>) -> Result<Address, String> {
        let address = Address::new(&self.url).and_then(|address| {
            let mut headers = self.headers.iter();
            let address = headers.try_fold(address, |at, (name, value)| at.header(name, value))?;
            token.into_iter().try_fold(address, Address::token)
        });
        address.map_err(|error| error.to_string())
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ServerKeys {
    command: Option<String>,
    args: Vec<String>,
    env: BTreeMap<String, String>,
    pass_env: Vec<String>,
    cwd: Option<String>,
    url: Option<String>,
    headers: BTreeMap<String, String>,
    token_env: Option<String>,
    token: Option<IgnoredAny>,
    read_only: Option<Tools>,
    timeout: Option<Timeout>,
    start_timeout: Option<Timeout>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "`read_only` takes true, false or a list of tools")]
enum Tools {
    All(bool),
    Only(Vec<String>),
}

impl TryFrom<ServerKeys> for ServerSettings {
    type Error = String;

    fn try_from(keys: ServerKeys) -> Result<Self, String> {
        let ServerKeys { command, args, env, pass_env, cwd, url, headers, token_env, .. } = keys;
        if keys.token.is_some() {
            return Err(
                "put the token in an environment variable, and name that as `token_env`".into()
            );
        }
        let is_name = |name: &String| !name.is_empty() && !name.contains(['=', '\0']);
        if !env.keys().chain(&pass_env).chain(&token_env).all(is_name) {
            return Err("the name of an environment variable cannot be empty or hold `=`".into());
        }
        let for_program =
            !(args.is_empty() && env.is_empty() && pass_env.is_empty()) || cwd.is_some();
        let for_web = !headers.is_empty() || token_env.is_some();
        let place = match (command.filter(|command| !command.is_empty()), url) {
            (Some(_), None) if for_web => Err("`headers` and `token_env` go with `url`"),
            (None, Some(_)) if for_program => {
                Err("`args`, `env`, `pass_env` and `cwd` go with `command`")
            }
            (Some(command), None) => {
                Ok(Place::Program(Program { command, args, env, pass_env, cwd }))
            }
            (None, Some(url)) => Ok(Place::Web(Web { url, headers, token_env })),
            _ => Err("a server needs one of `command` and `url`"),
        }?;
        if let Place::Web(web) = &place {
            web.address(web.token_env.as_ref().map(|_| "token"))?;
        }
        let usual = Options::default();
        let options = Options {
            timeout: keys.timeout.map_or(usual.timeout, |own| own.0),
            start_timeout: keys.start_timeout.map_or(usual.start_timeout, |own| own.0),
            read_only: match keys.read_only {
                Some(Tools::All(true)) => ReadOnly::All,
                Some(Tools::Only(tools)) => ReadOnly::Only(tools.into_iter().collect()),
                Some(Tools::All(false)) | None => usual.read_only,
            },
        };
        Ok(Self { place, options })
    }
}
