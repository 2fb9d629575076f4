//! Which scripts and modules are a skill's own, and so may use its secrets.
//!
//! The user trusted those files, and no others. The launcher knows more spellings of a script's name
//! than this does, but it runs inside the guest, where the secrets are given already. So whatever is
//! not recognised here runs without them, and whatever is runs by a name that can mean nothing else.

/// A skill's files, in order.
pub(super) struct Own<'a> {
    pub skill: &'a str,
    pub files: &'a [String],
}

impl Own<'_> {
    /// The absolute path of the file that `script` names.
    pub(super) fn script(&self, script: &str) -> Option<String> {
        let is_bare = !script.starts_with("./");
        let script = script.trim_start_matches("./");
        let is_root = |folder: &str| {
            let is_variable = folder.starts_with(['$', '{', '<']) && !folder.contains('/');
            is_variable || folder == "/skill" || folder.rsplit('/').next() == Some(self.skill)
        };
        let cuts = script.match_indices('/').map(|(at, _)| (&script[..at], &script[at + 1..]));
        let below_root = cuts.filter(|(folder, _)| is_root(folder)).map(|(_, rest)| rest);
        let in_scripts = format!("scripts/{script}");
        let mut paths =
            [script].into_iter().chain(below_root).chain(is_bare.then_some(in_scripts.as_str()));
        paths.find(|path| self.has(path)).map(|path| format!("/skill/{path}"))
    }

    pub(super) fn has_module(&self, module: &str) -> bool {
        let path = module.replace('.', "/");
        self.has(&format!("{path}.py")) || self.has(&format!("{path}/__main__.py"))
    }

    /// Libraries in `.wheels` do not count: some have a command that runs whatever it is given.
    fn has(&self, path: &str) -> bool {
        !path.starts_with('.')
            && self.files.binary_search_by(|file| file.as_str().cmp(path)).is_ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_files_of_the_skill_are_its_own() {
        let files = [".wheels/lib.py", "app/__main__.py", "scripts/go.py"].map(String::from);
        let own = Own { skill: "mail", files: &files };
        for root in ["", "./", "/skill/", "$SKILL_ROOT/", "{baseDir}/", ".github/skills/mail/"] {
            let found = own.script(&format!("{root}scripts/go.py"));
            assert_eq!(found.unwrap(), "/skill/scripts/go.py");
        }
        assert_eq!(own.script("go.py").unwrap(), "/skill/scripts/go.py");
        for other in [
            "-",
            "./go.py",
            "mine/go.py",
            "/workspace/scripts/go.py",
            "/skill/../go.py",
            ".wheels/lib.py",
        ] {
            assert_eq!(own.script(other), None, "{other}");
        }
        assert!(own.has_module("scripts.go") && own.has_module("app"));
        assert!(!own.has_module("timeit") && !own.has_module("lib"));
    }
}
