//! Which tools the user offers, and under what names.

use std::collections::BTreeSet;
use std::sync::Arc;

use skillcell_core::{
    ErrorKind, Failure, Guide, SkillName, Tool, Toolbox, acceptable_name, async_trait,
    did_you_mean, directory, split_tool_name,
};
use tokio::sync::watch;

use super::Listing;

/// What a server offers. The default is every tool. A pattern is a skill's name, `SKILL__TOOL`, or
/// the name under which a tool is listed.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// If there are any, only tools that match one of these are listed, found or called.
    pub only: Vec<String>,
    /// Tools that match one of these never are.
    pub except: Vec<String>,
    /// The skill whose tools go by their own names, with no `SKILL__`.
    pub unprefixed: Option<SkillName>,
    /// Whether the tools are listed or searched.
    pub listing: Listing,
}

impl Selection {
    pub(super) fn allows(&self, tool: &str) -> bool {
        let any = |patterns: &[String]| patterns.iter().any(|pattern| self.matches(pattern, tool));
        (self.only.is_empty() || any(&self.only)) && !any(&self.except)
    }

    /// The name by which clients know `tool`.
    pub(super) fn public_name(&self, tool: &str) -> String {
        let is_unprefixed = |&(skill, own): &(&str, &str)| {
            self.unprefixed.as_ref().is_some_and(|name| name.as_str() == skill)
                && ![directory::SEARCH, directory::CALL].contains(&own)
        };
        acceptable_name(split_tool_name(tool).filter(is_unprefixed).map_or(tool, |(_, own)| own))
    }

    /// A sentence for each pattern that matches none of `tools`.
    pub(super) fn unmatched(&self, tools: &[Arc<dyn Tool>]) -> impl Iterator<Item = String> {
        let names = || tools.iter().map(|tool| tool.spec().name.as_str());
        let patterns = self.only.iter().chain(&self.except).map(String::as_str);
        (patterns.chain(self.unprefixed.as_ref().map(SkillName::as_str)))
            .filter(move |pattern| !names().any(|name| self.matches(pattern, name)))
            .map(move |pattern| {
                let skills: BTreeSet<_> =
                    names().filter_map(|name| Some(split_tool_name(name)?.0)).collect();
                let hint = did_you_mean(pattern, skills.into_iter().chain(names()));
                format!("`{pattern}` matches no skill or tool{hint}")
            })
    }

    fn matches(&self, pattern: &str, tool: &str) -> bool {
        pattern == tool
            || split_tool_name(tool).is_some_and(|(skill, _)| skill == pattern)
            || pattern == self.public_name(tool)
    }
}

/// The chosen part of a toolbox. It finds a tool by its public name too.
pub(super) struct Selected {
    pub all: Arc<dyn Toolbox>,
    pub selection: Selection,
}

#[async_trait]
impl Toolbox for Selected {
    async fn tools(&self) -> Vec<Arc<dyn Tool>> {
        let mut tools = self.all.tools().await;
        tools.retain(|tool| self.selection.allows(&tool.spec().name));
        tools
    }

    async fn find(&self, name: &str) -> Result<Arc<dyn Tool>, Failure> {
        let skill = self.selection.unprefixed.as_ref().filter(|_| split_tool_name(name).is_none());
        let qualified = skill.map(|skill| skill.qualify(name));
        let full = qualified.as_deref().unwrap_or(name);
        if self.selection.allows(full) {
            match self.all.find(full).await {
                // Its suggestion could name a tool that is not offered.
                Err(failure) if failure.kind == ErrorKind::NotFound => {}
                found => return found,
            }
        }
        let mut tools = self.tools().await;
        let public = |tool: &Arc<dyn Tool>| self.selection.public_name(&tool.spec().name);
        let names: Vec<_> = tools.iter().map(public).collect();
        match names.iter().position(|public| public == name) {
            Some(index) => Ok(tools.swap_remove(index)),
            None => {
                let hint = did_you_mean(name, names.iter().map(String::as_str));
                Err(Failure::not_found(format!("there is no tool `{name:.130}`{hint}")))
            }
        }
    }

    async fn guides(&self) -> Vec<Arc<dyn Guide>> {
        let mut guides = self.all.guides().await;
        guides
            .retain(|guide| self.selection.allows(&guide.name().qualify(directory::INSTRUCTIONS)));
        guides
    }

    fn changes(&self) -> watch::Receiver<()> {
        self.all.changes()
    }
}
