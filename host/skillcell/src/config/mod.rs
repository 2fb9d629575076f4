//! `skillcell.toml`, the user's and the project's.

mod agents;
mod edit;
mod servers;
mod settings;
mod values;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use serde::Deserialize;
use skillcell_agent::ModelSettings;
use skillcell_catalog::Catalog;
use skillcell_core::{SkillName, Source, SourceError};
use skillcell_sandbox::CompileLimits;
use toml::Spanned;

pub(crate) use self::agents::{AgentSettings, Embeddings, ModelName, SchemaSetting};
pub(crate) use self::edit::{Editor, replace_file};
pub(crate) use self::servers::{Place, Program, ServerSettings};
use self::settings::Compile;
pub use self::settings::Settings;
pub(crate) use self::settings::{Retention, SecretSettings};
pub use self::values::{Dollars, Size, Timeout};
use crate::Scope;

pub(crate) const FILE_NAME: &str = "skillcell.toml";

pub(crate) struct Config {
    source: Source,
    file: File,
    tables: toml::Table,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    skills: BTreeMap<Spanned<SkillName>, Settings>,
    servers: BTreeMap<Spanned<SkillName>, ServerSettings>,
    agents: BTreeMap<Spanned<SkillName>, AgentSettings>,
    models: BTreeMap<Spanned<ModelName>, ModelSettings>,
    embeddings: Option<Spanned<Embeddings>>,
    secrets: BTreeMap<String, SecretSettings>,
    history: Option<Spanned<Retention>>,
    compile: Option<Spanned<Compile>>,
}

impl Config {
    /// Reads the file in `folder`, if there is one.
    pub(crate) fn read(folder: &Path) -> Result<Self, SourceError> {
        let path = folder.join(FILE_NAME);
        let source = if path.exists() { Source::read(&path)? } else { Source::new(FILE_NAME, "") };
        Self::parse(source)
    }

    fn parse(source: Source) -> Result<Self, SourceError> {
        let config = Self { file: source.toml()?, tables: source.toml()?, source };
        let File { skills, servers, agents, models, embeddings, .. } = &config.file;
        // Serde would take a list for a table's values in order.
        let check_table = |path: &[&str], span| match config.raw(path) {
            Some(value) if !value.is_table() => {
                Err(config.error(span, &format!("write this as a table, [{}]", dotted(path))))
            }
            _ => Ok(()),
        };
        for name in skills.keys() {
            check_table(&["skills", name.get_ref().as_str()], name.span())?;
        }
        for name in servers.keys() {
            check_table(&["servers", name.get_ref().as_str()], name.span())?;
            if Catalog::is_reserved(name.get_ref()) {
                let message = format!(
                    "`{name}` is reserved for a bundled skill; call the server something else"
                );
                return Err(config.error(name.span(), &message));
            }
        }
        for name in agents.keys() {
            check_table(&["agents", name.get_ref().as_str()], name.span())?;
            check_table(&["agents", name.get_ref().as_str(), "budget"], name.span())?;
        }
        models
            .keys()
            .try_for_each(|name| check_table(&["models", &name.get_ref().0], name.span()))?;
        embeddings.iter().try_for_each(|table| check_table(&["embeddings"], table.span()))?;
        Ok(config)
    }

    /// A value as it was written.
    pub(crate) fn raw(&self, path: &[&str]) -> Option<&toml::Value> {
        let (first, rest) = path.split_first()?;
        rest.iter().try_fold(self.tables.get(*first)?, |value, key| value.get(*key))
    }

    pub(crate) fn error(&self, span: Range<usize>, message: &str) -> SourceError {
        self.source.error(span, message)
    }

    pub(crate) fn agent_names(&self) -> impl Iterator<Item = &str> {
        self.file.agents.keys().map(|name| name.get_ref().as_str())
    }

    pub(crate) fn agent(&self, name: &str) -> Option<&AgentSettings> {
        self.file
            .agents
            .iter()
            .find(|(own, _)| own.get_ref().as_str() == name)
            .map(|(_, agent)| agent)
    }

