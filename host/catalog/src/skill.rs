//! A loaded skill.

use std::sync::Arc;

use skillcell_core::{Guide, SkillName, Tool, did_you_mean};
use skillcell_package::Card;
use skillcell_sandbox::Manifest;
use skillcell_workspace::{Protected, Workspace};

use crate::contents::Contents;
use crate::offer::{Maker, Offer};
use crate::{CatalogError, Identity, Permit, Policy};

/// One version of a skill, with the grants that it had when it was asked for. Later changes to
/// either do not reach it.
pub struct Skill {
    contents: Arc<Contents>,
    identity: Identity,
    permit: Permit,
    offer: Offer,
}

impl Skill {
    pub(crate) fn new(
        identity: Identity,
        contents: Arc<Contents>,
        workspace: Arc<Workspace>,
        protected: Arc<Protected>,
        user: &dyn Policy,
    ) -> Self {
        let permit = user.permit(&identity, &protected);
        let access = permit.access(&identity.name, protected).into();
        let maker = Maker {
            identity: &identity,
            contents: &contents,
            permit: &permit,
            user,
            workspace,
            access,
        };
        Self { offer: maker.offer(), contents, identity, permit }
    }

    /// The same code in another workspace, under another policy. Nothing is loaded again.
    #[must_use]
    pub fn moved_to(&self, workspace: Arc<Workspace>, user: &dyn Policy) -> Self {
        let (identity, contents) = (self.identity.clone(), self.contents.clone());
        Self::new(identity, contents, workspace, user.protected().into(), user)
    }

    /// Its name, which is that of its file or folder.
    pub fn name(&self) -> &SkillName {
        &self.identity.name
    }

    /// Its `SKILL.md`, if it has one.
    pub fn card(&self) -> Option<&Card> {
        self.contents.folder.as_ref()?.card.as_ref()
    }

    /// Its instructions and files, if it has a `SKILL.md`.
    pub fn guide(&self) -> Option<Arc<dyn Guide>> {
        self.offer.guide.clone()
    }

    /// The paths of the files in its folder, if it is one.
    pub fn files(&self) -> &[String] {
        self.contents.folder.as_ref().map_or(&[], |folder| &folder.files)
    }

    /// Where it comes from, and the digest of its code.
    pub fn identity(&self) -> &Identity {
        &self.identity
    }

    /// What it says of itself.
    pub fn manifest(&self) -> &Manifest {
        &self.offer.manifest
    }

    /// What it may do.
    pub fn permit(&self) -> &Permit {
        &self.permit
    }

    /// Its tools, each named `SKILL__TOOL`.
    pub fn tools(&self) -> &[Arc<dyn Tool>] {
        &self.offer.tools
    }

    /// The tool that runs Python for it, if it has scripts or is the interpreter itself.
    pub fn python(&self) -> Option<&Arc<dyn Tool>> {
        self.offer.python.as_ref()
    }

    /// The tool with this bare name.
    pub fn tool(&self, name: &str) -> Result<&Arc<dyn Tool>, CatalogError> {
        let names = || self.manifest().tools.iter().map(|tool| tool.name.as_str());
        let index = names().position(|own| own == name);
        index.map(|index| &self.offer.tools[index]).ok_or_else(|| CatalogError::UnknownTool {
            skill: self.name().clone(),
            name: name.into(),
            hint: did_you_mean(name, names()),
        })
    }
}
