//! The long-term memory as an agent's tools. They are in every request, so they say little.

use std::sync::Arc;

use serde_json::{Value, json};
use skillcell_core::{
    Context, Failure, Hints, Outcome, Status, Tool, ToolSpec, async_trait, policy,
};
use skillcell_journal::Provenance;

use super::Found;
use super::search::{MAX_CHARS, failed};
use crate::Host;
use crate::archive::Recorder;

/// How many notes a search shows the model.
const SHOWN: u32 = 5;

impl Host {
    pub(crate) fn memory_tools(&self) -> [Arc<dyn Tool>; 2] {
        let remember =
            spec("remember", "Save one fact for later tasks in this workspace.", "fact", false);
        let search = spec("search_memory", "Find facts saved in earlier tasks.", "query", true);
        [
            self.recorded(Remember { host: self.clone(), spec: remember }),
            self.recorded(Search { host: self.clone(), spec: search }),
        ]
    }

    fn recorded(&self, tool: impl Tool + 'static) -> Arc<dyn Tool> {
        let provenance =
            Provenance { tool: tool.spec().name.clone(), digest: None, grants: Value::Null };
        let recorder = Recorder { archive: self.0.archive.clone(), provenance: provenance.into() };
        policy::recorded(tool, Box::new(recorder))
    }
}

fn spec(name: &str, description: &str, key: &str, read_only: bool) -> ToolSpec {
    let properties = json!({ key: { "type": "string" } });
    ToolSpec {
        name: name.into(),
        description: description.into(),
        input_schema: json!({ "type": "object", "properties": properties, "required": [key] })
            .into(),
        output_schema: None,
        hints: Hints { read_only, destructive: false, idempotent: true },
    }
}

fn text<'a>(input: &'a Value, key: &str) -> Result<&'a str, Failure> {
    let text = input[key].as_str().unwrap_or_default().trim();
    match text.is_empty() || text.chars().nth(MAX_CHARS).is_some() {
        true => {
            Err(Failure::invalid_input(format!("`{key}` must have 1 to {MAX_CHARS} characters")))
        }
        false => Ok(text),
    }
}

struct Remember {
    host: Host,
    spec: ToolSpec,
}

#[async_trait]
impl Tool for Remember {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    async fn call(&self, input: Value, cx: &Context) -> Outcome {
        let (fact, run) = match text(&input, "fact") {
            Ok(_) if cx.dry_run => return Outcome::success("not saved: this is a dry run".into()),
            Ok(fact) => (fact.to_owned(), cx.run),
            Err(failure) => return failure.into(),
        };
        match self.host.with_notebook(move |notebook| notebook.add(&fact, run)).await {
            Ok((id, true)) => Outcome {
                effects: vec![format!("note {id} in the long-term memory")],
                ..Outcome::success("saved".into())
            },
            Ok((_, false)) => Outcome::success("saved already".into()),
            Err(error) => failed(error).into(),
        }
    }
}

struct Search {
    host: Host,
    spec: ToolSpec,
}

#[async_trait]
impl Tool for Search {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    async fn call(&self, input: Value, cx: &Context) -> Outcome {
        let search = async {
            self.host.search_memory(text(&input, "query")?, SHOWN, cx).await.map_err(failed)
        };
        let Found { notes, shortfall } = match search.await {
            Ok(found) => found,
            Err(failure) => return failure.into(),
        };
        // With their days, so that of two which disagree the model can tell the later.
        let facts = notes.iter().map(|note| {
            let time = humantime::format_rfc3339_seconds(note.run.datetime()).to_string();
            format!("{time:.10}: {}", note.text)
        });
        let found = Outcome::success(facts.collect());
        match shortfall {
            Some(message) => Outcome { status: Status::Partial, message, ..found },
            None => found,
        }
    }
}
