//! The settings that the user has agreed to.
//!
//! They are listed one by one, so that agreeing to one grant says nothing of the rest of a file, and
//! a file that changes needs agreement only to what is new in it.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use skillcell_catalog::Identity;
use skillcell_core::{Digest, SkillName};
use skillcell_package::Pin;

use crate::config::replace_file;
use crate::{Error, Proposal, Scope};

pub(crate) const FILE_NAME: &str = "trust.json";
const FORMAT: u32 = 1;
/// No setting of a skill that is called `agents` starts like this.
const PROPOSED: &str = "the project's setting ";

/// The list for one `skillcell.toml`. It is kept in the user's state, where no project can reach it.
#[derive(Clone)]
pub(crate) struct Trust {
    path: PathBuf,
    trusted: BTreeSet<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    format: u32,
    trusted: T,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Entry {
    skill: SkillName,
    setting: String,
    /// What the skill was when the user agreed: its digest or, for `own`, its path.
    was: String,
    /// The file or folder that had that digest, so that a namesake's build does not renew it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    place: Option<String>,
}

/// What a setting's trust is tied to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tie {
    Name,
    Code,
    Place,
}

/// A setting that widens what a skill may do.
#[derive(Clone, Debug)]
pub(crate) struct Claim {
    /// Such as `net = "example.com"`.
    pub setting: String,
    pub tie: Tie,
}

impl Trust {
    pub(crate) fn read(folder: &Path) -> Result<Self, Error> {
        let path = folder.join(FILE_NAME);
        let read = || match std::fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(BTreeSet::new()),
            bytes => match serde_json::from_slice::<Stored<serde_json::Value>>(&bytes?)? {
                Stored { format: FORMAT, trusted } => Ok(serde_json::from_value(trusted)?),
                _ => Err(io::Error::other("it is from a newer skillcell; upgrade to use it")),
            },
        };
        let trusted = read().map_err(|cause| Error::File { path: path.clone(), cause })?;
        Ok(Self { path, trusted })
    }

    pub(crate) fn covers(&self, skill: &Identity, claim: &Claim) -> bool {
        let wanted = Entry::new(skill, claim);
        let still_holds = |own: &Entry| claim.tie == Tie::Name || own.was == wanted.was;
        self.trusted.iter().any(|own| own.is_about(&wanted) && still_holds(own))
    }

    pub(crate) fn add(&mut self, skill: &Identity, claim: &Claim) {
        self.insert(Entry::new(skill, claim));
    }

    /// Moves what was agreed to for the skill at `place` to its new code, and gives those settings.
    pub(crate) fn renew(&mut self, place: &Path, digest: Digest) -> Vec<String> {
        let (place, was) = (Some(place.display().to_string()), format!("{digest:?}"));
        let has_lapsed = |own: &Entry| own.place == place && own.was != was;
        let lapsed = Vec::from_iter(self.trusted.extract_if(.., has_lapsed));
        let settings = lapsed.iter().map(|own| own.setting.clone()).collect();
        self.trusted.extend(lapsed.into_iter().map(|own| Entry { was: was.clone(), ..own }));
        settings
    }

    pub(crate) fn covers_server(&self, name: &SkillName, scope: Scope, digest: Digest) -> bool {
        self.trusted.contains(&Entry::of_server(name, scope, digest))
    }

    pub(crate) fn add_server(&mut self, name: &SkillName, scope: Scope, digest: Digest) {
        self.insert(Entry::of_server(name, scope, digest));
    }

    pub(crate) fn covers_source(&self, name: &SkillName, pin: &Pin) -> bool {
        self.trusted.contains(&Entry::of_source(name, pin))
    }

    pub(crate) fn add_source(&mut self, name: &SkillName, pin: &Pin) {
        self.insert(Entry::of_source(name, pin));
    }

    pub(crate) fn covers_proposal(&self, proposal: &Proposal) -> bool {
        self.trusted.contains(&Entry::of_proposal(proposal))
    }

    pub(crate) fn add_proposal(&mut self, proposal: &Proposal) {
        self.insert(Entry::of_proposal(proposal));
    }

    /// Forgets them all, and says whether there were any.
    pub(crate) fn remove_proposals(&mut self) -> bool {
        self.trusted.extract_if(.., |own| own.setting.starts_with(PROPOSED)).count() > 0
    }

    /// Forgets the servers called `name`, and says whether there were any.
    pub(crate) fn remove_servers(&mut self, name: &SkillName) -> bool {
        let settings = [Scope::User, Scope::Project].map(server_setting);
        let is_server = |own: &Entry| own.skill == *name && settings.contains(&&*own.setting);
        self.trusted.extract_if(.., is_server).count() > 0
    }

    fn insert(&mut self, new: Entry) {
        // Going back to earlier code is a change of code too.
        self.trusted.retain(|own| !own.is_about(&new));
        self.trusted.insert(new);
    }

    /// Forgets the settings of `skill` that start with `setting`, and says whether there were any.
    pub(crate) fn remove(&mut self, skill: &SkillName, setting: &str) -> bool {
        let is_meant = |own: &Entry| own.skill == *skill && own.setting.starts_with(setting);
        self.trusted.extract_if(.., is_meant).count() > 0
    }

    /// Forgets what was agreed to when `skill` had this digest or path.
    pub(crate) fn remove_tied(&mut self, skill: &SkillName, was: &str) {
        self.trusted.retain(|own| own.skill != *skill || own.was != was);
    }

    pub(crate) fn save(&self) -> Result<(), Error> {
        let json = serde_json::to_vec_pretty(&Stored { format: FORMAT, trusted: &self.trusted });
        replace_file(&self.path, &json.expect("it is all text"))
            .map_err(|cause| Error::File { path: self.path.clone(), cause })
    }
}

impl Entry {
    fn is_about(&self, other: &Self) -> bool {
        (&self.skill, &self.setting) == (&other.skill, &other.setting)
    }

    fn of_source(name: &SkillName, Pin { source, path, signer, .. }: &Pin) -> Self {
        let was = serde_json::json!([source, path, signer]).to_string();
        Self { skill: name.clone(), setting: "its source".into(), was, place: None }
    }

    fn of_proposal(Proposal { key, value }: &Proposal) -> Self {
        Self {
            skill: Proposal::SUBJECT.parse().expect("it is a plain name"),
            setting: [PROPOSED, key].concat(),
            was: format!("{:?}", Digest::of(value)),
            place: None,
        }
    }

    /// A server is trusted as a whole, by the digest of its definition.
    fn of_server(name: &SkillName, scope: Scope, digest: Digest) -> Self {
        Self {
            skill: name.clone(),
            setting: server_setting(scope).into(),
            was: format!("{digest:?}"),
            place: None,
        }
    }

    fn new(skill: &Identity, claim: &Claim) -> Self {
        let (was, place) = match claim.tie {
            Tie::Place => (skill.origin.to_string(), None),
            Tie::Name | Tie::Code => {
                (format!("{:?}", skill.digest), Some(skill.origin.to_string()))
            }
        };
        Self { skill: skill.name.clone(), setting: claim.setting.clone(), was, place }
    }
}

fn server_setting(scope: Scope) -> &'static str {
    match scope {
        Scope::User => "the user's server",
        Scope::Project => "the project's server",
    }
}
