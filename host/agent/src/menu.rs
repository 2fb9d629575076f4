//! The tools that a model is offered, and making its calls fit to run and to send back.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde_json::{Map, Value, json};
use skillcell_core::directory::{self, MANY};
use skillcell_core::{
    Digest, ErrorKind, Failure, Tool, ToolSpec, Toolbox, acceptable_name, did_you_mean,
    split_tool_name,
};

use crate::history::{Message, ToolCall, calls_of};
use crate::{Stop, builtin};

/// Fixed for a run, since any change to the tools would void the provider's cache.
pub(crate) struct Menu {
    specs: Vec<ToolSpec>,
    tools: HashMap<String, Arc<dyn Tool>>,
    used_ids: HashSet<String>,
}

/// A call that is ready to start.
pub(crate) struct Order {
    pub(crate) id: String,
    pub(crate) tool: Arc<dyn Tool>,
    pub(crate) input: Value,
    /// Of the call as the model wrote it.
    pub(crate) digest: Digest,
}

impl Order {
    pub(crate) fn name(&self) -> &str {
        &self.tool.spec().name
    }

    /// The skill whose instructions it reads, if it does.
    pub(crate) fn guide(&self) -> Option<&str> {
        let (name, input) = match self.name() {
            directory::CALL => (self.input["name"].as_str()?, &self.input["input"]),
            name => (name, &self.input),
        };
        let (skill, tool) = split_tool_name(name)?;
        let is_file = input["file"].as_str().is_some_and(|file| !file.is_empty());
        (tool == directory::INSTRUCTIONS && !is_file).then_some(skill)
    }
}

impl Menu {
    /// Offers `tools` and the agent's `own`, which win if a name is taken twice. If they are too many
    /// to list, or may change, a search tool and a call tool reach the rest of `toolbox`.
    pub(crate) fn new(
        mut tools: Vec<Arc<dyn Tool>>,
        mut own: Vec<Arc<dyn Tool>>,
        toolbox: &Arc<dyn Toolbox>,
        history: &[Message],
    ) -> Self {
        if toolbox.changes().has_changed().is_ok() || tools.len() > MANY {
            own.splice(..0, [directory::search(toolbox.clone()), directory::call(toolbox.clone())]);
        }
        // Of two with one name the later stays, so that `output` always does.
        let mut names = HashSet::new();
        own.reverse();
        own.retain(|tool| names.insert(tool.spec().name.clone()));
        own.reverse();
        tools.retain(|tool| !names.contains(&tool.spec().name));

        let (listed, unlisted) = shortlist(&tools);
        let named =
            |spec: &ToolSpec| ToolSpec { name: acceptable_name(&spec.name), ..spec.clone() };
        let mut specs: Vec<_> =
            listed.into_iter().chain(own.iter().map(|tool| tool.spec())).map(named).collect();
        if let Some(search) = specs.iter_mut().find(|spec| spec.name == directory::SEARCH) {
            search.description += &directory::overview(unlisted);
        }
        let tools =
            tools.into_iter().chain(own).map(|tool| (acceptable_name(&tool.spec().name), tool));
        let replies = history.iter().filter_map(|message| match message {
            Message::Assistant(blocks) => Some(calls_of(blocks)),
            _ => None,
        });
        let used_ids = replies.flatten().map(|call| call.id.clone()).collect();
        Self { specs, tools: tools.collect(), used_ids }
    }

    pub(crate) fn specs(&self) -> &[ToolSpec] {
        &self.specs
    }

    /// Turns a call into an order, and repairs it for the history: one bad id, name or input there
    /// would have the provider reject every later request. The order of a bad call is a refusal
    /// that tells the model what to mend.
    pub(crate) fn order(&mut self, call: &mut ToolCall, stop: Stop) -> Order {
        let parsed = parse(&call.arguments);
        let digest = Digest::of([&call.name, "\0", &call.arguments].concat());
        if parsed.is_err() || call.arguments.trim().is_empty() {
            call.arguments = "{}".into();
        }
        let checked = match stop {
            Stop::Finished => self.route(&call.name, parsed),
            // Even a whole call may rely on a later one that never arrived.
            Stop::TokenLimit | Stop::Filtered => Err(Failure::new(
                ErrorKind::TooLarge,
                "your reply was cut short, so none of its calls ran; make fewer or smaller ones",
            )),
        };
        call.name = acceptable_name(&call.name);
        let mut serial = self.used_ids.len();
        // Ids must also suit whichever provider the conversation goes on with.
        let is_plain = |id: &str| (1..=40).contains(&id.len()) && acceptable_name(id) == id;
        while !is_plain(&call.id) || !self.used_ids.insert(call.id.clone()) {
            serial += 1;
            call.id = format!("call_{serial}");
        }
        let (tool, input) =
            checked.unwrap_or_else(|failure| (builtin::refusal(&call.name, failure), json!({})));
        Order { id: call.id.clone(), tool, input, digest }
    }

    /// A skill's tool that came after the list was made can be called by its name all the same.
    fn route(
        &self,
        name: &str,
        input: Result<Value, Failure>,
    ) -> Result<(Arc<dyn Tool>, Value), Failure> {
        match (self.find(name), self.tools.get(directory::CALL)) {
            (Err(_), Some(call)) if split_tool_name(name).is_some() => {
                Ok((call.clone(), json!({ "name": name, "input": input? })))
            }
            (tool, _) => Ok((tool?, input?)),
        }
    }

    fn find(&self, name: &str) -> Result<Arc<dyn Tool>, Failure> {
        self.tools.get(&acceptable_name(name)).cloned().ok_or_else(|| {
            let hint = did_you_mean(name, self.specs.iter().map(|spec| spec.name.as_str()));
            Failure::not_found(format!("there is no tool `{name:.130}`{hint}"))
        })
    }
}

/// The tools to list, and the rest. Those of `SKILL.md` skills go first, since an overview can stand
/// in for them.
fn shortlist(tools: &[Arc<dyn Tool>]) -> (Vec<&ToolSpec>, Vec<&ToolSpec>) {
    let all = || tools.iter().map(|tool| tool.spec());
    let guides: HashSet<_> = all().filter_map(directory::guide_of).collect();
    let is_guided = |spec: &&ToolSpec| {
        split_tool_name(&spec.name).is_some_and(|(skill, _)| guides.contains(skill))
    };
    let others = all().filter(|spec| !is_guided(spec)).count();
    all().partition(|spec| tools.len() <= MANY || (others <= MANY && !is_guided(spec)))
}

fn parse(arguments: &str) -> Result<Value, Failure> {
    // Some models write nothing at all for a tool without parameters.
    if arguments.trim().is_empty() {
        return Ok(json!({}));
    }
    serde_json::from_str::<Map<_, _>>(arguments).map(Value::Object).map_err(|error| {
        Failure::invalid_input(format!(
            "the arguments must be one JSON object ({:.200}); you wrote: {arguments:.200}",
            error.to_string()
        ))
    })
}
