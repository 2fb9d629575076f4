//! Python scripts. The tests that need the real interpreter share one, which the first builds.

pub(crate) mod building;
mod confinement;
mod exec;
mod https;
mod parity;
mod run;

use std::process::Command;
use std::sync::Once;

use serde_json::Value;
use skillcell::{Context, Host, Outcome};

use crate::harness::{Ran, World};

pub(crate) const CARD: &str =
    "---\nname: demo\ndescription: Shows what scripts can do.\n---\nRun them.";

/// A world with the interpreter in its cache, and the skill `demo` made of these files.
fn world_with(skill: &[(&str, &str)]) -> World {
    static BUILT: Once = Once::new();
    BUILT.call_once(|| {
        let world = World::new();
        // With all of the environment, which says where Python is and how pip finds packages.
        let mut command = Command::new(env!("CARGO_BIN_EXE_skillcell"));
        command.args(["exec", "python", "-c", "pass"]).current_dir(&world.workspace);
        Ran::from(command.env("SKILLCELL_HOME", world.path("../home")).output().unwrap())
            .succeeded();
    });
    let world = World::new();
    world.install("demo/SKILL.md", CARD);
    skill.iter().for_each(|(path, text)| world.install(&format!("demo/{path}"), text));
    world
}

async fn run(host: &Host, skill: &str, input: Value) -> Outcome {
    host.call(skill, "run", input, &Context::new()).await
}
