//! Two tools that stand in for a list too long to show a model: one finds tools, one calls them.

use std::collections::BTreeSet;
use std::sync::Arc;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::{
    Context, Event, Failure, Hints, Outcome, Tool, ToolSpec, Toolbox, policy, split_tool_name,
};

/// The name of the tool that [`search`] gives.
pub const SEARCH: &str = "search_tools";
/// The name of the tool that [`call`] gives.
pub const CALL: &str = "call_tool";

/// The tool by which a `SKILL.md` skill is read. Its description is the skill's.
pub const INSTRUCTIONS: &str = "instructions";

/// Past this many tools, models choose badly and some clients stop listing.
pub const MANY: usize = 40;

/// How much an overview spends on descriptions, and then as much again on names alone.
const OVERVIEW_BYTES: usize = 16 << 10;
const DEFAULT_LIMIT: usize = 5;
/// How many words of a query count.
const QUERY_WORDS: usize = 32;
/// How much of a description is searched and shown. A long one would otherwise match every query.
const DESCRIPTION_BYTES: usize = 2048;
/// A larger schema is shown only to whoever asks for its tool by name. Otherwise one skill could
/// fill the model's context at any search.
const SCHEMA_BYTES: usize = 16 << 10;
/// How many skills are named when nothing matches.
const SKILLS_SHOWN: usize = 100;

/// The `SKILL.md` skill that `tool` gives the instructions of, if it is such a tool.
pub fn guide_of(tool: &ToolSpec) -> Option<&str> {
    split_tool_name(&tool.name).filter(|(_, own)| *own == INSTRUCTIONS).map(|(skill, _)| skill)
}

/// What to add to the search tool's description when `tools` are not listed. A model cannot search
/// for know-how that it does not know it lacks, so it is still told what each `SKILL.md` skill is for.
pub fn overview<'a>(tools: impl IntoIterator<Item = &'a ToolSpec>) -> String {
    let mut text = String::new();
    for (skill, tool) in tools.into_iter().filter_map(|tool| Some((guide_of(tool)?, tool))) {
        if text.is_empty() {
            text = format!(
                "\nBefore a job that one of these skills is for, run its `SKILL__{INSTRUCTIONS}`:"
            );
        }
        if text.len() > 2 * OVERVIEW_BYTES {
            return text + "\nSearch for more.";
        }
        text.extend(["\n- ", skill]);
        if text.len() < OVERVIEW_BYTES {
            text.extend([": ", summary(tool).lines().next().unwrap_or_default()]);
        }
    }
    text
}

/// A tool that ranks the tools of `toolbox` by the words in their names and descriptions.
pub fn search(toolbox: Arc<dyn Toolbox>) -> Arc<dyn Tool> {
    let input_schema = json!({
        "type": "object",
        "properties": {
            "query": { "type": "string", "description": "A few words, such as \"sort csv\"." },
            "limit": { "type": "integer", "minimum": 1, "maximum": 50, "default": DEFAULT_LIMIT },
        },
        "required": ["query"],
        "additionalProperties": false,
    });
    let spec = ToolSpec {
        name: SEARCH.into(),
        description: format!("Find tools for a job, with their inputs. Run one with {CALL}."),
        input_schema: input_schema.into(),
        output_schema: None,
        hints: Hints { read_only: true, destructive: false, idempotent: true },
    };
    policy::standard(Search { spec, toolbox })
}

/// A tool that calls any tool of `toolbox` by name. The outcome, its events and its place in the
/// journal are those of the tool called.
pub fn call(toolbox: Arc<dyn Toolbox>) -> Arc<dyn Tool> {
    let input_schema = json!({
        "type": "object",
        "properties": {
            "name": { "type": "string" },
            "input": { "type": "object", "description": "As the tool's input_schema asks." },
        },
        "required": ["name"],
        "additionalProperties": false,
    });
    let spec = ToolSpec {
        name: CALL.into(),
        description: format!("Run a tool that {SEARCH} found."),
        input_schema: input_schema.into(),
        output_schema: None,
        hints: Hints { read_only: false, destructive: true, idempotent: false },
    };
    Arc::new(Call { spec, toolbox })
}

struct Search {
    spec: ToolSpec,
    toolbox: Arc<dyn Toolbox>,
}

