//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use skillcell::mcp::{Address, Listing};
use skillcell::{Capability, Glob, Grants, HostGrant, Id, Settings, Size, SkillName, Timeout};

use crate::{author, install};

/// Runs AI-agent skills as sandboxed WebAssembly components.
#[derive(Parser)]
#[command(
    version,
    after_help = "Example:\n  skillcell call search ranked --input '{\"query\": \"budget\"}'"
)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub(crate) struct Common {
    /// The folder that skills work in [default: the current one]
    #[arg(long, global = true, value_name = "DIR")]
    pub workspace: Option<PathBuf>,
    /// Another folder of skills, beside the workspace's skills/ and .agents/skills/
    #[arg(long, global = true, value_name = "DIR")]
    pub skills: Vec<PathBuf>,
    /// Print the whole result as JSON
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// List the skills and MCP servers, with their tools
    #[command(after_help = "Example:\n  skillcell list --skills ~/my-skills")]
    List,
    /// Show a skill's tools, their inputs, and what it may do
    #[command(after_help = "Example:\n  skillcell show table")]
    Show {
        /// A skill's or a server's name, or the path of a skill's file or folder
        skill: String,
    },
    /// Call one tool of a skill or a server
    #[command(
        after_help = "Example:\n  skillcell call files read --input '{\"path\": \"README.md\"}'"
    )]
    Call {
        /// A skill's or a server's name, or the path of a skill's file or folder
        skill: String,
        /// One of its tools
        tool: String,
        /// The input: JSON, @FILE, or - for standard input
        #[arg(long, value_name = "JSON", default_value = "{}")]
        input: String,
        /// Show the changes as a diff, and keep them for `apply`
        #[arg(long)]
        dry_run: bool,
        #[command(flatten)]
        allowed: Allowed,
    },
    /// Run a skill's Python script in the sandbox, as `python` would run it outside
    #[command(
        after_help = "Example:\n  skillcell exec --allow-read form.pdf pdf scripts/check.py form.pdf"
    )]
    Exec {
        /// A skill's name or the path of its folder, or `python` for code of your own
        skill: String,
        /// SCRIPT, -m MODULE, -c CODE, or - for a script on standard input; then its own arguments
        #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
        #[arg(value_name = "SCRIPT")]
        words: Vec<String>,
        /// Keep its changes whatever its exit code
        #[arg(long)]
        keep_on_failure: bool,
        #[command(flatten)]
        allowed: Allowed,
    },
    /// Give a task to a model, with the skills as its tools, or chat with it
    #[command(
        after_help = "Example:\n  skillcell agent \"Total the amounts in sales.csv\" --model ollama/qwen3"
    )]
    Agent(crate::agent::Options),
    /// Run a flow of tool steps
    #[command(
        after_help = "Example:\n  skillcell run report.toml --input '{\"folder\": \"sales\"}'"
    )]
    Run {
        /// The flow's TOML file
        flow: PathBuf,
        /// The flow's inputs: JSON, @FILE, or - for standard input
        #[arg(long, value_name = "JSON", default_value = "{}")]
        input: String,
        #[command(flatten)]
        allowed: Allowed,
    },
    /// Serve the skills to an MCP client, on standard input and output or over HTTP
    #[command(after_help = "Example:\n  skillcell mcp --workspace ~/notes --except files__delete")]
    Mcp {
        /// Listen on this port or loopback address. Clients need a bearer token: SKILLCELL_MCP_TOKEN,
        /// or else one that is generated
        #[arg(long, value_name = "ADDR")]
        http: Option<Address>,
        #[command(flatten)]
        offered: Offered,
        #[command(flatten)]
        allowed: Allowed,
    },
    /// Install a skill, and pin it in skillcell.lock
    #[command(
        after_help = "Example:\n  skillcell add https://github.com/anthropics/skills/tree/main/skills/pdf"
    )]
    Add(install::Add),
    /// Fetch added skills again, and show what changed
    #[command(after_help = "Example:\n  skillcell update report --with jinja2")]
    Update(install::Update),
    /// Bring back missing or altered skills, exactly as skillcell.lock pins them
    #[command(after_help = "Example:\n  skillcell restore")]
    Restore(install::Restore),
    /// Delete a skill, with its grants
    #[command(after_help = "Example:\n  skillcell remove report")]
    Remove(install::Remove),
    /// Give a skill lasting access
    #[command(
        after_help = "Example:\n  skillcell grant report --read 'docs/**' --write out --net api.example.com"
    )]
    Grant {
        /// A skill's name, or the path of its file or folder
        skill: String,
        #[command(flatten)]
        access: Access,
        /// Change your own skillcell.toml, for every workspace, and not the project's
        #[arg(long)]
        global: bool,
    },
    /// Take access from a skill: all of it, unless some is named. Or withdraw trust in a server
    #[command(after_help = "Example:\n  skillcell revoke report --net api.example.com")]
    Revoke {
        /// A skill's or a server's name, or `agents` for the project's agents and models
        skill: SkillName,
        #[command(flatten)]
        access: Access,
        /// Change your own skillcell.toml, for every workspace, and not the project's
        #[arg(long)]
        global: bool,
    },
    /// Accept the project's settings or a server, and renew the grants of skills whose code has changed
    #[command(after_help = "Example:\n  skillcell trust report")]
    Trust {
        /// One skill's name or path, or one server's name [default: all skills, agents and models, and ask about each server]
        skill: Option<String>,
    },
    /// Run a skill by itself, on the cases in its cases.toml
    #[command(after_help = "Example:\n  skillcell test skills/words 'missing file'")]
    Test(crate::test::Test),
    /// Start a skill of your own, with one tool and its test cases
    #[command(after_help = "Example:\n  skillcell new skills/words --lang python")]
    New(author::New),
    /// Build a skill from its source. This runs the language's own tools, outside the sandbox
    #[command(after_help = "Example:\n  skillcell build skills/words --watch")]
    Build(author::Build),
    /// Show which languages can be built here, and how to install the rest
    #[command(after_help = "Example:\n  skillcell doctor")]
    Doctor,
    /// Sign a skill and put it in an OCI registry
    #[command(after_help = "Example:\n  skillcell publish ./report oci://ghcr.io/acme/report:1.0")]
    Publish(crate::publish::Publish),
    /// Land the changes of a dry run, or of a script or command that exited with an error
    #[command(after_help = "Example:\n  skillcell apply 01MBAS34V8D0CESK90CW2MDEBN")]
    Apply {
        /// The id that it printed
        id: Id,
        #[command(flatten)]
        allowed: Allowed,
    },
    /// Take back the changes of a call or of a whole run
    #[command(after_help = "Example:\n  skillcell undo")]
    Undo {
        /// An id from `skillcell runs` [default: the latest run that changed anything]
        id: Option<Id>,
    },
    /// List the latest runs and calls
    #[command(after_help = "Example:\n  skillcell runs show 01MBAS34V8D0CESK90CW2MDEBN")]
    Runs {
        #[command(subcommand)]
        action: Option<RunAction>,
    },
    /// List agents' latest conversations, or show or delete one
    #[command(after_help = "Example:\n  skillcell conversations")]
    Conversations {
        #[command(subcommand)]
        action: Option<crate::conversations::Action>,
    },
    /// List, search or delete what agents have remembered of this workspace
    #[command(after_help = "Example:\n  skillcell memory search 'release day'")]
    Memory {
        #[command(subcommand)]
        action: Option<crate::memory::Action>,
    },
}

