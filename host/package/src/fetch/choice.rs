//! Which of a source's files are the skill.

use std::collections::BTreeSet;

use crate::{Card, FetchError, is_wasm};

/// What a lone component is called while it has no name.
pub(super) const COMPONENT: &str = "skill.wasm";

/// A skill, by its path in the source. That of a folder is empty or ends in `/`.
#[derive(Debug, PartialEq)]
pub(super) enum Choice {
    Folder(String),
    Component(String),
}

impl Choice {
    /// The one skill among `paths` that is at or below `wanted`, or else has that name.
    pub(super) fn among<'a>(
        paths: impl IntoIterator<Item = &'a str>,
        wanted: &str,
    ) -> Result<Self, FetchError> {
        let paths: Vec<_> = paths.into_iter().collect();
        let wanted = wanted.trim_start_matches("./").trim_matches('/');
        let wanted = if wanted == "." { "" } else { folder_of_card(wanted).unwrap_or(wanted) };
        let wanted = wanted.trim_end_matches('/');
        if is_wasm(wanted) && paths.contains(&wanted) {
            return Ok(Self::Component(wanted.into()));
        }
        let top = if wanted.is_empty() { String::new() } else { format!("{wanted}/") };
        let mut skills = skills_in(&paths, &top);
        if skills.is_empty() {
            skills = skills_in(&paths, "");
            skills.retain(|skill| skill.name() == Some(wanted));
        }
        match skills.len() {
            0 => Err(FetchError::NoSkill(wanted.into())),
            1 => Ok(skills.remove(0)),
            _ => Err(FetchError::Several(skills.iter().map(|one| one.path().into()).collect())),
        }
    }

    /// Where the source's file `path` goes, if it is part of the skill.
    pub(super) fn place(&self, path: &str) -> Option<String> {
        match self {
            Self::Folder(folder) => path.strip_prefix(folder).map(Into::into),
            Self::Component(own) => (own == path).then(|| COMPONENT.into()),
        }
    }

    /// The name of its file or folder, unless it is the whole source.
    pub(super) fn name(&self) -> Option<&str> {
        let name = self.path().rsplit('/').next().filter(|name| !name.is_empty())?;
        Some(if is_wasm(name) { &name[..name.len() - ".wasm".len()] } else { name })
    }

    fn path(&self) -> &str {
        let (Self::Folder(path) | Self::Component(path)) = self;
        path.trim_end_matches('/')
    }
}

/// A skill within another's folder is a part of that one.
fn skills_in(paths: &[&str], top: &str) -> Vec<Choice> {
    let paths = || paths.iter().copied().filter(|path| path.starts_with(top));
    let mut outermost = Vec::<&str>::new();
    for folder in BTreeSet::from_iter(paths().filter_map(folder_of_card)) {
        if !outermost.last().is_some_and(|outer| folder.starts_with(outer)) {
            outermost.push(folder);
        }
    }
    if !outermost.is_empty() {
        return outermost.into_iter().map(|folder| Choice::Folder(folder.into())).collect();
    }
    match paths().filter(|path| is_wasm(path)).collect::<Vec<_>>()[..] {
        [only] if paths().count() > 1 => {
            vec![Choice::Folder(only[..only.rfind('/').map_or(0, |at| at + 1)].into())]
        }
        ref all => all.iter().map(|path| Choice::Component((*path).into())).collect(),
    }
}

fn folder_of_card(path: &str) -> Option<&str> {
    let (folder, name) = path.split_at(path.rfind('/').map_or(0, |at| at + 1));
    name.eq_ignore_ascii_case(Card::FILE_NAME).then_some(folder)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_skill_is_found_by_its_path_its_card_or_its_name() {
        let paths = ["s/a/SKILL.md", "s/a/inner/SKILL.md", "s/ab/SKILL.md", "c/x.wasm", "README"];
        for wanted in ["s/a", "./s/a/", "s/a/SKILL.md", "a"] {
            assert_eq!(Choice::among(paths, wanted).unwrap(), Choice::Folder("s/a/".into()));
        }
        assert_eq!(Choice::among(paths, "c").unwrap(), Choice::Component("c/x.wasm".into()));
        let all = Choice::among(paths, "");
        assert!(matches!(all, Err(FetchError::Several(all)) if all == ["s/a", "s/ab"]));
        assert!(matches!(Choice::among(paths, "../s"), Err(FetchError::NoSkill(_))));
    }

    #[test]
    fn a_component_is_known_in_any_case() {
        for wanted in ["", "c/X.WASM", "X"] {
            let choice = Choice::among(["c/X.WASM"], wanted).unwrap();
            assert_eq!(
                (choice.name(), &choice),
                (Some("X"), &Choice::Component("c/X.WASM".into()))
            );
        }
    }
}