#[async_trait]
impl Tool for Search {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    async fn call(&self, input: Value, cx: &Context) -> Outcome {
        let limit = input["limit"].as_f64().map_or(DEFAULT_LIMIT, |limit| limit as usize);
        let tools = match cx.unless_stopped(self.toolbox.tools()).await {
            Ok(tools) => tools,
            Err(reason) => return reason.into(),
        };
        let specs: Vec<_> = tools.iter().map(|tool| tool.spec()).collect();
        let query = input["query"].as_str().unwrap_or_default().trim();
        let ranked = rank(query, &specs);
        let message = match ranked.len() {
            0 => format!("nothing matches; try other words, or one of: {}", skills(&specs)),
            matches if matches > limit => format!("the best {limit} of {matches} matches"),
            _ => String::new(),
        };
        let entry = |spec: &&ToolSpec| {
            let ToolSpec { name, input_schema, .. } = spec;
            let schema = match name == query || input_schema.to_string().len() <= SCHEMA_BYTES {
                true => json!(input_schema),
                false => json!("large; search for this tool's name alone to see it"),
            };
            json!({ "name": name, "description": summary(spec), "input_schema": schema })
        };
        let found: Vec<_> = ranked.iter().take(limit).map(entry).collect();
        Outcome { message, ..Outcome::success(json!({ "tools": found })) }
    }
}

/// The tools that match, best first. A word counts for more in a name, and the rarer it is.
fn rank<'a>(query: &str, specs: &[&'a ToolSpec]) -> Vec<&'a ToolSpec> {
    let texts: Vec<[Vec<_>; 2]> = (specs.iter())
        .map(|spec| [spec.name.as_str(), summary(spec)].map(|text| words(text).collect()))
        .collect();
    let exact = |spec: &&ToolSpec| if spec.name == query { f64::INFINITY } else { 0.0 };
    let mut scores: Vec<_> = specs.iter().map(exact).collect();
    for wanted in words(query).take(QUERY_WORDS).collect::<BTreeSet<_>>() {
        let best = |text: &[_]| {
            text.iter().map(|word: &String| likeness(&wanted, word)).fold(0.0, f64::max)
        };
        let hits: Vec<_> = texts.iter().map(|[name, text]| 2.0 * best(name) + best(text)).collect();
        let matches = hits.iter().filter(|&&hit| hit > 0.0).count();
        let rarity = (specs.len() as f64 / matches.max(1) as f64).ln_1p();
        scores.iter_mut().zip(hits).for_each(|(score, hit)| *score += hit * rarity);
    }
    let mut ranked: Vec<_> = scores.into_iter().zip(specs).filter(|(by, _)| *by > 0.0).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranked.into_iter().map(|(_, spec)| *spec).collect()
}

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
}

/// Words that differ only in a short ending, as "write" and "writing" do, nearly match.
fn likeness(a: &str, b: &str) -> f64 {
    let shared = a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count();
    match a.len().min(b.len()) {
        _ if a == b => 1.0,
        shorter if shared >= shorter.saturating_sub(1).max(3) => 0.6,
        _ => 0.0,
    }
}

fn summary(spec: &ToolSpec) -> &str {
    &spec.description[..spec.description.floor_char_boundary(DESCRIPTION_BYTES)]
}

fn skills<'a>(specs: &[&'a ToolSpec]) -> String {
    let skill =
        |spec: &&'a ToolSpec| split_tool_name(&spec.name).map_or(&*spec.name, |(own, _)| own);
    let all: BTreeSet<_> = specs.iter().map(skill).collect();
    let more = (all.len() > SKILLS_SHOWN).then_some("…");
    all.into_iter().take(SKILLS_SHOWN).chain(more).collect::<Vec<_>>().join(", ")
}

