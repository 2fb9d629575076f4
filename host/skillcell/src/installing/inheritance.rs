//! Grants, trust and data go by a skill's name. None of them may pass to the next skill of that name.

use std::fs;
use std::io;
use std::path::Path;

use skillcell_core::{Digest, SkillName};

use super::InstallError;
use super::shelf::Shelf;
use crate::granting::edit;
use crate::layers::{Layers, places_in};
use crate::trust::Trust;
use crate::{Error, Scope, Settings};

/// What the user's own file grants to a skill of their own needs no trust, so cannot be forgotten.
pub(super) fn check_ungranted(
    layers: &Layers,
    scope: Scope,
    name: &SkillName,
) -> Result<(), InstallError> {
    let grants = |Settings { read, write, env, .. }: &Settings| {
        !env.is_empty() || read.iter().chain(write).any(|globs| !globs.is_empty())
    };
    match scope == Scope::User && layers.user.config.skill(name).is_some_and(grants) {
        true => Err(InstallError::Granted(name.clone())),
        false => Ok(()),
    }
}

pub(super) fn remove_settings(
    layers: &mut Layers,
    scope: Scope,
    name: &SkillName,
) -> Result<(), Error> {
    if layers.of(scope).config.skill(name).is_none() {
        return Ok(());
    }
    edit(layers, scope, name, |editor| {
        editor.remove_table();
        Ok(())
    })
}

/// Withdraws the trust in `name`, and sets its data aside, in each workspace that sees `shelf`.
pub(super) fn forget(
    layers: &mut Layers,
    shelf: &Shelf,
    name: &SkillName,
    digest: Option<Digest>,
) -> Result<(), Error> {
    let mut states = vec![layers.project.state.clone()];
    layers.project.trust.remove(name, "");
    if shelf.scope == Scope::User {
        layers.user.trust.remove(name, "");
        let all = states[0].parent().and_then(|all| fs::read_dir(all).ok());
        states.extend(all.into_iter().flatten().flatten().map(|state| state.path()));
    } else {
        // The rest of the user's own trust is for namesakes in other projects.
        let places = places_in(&shelf.folder, name).map(|path| path.display().to_string());
        let digest = digest.map(|digest| format!("{digest:?}"));
        places.iter().chain(&digest).for_each(|was| layers.user.trust.remove_tied(name, was));
    }
    layers.user.trust.save()?;
    for state in states.iter().filter(|state| state.is_dir()) {
        let mut trust = Trust::read(state)?;
        if trust.remove(name, "") {
            trust.save()?;
        }
        let data = state.join("data").join(name.as_str());
        set_aside(&data).map_err(|cause| Error::File { path: data, cause })?;
    }
    Ok(())
}

/// No skill's name has a dot, so none can reach it there.
fn set_aside(data: &Path) -> io::Result<()> {
    if !data.exists() {
        return Ok(());
    }
    let numbered = (2..).map(|number| format!("removed{number}"));
    let mut places =
        ["removed".into()].into_iter().chain(numbered).map(|end: String| data.with_extension(end));
    fs::rename(data, places.find(|place| !place.exists()).expect("there is no last number"))
}