    pub(crate) fn models(&self) -> impl Iterator<Item = (&str, &ModelSettings)> {
        self.file.models.iter().map(|(name, settings)| (&*name.get_ref().0, settings))
    }

    pub(crate) fn embeddings(&self) -> Option<&Embeddings> {
        self.file.embeddings.as_ref().map(Spanned::get_ref)
    }

    pub(crate) fn servers(&self) -> impl Iterator<Item = (&SkillName, &ServerSettings)> {
        self.file.servers.iter().map(|(name, settings)| (name.get_ref(), settings))
    }

    pub(crate) fn server(&self, name: &str) -> Option<&ServerSettings> {
        self.servers().find(|(own, _)| own.as_str() == name).map(|(_, settings)| settings)
    }

    pub(crate) fn skill_names(&self) -> impl Iterator<Item = &SkillName> {
        self.file.skills.keys().map(Spanned::get_ref)
    }

    pub(crate) fn secrets(&self) -> &BTreeMap<String, SecretSettings> {
        &self.file.secrets
    }

    pub(crate) fn retention(&self) -> Retention {
        self.file.history.as_ref().map(|history| *history.get_ref()).unwrap_or_default()
    }

    pub(crate) fn compile_limits(&self) -> CompileLimits {
        self.file.compile.as_ref().map(|compile| compile.get_ref().limits()).unwrap_or_default()
    }

    /// Checks what depends on whose file this is. A project's may use the secrets of the `user`.
    pub(crate) fn check(&self, scope: Scope, user: &Self) -> Result<(), SourceError> {
        for (span, what) in [
            (self.file.history.as_ref().map(Spanned::span), "how much history you keep"),
            (self.file.compile.as_ref().map(Spanned::span), "what compiling may take"),
        ] {
            if let Some(span) = span.filter(|_| scope == Scope::Project) {
                let message =
                    format!("a project cannot decide {what}; set this in your own skillcell.toml");
                return Err(self.source.error(span, &message));
            }
        }
        let is_known = |name: &str| {
            self.secrets().contains_key(name)
                || (scope == Scope::Project && user.secrets().contains_key(name))
        };
        for (skill, settings) in &self.file.skills {
            if let Some(name) = settings.secrets.iter().find(|name| !is_known(name)) {
                let message =
                    format!("there is no [secrets.{name}] to say where that secret may go");
                return Err(self.source.error(skill.span(), &message));
            }
        }
        Ok(())
    }

    pub(crate) fn skill(&self, name: &SkillName) -> Option<&Settings> {
        self.file.skills.iter().find(|(own, _)| own.get_ref() == name).map(|(_, settings)| settings)
    }

    /// Settings may be for a skill that is not installed, but a name that is one slip away from one
    /// that is `known` would silently leave that skill as it was.
    pub(crate) fn check_spelling(
        &self,
        scope: Scope,
        known: &[SkillName],
    ) -> Result<(), SourceError> {
        // The user's own file also serves other workspaces, with other skills.
        let likely =
            known.iter().filter(|name| scope == Scope::Project || Catalog::is_reserved(name));
        let likely = likely.map(SkillName::as_str);
        for name in self.file.skills.keys().filter(|name| !known.contains(name.get_ref())) {
            let unset =
                |meant: &&str| self.file.skills.keys().all(|own| own.get_ref().as_str() != *meant);
            let is_slip = |meant: &&str| {
                strsim::osa_distance(&name.get_ref().as_str().to_lowercase(), &meant.to_lowercase())
                    <= 1
            };
            if let Some(meant) = likely.clone().filter(unset).find(is_slip) {
                let message = format!(
                    "there is no skill `{name}`; did you mean `{meant}`? If not, add an empty [skills.{meant}]"
                );
                return Err(self.source.error(name.span(), &message));
            }
        }
        Ok(())
    }
}

/// A path of keys, as TOML writes it.
pub(crate) fn dotted(path: &[&str]) -> String {
    let keys: Vec<_> = path.iter().map(|key| toml_edit::Key::new(*key).to_string()).collect();
    keys.join(".")
}