struct Call {
    spec: ToolSpec,
    toolbox: Arc<dyn Toolbox>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Order {
    name: String,
    input: Option<Map<String, Value>>,
}

impl Call {
    async fn order(&self, input: Value) -> Result<(Arc<dyn Tool>, Value), Failure> {
        let Order { name, input } = serde_json::from_value(input).map_err(|error| {
            let shape = r#"{"name": "TOOL", "input": {…}}"#;
            Failure::invalid_input(format!("write {shape}: {:.200}", error.to_string()))
        })?;
        Ok((self.toolbox.find(&name).await?, input.unwrap_or_default().into()))
    }
}

#[async_trait]
impl Tool for Call {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    async fn call(&self, input: Value, cx: &Context) -> Outcome {
        match cx.unless_stopped(self.order(input)).await.flatten() {
            Ok((tool, input)) => tool.call(input, cx).await,
            Err(failure) => {
                // No other tool will tell the observers of this call.
                let outcome = failure.into();
                cx.emit(Event::CallStarted { tool: CALL, input: &Value::Null });
                cx.emit(Event::CallFinished { tool: CALL, outcome: &outcome });
                outcome
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;
    use crate::ErrorKind;

    struct Echo(ToolSpec);

    #[async_trait]
    impl Tool for Echo {
        fn spec(&self) -> &ToolSpec {
            &self.0
        }

        async fn call(&self, input: Value, _: &Context) -> Outcome {
            Outcome::success(input)
        }
    }

    fn toolbox() -> Arc<dyn Toolbox> {
        let tool = |(name, description)| {
            let spec = json!({ "name": name, "description": description, "input_schema": {} });
            policy::standard(Echo(serde_json::from_value(spec).unwrap()))
        };
        let tools = [
            ("files__read", "Reads a file that was written earlier."),
            ("files__write", "Replaces a file."),
            ("table__filter", "Keeps the rows of a CSV file that match. It does not sort."),
            ("table__sort", "Orders the rows of a CSV file."),
        ];
        Arc::new(Vec::from(tools.map(tool)))
    }

    #[tokio::test]
    async fn names_and_rare_words_rank_first() {
        let (search, cx) = (search(toolbox()), Context::new());
        for (query, best) in [
            ("Sort a CSV file", "table__sort"),
            ("writing files", "files__write"),
            ("matching rows", "table__filter"),
            ("files__read", "files__read"),
        ] {
            let found = search.call(json!({ "query": query, "limit": 1 }), &cx).await.data;
            assert_eq!(found["tools"].as_array().unwrap().len(), 1);
            assert_eq!(found["tools"][0]["name"], best, "{query}");
            assert_eq!(found["tools"][0]["input_schema"], json!({}));
        }
        let nothing = search.call(json!({ "query": "weather" }), &cx).await;
        assert!(nothing.message.ends_with("one of: files, table"), "{}", nothing.message);
    }

    #[tokio::test]
    async fn a_large_schema_is_shown_only_when_asked_for_by_name() {
        let schema = json!({ "description": "x".repeat(SCHEMA_BYTES) });
        let spec = json!({ "name": "big__sort", "description": "", "input_schema": schema });
        let tool = policy::standard(Echo(serde_json::from_value(spec).unwrap()));
        let (search, cx) = (search(Arc::new(vec![tool])), Context::new());
        for (query, is_shown) in [("sort", false), ("big__sort", true)] {
            let found = search.call(json!({ "query": query }), &cx).await.data;
            assert_eq!(found["tools"][0]["name"], "big__sort");
            assert_eq!(found["tools"][0]["input_schema"] == schema, is_shown, "{query}");
        }
    }

    #[tokio::test]
    async fn both_can_be_cancelled_while_the_toolbox_is_not_ready() {
        struct Loading;

        #[async_trait]
        impl Toolbox for Loading {
            async fn tools(&self) -> Vec<Arc<dyn Tool>> {
                std::future::pending().await
            }
        }

        let (loading, cx) = (Arc::new(Loading), Context::new());
        cx.cancel.cancel();
        for (tool, field) in [(search(loading.clone()), "query"), (call(loading), "name")] {
            let outcome = tool.call(json!({ field: "any" }), &cx).await;
            assert_eq!(outcome.error(), Some(ErrorKind::Cancelled));
        }
    }

    #[tokio::test]
    async fn each_call_is_told_of_once_whether_or_not_it_reaches_a_tool() {
        let (call, told) = (call(toolbox()), Arc::new(Mutex::new(Vec::new())));
        let cx = Context::new().observed_by(Arc::new({
            let told = told.clone();
            move |_: &Context, event: Event<'_>| {
                if let Event::CallFinished { tool, .. } = event {
                    told.lock().unwrap().push(tool.to_owned());
                }
            }
        }));
        let passed = call.call(json!({ "name": "files__read", "input": { "n": 1 } }), &cx).await;
        assert_eq!(passed.data, json!({ "n": 1 }));
        let unknown = call.call(json!({ "name": "files__raed" }), &cx).await;
        assert!(unknown.message.ends_with("did you mean `files__read`?"));
        let flat = call.call(json!({ "name": "files__read", "n": 1 }), &cx).await;
        assert_eq!(flat.error(), Some(ErrorKind::InvalidInput));
        assert_eq!(*told.lock().unwrap(), ["files__read", CALL, CALL]);
    }
}
