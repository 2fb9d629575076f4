//! A component of the `skillcell:skill` world, which describes its own tools and speaks JSON.

use std::time::Duration;

use skillcell_core::{Context, ErrorKind, Failure};
use wasmtime::Store;

use super::{LoadError, MAX_MANIFEST_BYTES};
use crate::guest::{Guest, Setup};
use crate::wit::SkillPre;
use crate::{Limits, Manifest, Sandbox};

pub(super) const INTERFACE: &str = "skillcell:skill/tools";

pub(super) async fn describe(
    skill: &SkillPre<Guest>,
    slots: u32,
    sandbox: &Sandbox,
) -> Result<Manifest, LoadError> {
    let json = ask(skill, slots, sandbox).await.map_err(LoadError::Describe)?;
    Manifest::parse(&json).map_err(LoadError::Manifest)
}

/// Listing runs this for every new skill, so its limits are tighter than a call's.
async fn ask(skill: &SkillPre<Guest>, slots: u32, sandbox: &Sandbox) -> Result<String, Failure> {
    let (timeout, result) = (Duration::from_secs(5), MAX_MANIFEST_BYTES as u64);
    let _slots = sandbox.0.admission.admit(slots, &Context::new()).await?;
    let cx = Context::new().within(timeout);
    let setup =
        Setup { limits: Limits { timeout, result, ..Limits::default() }, ..Setup::default() };
    let mut store = Guest::new(setup, &cx).into_store(skill.engine());
    let describe = async |store: &mut _| {
        let skill = skill.instantiate_async(&mut *store).await?;
        skill.skillcell_skill_tools().call_describe(store).await
    };
    let ended = Guest::guarded(&mut store, &cx, describe).await;
    let json = Guest::finish(store, ended, Store::into_data).0?;
    if json.len() > MAX_MANIFEST_BYTES {
        return Err(Failure::new(ErrorKind::TooLarge, "its manifest is over 1 MiB"));
    }
    Ok(json)
}
