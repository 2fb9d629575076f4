//! What one command has open.

use std::fs;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::sync::Arc;

use skillcell::{Builder, Error, Home, Host, Server, Settings, Skill, SkillName};

use crate::Mistake;
use crate::args::Common;

pub(crate) struct Session {
    pub common: Common,
    builder: Builder,
    host: Option<Host>,
    path_grants: Vec<String>,
    /// The skill that the user named by its path, if they did.
    by_path: Option<(SkillName, String)>,
}

impl Session {
    pub(crate) fn new(common: Common, hot_loading: bool) -> Self {
        let builder = Host::builder().hot_loading(hot_loading);
        let builder = common.skills.iter().fold(builder, Builder::skills);
        let builder = common.workspace.iter().fold(builder, Builder::workspace);
        Self { common, builder, host: None, path_grants: Vec::new(), by_path: None }
    }

    /// Sets the command's own grants and limits, before anything is opened.
    pub(crate) fn allow(&mut self, settings: impl Into<Settings>) {
        let settings = settings.into();
        for (option, globs) in
            [("--allow-read", &settings.read), ("--allow-write", &settings.write)]
        {
            self.path_grants
                .extend(globs.iter().flatten().flat_map(|glob| [option.into(), glob.to_string()]));
        }
        self.builder = std::mem::take(&mut self.builder).settings(settings);
    }

    /// The options that grant paths for this command alone.
    pub(crate) fn path_grants(&self) -> impl Iterator<Item = &str> {
        self.path_grants.iter().map(String::as_str)
    }

    pub(crate) fn host(&mut self) -> Result<Host, Mistake> {
        let host = self.host.take().map_or_else(|| self.builder.clone().open(), Ok)?;
        Ok(self.host.insert(host).clone())
    }

    /// The host, for work that is the same in every workspace and so can be done in the user's home.
    pub(crate) fn any_host(&mut self) -> Result<Host, Mistake> {
        match self.builder.clone().open() {
            Err(Error::BroadWorkspace(_)) => {
                let path = Home::from_env()?.cache.join("nowhere");
                let made = fs::DirBuilder::new().recursive(true).mode(0o700).create(&path);
                made.map_err(|cause| Error::File { path: path.clone(), cause })?;
                self.builder = std::mem::take(&mut self.builder).workspace(path);
            }
            opened => self.host = Some(opened?),
        }
        self.host()
    }

    /// The host for work on the source in `folder`, which is a real path. From within that, the
    /// workspace is the one whose skills folder it is in, if there is one.
    pub(crate) fn host_for_source(&mut self, folder: &Path) -> Result<Host, Mistake> {
        let is_within = fs::canonicalize(".").is_ok_and(|here| here.starts_with(folder));
        let above = |skills: &str| {
            let folder = folder.parent().filter(|folder| folder.ends_with(skills))?;
            folder.ancestors().nth(skills.split('/').count())
        };
        if is_within && self.common.workspace.is_none() {
            let root = above(".agents/skills").or_else(|| above("skills"));
            self.builder = root.into_iter().fold(self.builder.clone(), Builder::current_folder);
        }
        self.any_host()
    }

    pub(crate) fn tidy(&self) {
        self.host.iter().for_each(Host::tidy);
    }

    pub(crate) async fn end_servers(&self) {
        if let Some(host) = &self.host {
            host.end_servers().await;
        }
    }

    /// The server that this word stands for, if it is no skill's name or path.
    pub(crate) fn server(&mut self, name: &str) -> Result<Option<Arc<Server>>, Mistake> {
        // A skill's path must be added before the host is opened.
        Ok(if is_path(name) { None } else { self.host()?.server(name) })
    }

    /// The skill with this name or, if it looks like one, at this path.
    pub(crate) async fn skill(&mut self, skill: &str) -> Result<Arc<Skill>, Mistake> {
        if is_path(skill) && self.by_path.is_none() {
            self.by_path = Some((self.builder.add_skill(skill)?, skill.into()));
        }
        let host = self.host()?;
        let by_path = self.by_path.as_ref().filter(|(_, path)| path == skill);
        Ok(host.skill(by_path.map_or(skill, |(name, _)| name.as_str())).await?)
    }

    /// How the user would name a skill in another command.
    pub(crate) fn spelling<'a>(&'a self, skill: &'a SkillName) -> &'a str {
        self.by_path
            .as_ref()
            .filter(|(name, _)| name == skill)
            .map_or(skill.as_str(), |(_, path)| path)
    }

    /// Another command on this workspace, ready for a shell. Its words may come from a skill.
    pub(crate) fn command_line<'a>(&self, words: impl IntoIterator<Item = &'a str>) -> String {
        let Common { workspace, skills, .. } = &self.common;
        let folders = workspace
            .iter()
            .map(|path| ("--workspace", path))
            .chain(skills.iter().map(|path| ("--skills", path)));
        let options =
            folders.flat_map(|(option, path)| [option.into(), path.to_string_lossy().into_owned()]);
        let words = ["skillcell"].into_iter().chain(words).map(String::from).chain(options);
        let quoted = words.map(|word| shlex::try_quote(&word).unwrap_or_default().into_owned());
        quoted.collect::<Vec<_>>().join(" ")
    }
}

fn is_path(word: &str) -> bool {
    word.contains(['/', '.'])
}
