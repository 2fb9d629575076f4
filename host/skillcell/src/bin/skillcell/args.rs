//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use skillcell::agent::Agent;
use skillcell::{Builder, Glob, Host, Settings, Size, Timeout};

/// Runs AI-agent skills as sandboxed WebAssembly components.
#[derive(Parser)]
#[command(
    version,
    after_help = "Example:\n  skillcell call search ranked --input '{\"query\": \"budget\"}'"
)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// The folder that skills work in [default: the current one]
    #[arg(long, global = true, value_name = "DIR")]
    workspace: Option<PathBuf>,
    /// Another folder of skills, beside the workspace's skills/ and .agents/skills/
    #[arg(long, global = true, value_name = "DIR")]
    skills: Vec<PathBuf>,
    /// Print the whole result as JSON
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// List the skills and their tools
    #[command(after_help = "Example:\n  skillcell list --skills ~/my-skills")]
    List,
    /// Show a skill's tools, their inputs, and what it may do
    #[command(after_help = "Example:\n  skillcell show table")]
    Show {
        /// A skill's name, or the path of its file or folder
        skill: String,
    },
    /// Call one tool of a skill
    #[command(
        after_help = "Example:\n  skillcell call files read --input '{\"path\": \"README.md\"}'"
    )]
    Call {
        /// A skill's name, or the path of its file or folder
        skill: String,
        /// One of its tools
        tool: String,
        /// The input: JSON, @FILE, or - for standard input
        #[arg(long, value_name = "JSON", default_value = "{}")]
        input: String,
        /// Say what would change, and change nothing
        #[arg(long)]
        dry_run: bool,
        #[command(flatten)]
        allowed: Allowed,
    },
    /// Give a task to a model, with the skills as its tools
    #[command(
        after_help = "Example:\n  skillcell agent \"Total the amounts in sales.csv\" \\\n    \
        --model compatible/qwen3 --base-url http://localhost:8080/v1"
    )]
    Agent {
        /// What to do
        task: String,
        /// The model to use
        #[arg(long, env = "SKILLCELL_MODEL", value_name = "PROVIDER/NAME")]
        model: Option<String>,
        /// Where the model's API is
        #[arg(long, env = "SKILLCELL_BASE_URL", hide_env_values = true, value_name = "URL")]
        base_url: Option<String>,
        /// The most requests to make of the model
        #[arg(long, value_name = "N", default_value_t = Agent::DEFAULT_MAX_STEPS)]
        max_steps: u32,
        #[command(flatten)]
        allowed: Allowed,
    },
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

impl Cli {
    /// The host that the options ask for.
    pub(crate) fn host(&self) -> Builder {
        let host = self.skills.iter().fold(Host::builder(), Builder::skills);
        self.workspace.iter().fold(host, Builder::workspace)
    }
}

impl From<Allowed> for Settings {
    fn from(Allowed { allow_read, allow_write, timeout, fuel, memory }: Allowed) -> Self {
        let (read, write) = (Some(allow_read), Some(allow_write));
        Self { read, write, timeout, fuel, memory, ..Self::default() }
    }
}
