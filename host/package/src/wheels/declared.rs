//! The packages that a skill declares: in `requirements.txt`, in `pyproject.toml`, or in a script's
//! own metadata (PEP 723).

use std::collections::BTreeSet;

use crate::Package;

/// Each declaration as it is written.
pub(super) fn declared(skill: &Package) -> BTreeSet<String> {
    let of_file = |path: &str| {
        let text = || skill.text(path).unwrap_or_default();
        match path.rsplit('/').next().unwrap_or(path) {
            "requirements.txt" => in_requirements(&text()),
            "pyproject.toml" => in_toml(&text(), |file| file.get("project")?.get("dependencies")),
            name if name.ends_with(".py") => {
                in_toml(&script_metadata(&text()), |block| block.get("dependencies"))
            }
            _ => Vec::new(),
        }
    };
    skill.working_paths().flat_map(of_file).collect()
}

fn in_requirements(text: &str) -> Vec<String> {
    let text = text.replace("\r\n", "\n").replace("\\\n", " ");
    let lines = text.lines().filter_map(|line| line.split('#').next()?.split(" --hash").next());
    lines.map(str::trim).filter(|line| !line.is_empty()).map(Into::into).collect()
}

fn in_toml(text: &str, list: fn(&toml::Table) -> Option<&toml::Value>) -> Vec<String> {
    let table = text.parse().unwrap_or_default();
    let items = list(&table).and_then(toml::Value::as_array).into_iter().flatten();
    items.filter_map(toml::Value::as_str).map(Into::into).collect()
}

fn script_metadata(script: &str) -> String {
    let lines = script.lines().map(str::trim_end).skip_while(|line| *line != "# /// script");
    let block = lines.skip(1).take_while(|line| *line != "# ///");
    block.map_while(|line| line.strip_prefix('#')).collect::<Vec<_>>().join("\n")
}