#[derive(Subcommand)]
pub(crate) enum RunAction {
    /// Show each call of a run, with its changes and denials
    Show { id: Id },
    /// Keep a run from being pruned
    Save { id: Id },
    /// Let a run be pruned, even if it never finished
    Unsave { id: Id },
}

#[derive(Args)]
pub(crate) struct Offered {
    /// Offer only these skills and tools
    #[arg(long, value_name = "SKILL[__TOOL]", value_delimiter = ',')]
    pub only: Vec<String>,
    /// Do not offer these skills and tools
    #[arg(long, value_name = "SKILL[__TOOL]", value_delimiter = ',')]
    pub except: Vec<String>,
    /// Offer this skill's tools under their own names, with no `SKILL__`
    #[arg(long, value_name = "SKILL")]
    pub unprefixed: Option<SkillName>,
    /// List `all` tools, or a `search` tool and a call tool; `auto` lists up to 40
    #[arg(long, value_name = "HOW", default_value = "auto")]
    pub list: Listing,
}

#[derive(Args)]
pub(crate) struct Access {
    /// Reading these workspace paths
    #[arg(long, value_name = "GLOB")]
    read: Vec<Glob>,
    /// Reading and writing these workspace paths
    #[arg(long, value_name = "GLOB")]
    write: Vec<Glob>,
    /// Sending HTTP requests to this host
    #[arg(long, value_name = "HOST[:PORT]")]
    net: Vec<HostGrant>,
    /// Seeing this environment variable
    #[arg(long, value_name = "NAME")]
    env: Vec<String>,
    /// Using this secret, which [secrets.NAME] defines
    #[arg(long, value_name = "NAME")]
    secret: Vec<String>,
    /// Keeping its grants when it is rebuilt, for a skill that you write yourself
    #[arg(long)]
    own: bool,
}

impl Access {
    /// What the options name, if they name anything.
    pub(crate) fn grants(&self) -> Option<Grants> {
        fn each(
            capability: Capability,
            values: &[impl ToString],
        ) -> impl Iterator<Item = (Capability, String)> {
            values.iter().map(move |value| (capability, value.to_string()))
        }
        let paths = each(Capability::Read, &self.read).chain(each(Capability::Write, &self.write));
        let names = each(Capability::Env, &self.env).chain(each(Capability::Secret, &self.secret));
        let access: Vec<_> = paths.chain(each(Capability::Net, &self.net)).chain(names).collect();
        (self.own || !access.is_empty()).then_some(Grants { access, own: self.own })
    }
}

#[derive(Args)]
#[command(next_help_heading = "Grants and limits, for every skill in this command")]
pub(crate) struct Allowed {
    /// Let skills read these workspace paths
    #[arg(long, value_name = "GLOB")]
    allow_read: Vec<Glob>,
    /// Let skills read and write these workspace paths
    #[arg(long, value_name = "GLOB")]
    allow_write: Vec<Glob>,
    /// Let skills send HTTP requests to this host
    #[arg(long, value_name = "HOST[:PORT]")]
    allow_net: Vec<HostGrant>,
    /// The time for each call [default: 30s]
    #[arg(long, value_name = "TIME")]
    timeout: Option<Timeout>,
    /// The fuel for each call: about one unit an instruction
    #[arg(long, value_name = "N")]
    fuel: Option<u64>,
    /// The memory for each call [default: 256MiB]
    #[arg(long, value_name = "SIZE")]
    memory: Option<Size>,
}

impl From<Allowed> for Settings {
    fn from(
        Allowed { allow_read, allow_write, allow_net, timeout, fuel, memory }: Allowed,
    ) -> Self {
        let (read, write) = (Some(allow_read), Some(allow_write));
        Self { read, write, net: allow_net, timeout, fuel, memory, ..Self::default() }
    }
}
