//! Python scripts. The tests that need the real interpreter share one, which the first builds.

pub(crate) mod building;
mod confinement;
mod exec;
mod https;
mod parity;
mod run;
mod sdk;

use std::sync::Once;

use serde_json::Value;
use skillcell::{Context, Host, Outcome};

use crate::harness::World;

pub(crate) const CARD: &str =
    "---\nname: demo\ndescription: Shows what scripts can do.\n---\nRun them.";

/// A world with the interpreter in its cache, and the skill `demo` made of these files.
pub(crate) fn world_with(skill: &[(&str, &str)]) -> World {
    static BUILT: Once = Once::new();
    BUILT.call_once(|| {
        World::new().run_with_toolchains(&["exec", "python", "-c", "pass"]).succeeded();
    });
    let world = World::new();
    world.install("demo/SKILL.md", CARD);
    skill.iter().for_each(|(path, text)| world.install(&format!("demo/{path}"), text));
    world
}

async fn run(host: &Host, skill: &str, input: Value) -> Outcome {
    host.call(skill, "run", input, &Context::new()).await
}
