//! What a skill's scripts need, as far as reading them shows. This is advice for the user: the
//! sandbox holds whatever it misses.

mod modules;

use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

use self::modules::is_in;
use crate::Package;
use crate::wheels::{self, BUILT_IN};

/// Hosts that scripts name without calling them.
const NOT_CALLED: [&str; 6] =
    ["w3.org", "openxmlformats.org", "purl.org", "schema.org", "example.com", "example.org"];
/// The sandbox sets these, or they mean nothing in it.
const NOT_GRANTED: [&str; 6] = ["HOME", "PATH", "PWD", "PYTHONPATH", "TMPDIR", "USERPROFILE"];

macro_rules! patterns {
    ($($name:ident = $pattern:literal;)*) => {$(
        static $name: LazyLock<Regex> =
            LazyLock::new(|| Regex::new($pattern).expect("it is a valid pattern"));
    )*};
}

patterns! {
    PROSE = r#"(?s:""".*?"""|'''.*?''')|(?m:^[ \t]*#.*)"#;
    IMPORT = r"(?mR-u)^[ \t]*(?:from +(\w+)[\w.]* +import\b|import +([\w., ]+)(?:[;#]|$))";
    READS = r"(?-u)\bopen\(|\.(?:read_text|read_bytes|r?glob|iterdir|walk|listdir)\(|Reader\(|ZipFile\(|load_workbook\(";
    WRITES = r#"\bopen\([^\n]*['"][wax][bt+]*['"]|\.(?:write_text|write_bytes|mkdir|makedirs|save|extractall)\(|shutil\.(?:copy|move)|ZipFile\([^\n]*['"]w['"]"#;
    HOST = r#"['"]https?://((?:[a-z0-9-]+\.)+[a-z]{2,}(?::[0-9]+)?)[/?'"]"#;
    VARIABLE = r#"(?:environ\[|environ\.get\(|getenv\()\s*['"]([A-Za-z_][A-Za-z0-9_]*)['"]"#;
    STARTS = r"(?-u)\bsubprocess\.(?:run|call|check_\w+|Popen|getoutput)\b|from subprocess |\bos\.(?:system|popen|exec\w+|fork)\(|\bmultiprocessing\b|ProcessPool";
}

/// What a skill's scripts seem to use.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Needs {
    /// Whether any reads files.
    pub reads: bool,
    /// Whether any writes files.
    pub writes: bool,
    /// The hosts that are named by those which can make requests.
    pub hosts: BTreeSet<String>,
    /// The environment variables that they name.
    pub env: BTreeSet<String>,
    /// The Python scripts that can be run.
    pub scripts: BTreeSet<String>,
    /// The native modules that they import, which cannot work.
    pub native: BTreeSet<String>,
    /// The likely packages of the other modules that they import and do not have.
    pub packages: BTreeSet<String>,
    /// The Python scripts that start programs, which cannot work.
    pub subprocesses: BTreeSet<String>,
    /// The shell and Node scripts, which cannot be run.
    pub foreign_scripts: BTreeSet<String>,
}

impl Needs {
    /// Reads the scripts of `skill`.
    pub fn of<'a>(skill: &'a Package) -> Self {
        // Of a wheel only the top can be imported, and not even that if it needs a native package.
        let importable = |path: &'a str| match path.strip_prefix(wheels::FOLDER) {
            Some(rest) => {
                Vec::from_iter(rest.split('/').nth(1).filter(|top| !modules::is_native(top)))
            }
            None => path.split('/').collect(),
        };
        let names = skill.paths().filter_map(|path| path.strip_suffix(".py")).flat_map(importable);
        let built_in = BUILT_IN.iter().map(|(_, module)| *module);
        let (mut needs, present) = (Self::default(), names.chain(built_in).collect());
        for path in skill.working_paths() {
            match path.rsplit_once('.').map_or("", |(_, extension)| extension) {
                "py" => needs.read(path, &skill.text(path).unwrap_or_default(), &present),
                "sh" | "bash" | "zsh" | "ps1" | "bat" => {
                    _ = needs.foreign_scripts.insert(path.into())
                }
                // Elsewhere these are mostly parts of web pages.
                "js" | "mjs" | "cjs" | "ts"
                    if path.starts_with("scripts/") || !path.contains('/') =>
                {
                    needs.foreign_scripts.insert(path.into());
                }
                _ => {}
            }
        }
        needs
    }

    fn read(&mut self, path: &str, script: &str, present: &HashSet<&str>) {
        let code = PROSE.replace_all(script, "");
        let found = |pattern: &'static Regex| {
            let all = pattern.captures_iter(&code);
            all.filter_map(|found| Some(found.iter().skip(1).flatten().next()?.as_str()))
        };
        let imports = found(&IMPORT).flat_map(|list| list.split(','));
        let imports = imports.filter_map(|one| one.trim().split(['.', ' ']).next());
        let imports: Vec<_> = imports.filter(|module| !module.is_empty()).collect();
        for &module in imports.iter().filter(|module| !present.contains(*module)) {
            if modules::is_native(module) || is_in(modules::ABSENT, module) {
                self.native.insert(module.into());
            } else if !is_in(modules::STANDARD, module) && !module.starts_with('_') {
                self.packages.insert(modules::package_of(module).into());
            }
        }
        if imports.iter().any(|module| is_in(modules::NETWORK, module)) {
            let is_called = |host: &&str| !NOT_CALLED.iter().any(|own| host.ends_with(own));
            self.hosts.extend(found(&HOST).filter(is_called).map(Into::into));
        }
        let variables = found(&VARIABLE).filter(|name| !NOT_GRANTED.contains(name));
        self.env.extend(variables.map(Into::into));
        self.reads |= READS.is_match(&code);
        self.writes |= WRITES.is_match(&code);
        self.subprocesses.extend(STARTS.is_match(&code).then(|| path.into()));
        self.scripts.extend((!path.ends_with("__init__.py")).then(|| path.into()));
    }
}
