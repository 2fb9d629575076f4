//! Skills, and what they may do, in words.

use std::sync::Arc;

use serde_json::{Value, json};
use skillcell::{CatalogError, Limits, Proposal, Server, Size, Skill, Timeout, ToolSpec};

use crate::servers::{Listed, summary};
use crate::terminal::{self, line};

pub(crate) fn list(found: &[Result<Arc<Skill>, CatalogError>], servers: &[Listed], json: bool) {
    let skills = || found.iter().flatten();
    let problems = found.iter().filter_map(|skill| Some(skill.as_ref().err()?.to_string()));
    let problems: Vec<_> = problems.chain(servers.iter().filter_map(Listed::problem)).collect();
    if json {
        let skills: Vec<_> = skills().map(|skill| as_json(skill)).collect();
        let servers: Vec<_> = servers.iter().map(Listed::as_json).collect();
        return terminal::json(
            &json!({ "skills": skills, "servers": servers, "problems": problems }),
        );
    }
    let skills = skills().map(|skill| {
        let manifest = skill.manifest();
        let summary = manifest.description.lines().next().unwrap_or_default();
        (skill.name(), format!("{summary:.200}"), &manifest.tools, manifest.not_offered.len())
    });
    let servers =
        servers.iter().map(|one| (one.server.name(), summary(&one.server), &one.tools, 0));
    let rows: Vec<_> = skills.chain(servers).collect();
    let width = rows.iter().map(|(name, ..)| name.as_str().len()).max().unwrap_or(0);
    for (name, summary, tools, not_offered) in rows {
        let tools: Vec<_> = tools.iter().map(|tool| tool.name.as_str()).collect();
        line(format!("{name:width$}  {summary}"));
        if !tools.is_empty() {
            line(format!("{:width$}  tools: {}", "", tools.join(", ")));
        }
        if not_offered > 0 {
            line(format!("{:width$}  not offered: {not_offered}; see `skillcell show {name}`", ""));
        }
    }
    problems.iter().for_each(|problem| terminal::message("warning: ", problem));
}

pub(crate) fn show(skill: &Skill, json: bool) {
    if json {
        return terminal::json(&as_json(skill));
    }
    let manifest = skill.manifest();
    line(format!("{} {}", skill.name(), manifest.version));
    paragraph(2, &manifest.description);
    line(format!("kind     {}", manifest.kind));
    line(format!("from     {}", skill.identity().origin));
    line(format!("digest   {:?}", skill.identity().digest));
    line(format!("wants    {}", in_words(&json!(manifest.wants))));
    line(format!("granted  {}", in_words(&skill.permit().grants())));
    skill
        .permit()
        .untrusted
        .iter()
        .for_each(|setting| line(format!("ignored  {setting}, until you trust it")));
    for warning in skill.card().iter().flat_map(|card| &card.warnings) {
        line(format!("SKILL.md {warning}"));
    }
    line(format!("limits   {}", in_words(&limits(&skill.permit().limits))));
    manifest.tools.iter().for_each(show_tool);
    if !manifest.not_offered.is_empty() {
        line(String::new());
        line("not offered".into());
        manifest.not_offered.iter().for_each(|function| line(format!("  {function}")));
    }
}

/// What a skill may do after `grant` or `revoke`.
pub(crate) fn granted(skill: &Skill, json: bool) {
    if json {
        return terminal::json(&skill.permit().grants());
    }
    line(format!("`{}` is granted {}", skill.name(), in_words(&skill.permit().grants())));
}

/// What `trust` has just accepted, which is what these skills and servers had waiting.
pub(crate) fn trusted(
    skills: &[Arc<Skill>],
    servers: &[Arc<Server>],
    proposals: &[Proposal],
    json: bool,
) {
    let waited = || {
        let skills =
            skills.iter().map(|skill| (skill.name().as_str(), skill.permit().untrusted.clone()));
        let servers = servers.iter().map(|server| (server.name().as_str(), server.untrusted()));
        let agents = (Proposal::SUBJECT, proposals.iter().map(Proposal::to_string).collect());
        skills.chain(servers).chain((!proposals.is_empty()).then_some(agents))
    };
    if json {
        return terminal::json(&Value::from_iter(waited()));
    } else if waited().all(|(_, settings)| settings.is_empty()) {
        return line("Nothing was waiting for your trust.".into());
    }
    for server in servers {
        line(format!("`{}`: {}", server.name(), summary(server)));
    }
    for (name, settings) in waited() {
        settings.iter().for_each(|setting| line(format!("trusted for `{name}`: {setting}")));
    }
}

