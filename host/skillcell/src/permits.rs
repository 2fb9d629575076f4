//! What each skill may do, from the user's settings, the project's and the command's.

use skillcell_catalog::{Origin, Permit, Policy};
use skillcell_core::{Digest, SkillName};
use skillcell_workspace::Glob;

use crate::Settings;
use crate::config::Config;

/// Grants add up. Of limits, the last one that is set holds.
pub(crate) struct Layers {
    pub user: Config,
    pub project: Config,
    /// For every skill.
    pub command: Settings,
}

impl Policy for Layers {
    fn permit(&self, name: &SkillName, origin: &Origin, _: Digest) -> Permit {
        let lasting = [&self.user, &self.project].map(|config| config.skill(name));
        let lasting = || lasting.into_iter().flatten();

        let mut permit = Permit::default();
        // Settings replace what a bundled skill starts with, or nothing could narrow it.
        if !lasting().any(|settings| settings.read.is_some() || settings.write.is_some()) {
            (permit.read, permit.write) = starting_grants(name, origin);
        }
        for settings in lasting().chain([&self.command]) {
            permit.read.extend(settings.read.iter().flatten().cloned());
            permit.write.extend(settings.write.iter().flatten().cloned());
            permit.env.extend(settings.env.iter().cloned());
            permit.limits = settings.limits_over(permit.limits);
        }
        permit
    }
}

/// What a skill may read and write before the user has said anything.
fn starting_grants(name: &SkillName, origin: &Origin) -> (Vec<Glob>, Vec<Glob>) {
    match (origin, name.as_str()) {
        (Origin::Bundled(_), "files" | "table") => (vec![], vec![Glob::everything()]),
        (Origin::Bundled(_), "search") => (vec![Glob::everything()], vec![]),
        _ => (vec![], vec![]),
    }
}