pub(crate) fn show_tool(tool: &ToolSpec) {
    line(String::new());
    line(format!("{}{}", tool.name, if tool.hints.read_only { " (read-only)" } else { "" }));
    paragraph(2, &tool.description);
    let required = tool.input_schema["required"].as_array();
    for (name, field) in tool.input_schema["properties"].as_object().into_iter().flatten() {
        let need = match &field["default"] {
            _ if required.is_some_and(|all| all.iter().any(|one| one == name)) => {
                ", required".into()
            }
            Value::Null => String::new(),
            default => format!(", default {default}"),
        };
        line(format!("    {name}: {}{need}", type_of(field)));
        paragraph(8, field["description"].as_str().unwrap_or_default());
    }
}

/// A schema in a few words. `--json` has it whole.
fn type_of(schema: &Value) -> String {
    let options = |key: &str, word: fn(&Value) -> String| {
        let words = schema[key].as_array()?.iter().map(word).filter(|word| word != "null");
        Some(words.collect::<Vec<_>>().join(" or "))
    };
    let name: fn(&Value) -> String = |name| name.as_str().unwrap_or("any").into();
    let tuple = || {
        let members = schema["prefixItems"].as_array()?.iter().map(type_of);
        Some(format!("[{}]", members.collect::<Vec<_>>().join(", ")))
    };
    let cases = || {
        let cases = schema["properties"].as_object().filter(|_| schema["maxProperties"] == 1)?;
        let cases =
            cases.iter().map(|(name, payload)| format!("{{{name:?}: {}}}", type_of(payload)));
        Some(cases.collect::<Vec<_>>().join(" or "))
    };
    (schema.get("const").map(Value::to_string))
        .or_else(|| options("enum", Value::to_string))
        .or_else(|| options("anyOf", type_of).or_else(|| options("oneOf", type_of)))
        .or_else(|| schema["contentEncoding"].as_str().map(Into::into))
        .or_else(|| tuple().or_else(cases))
        .or_else(|| schema.get("items").map(|items| format!("list of {}", type_of(items))))
        .or_else(|| options("type", name))
        .unwrap_or_else(|| name(&schema["type"]))
}

fn as_json(skill: &Skill) -> Value {
    let manifest = skill.manifest();
    json!({
        "name": skill.name(),
        "kind": manifest.kind,
        "version": manifest.version,
        "description": manifest.description,
        "from": skill.identity().origin.to_string(),
        "digest": skill.identity().digest,
        "wants": manifest.wants,
        "granted": skill.permit().grants(),
        "untrusted": skill.permit().untrusted,
        "limits": limits(&skill.permit().limits),
        "tools": manifest.tools,
        "not_offered": manifest.not_offered,
    })
}

/// As `skillcell.toml` takes them.
fn limits(limits: &Limits) -> Value {
    let size = |bytes| Size(bytes).to_string();
    json!({
        "timeout": Timeout(limits.timeout).to_string(),
        "fuel": limits.fuel,
        "memory": size(limits.memory),
        "input": size(limits.input),
        "result": size(limits.result),
        "write_bytes": size(limits.write_bytes),
        "write_files": limits.write_files,
        "requests": limits.requests,
        "net_bytes": size(limits.net_bytes),
        "output": size(limits.output),
    })
}

/// An object as `key value, key value`, less its empty lists.
fn in_words(object: &Value) -> String {
    let pairs = object.as_object().into_iter().flatten().filter_map(|(key, value)| match value {
        Value::Array(items) if items.is_empty() => None,
        Value::String(text) => Some(format!("{key} {text}")),
        value => Some(format!("{key} {value}")),
    });
    pairs.reduce(|all, pair| format!("{all}, {pair}")).unwrap_or_else(|| "nothing".into())
}

fn paragraph(indent: usize, text: &str) {
    text.lines().for_each(|text| line(format!("{:indent$}{text}", "")));
}
