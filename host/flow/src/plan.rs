//! A flow that has been checked: every name is known, and no step waits for itself.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;

use indexmap::IndexSet;
use serde_json::{Map, Value, json};
use skillcell_core::{Schema, did_you_mean};

use crate::file::{FlowFile, Input, Json, StepEntry};
use crate::place::{Mistake, Place};
use crate::template::{Template, Variables};

const DEFAULT_CONCURRENCY: usize = 16;

/// A step's position in [`Plan::steps`], which is in the order of the file.
pub(crate) type StepId = usize;

pub(crate) struct Plan {
    pub(crate) concurrency: usize,
    pub(crate) defaults: Map<String, Value>,
    pub(crate) steps: Vec<Step>,
    pub(crate) output: Template,
}

pub(crate) struct Step {
    pub(crate) name: String,
    pub(crate) tool: String,
    pub(crate) input: Template,
    pub(crate) for_each: Option<Template>,
    pub(crate) needs: BTreeSet<StepId>,
    pub(crate) dependants: Vec<StepId>,
}

impl Step {
    pub(crate) fn place(&self) -> Place {
        Place::top("steps").join(&self.name)
    }
}

impl Plan {
    pub(crate) fn check(file: FlowFile) -> Result<Self, Mistake> {
        if file.steps.is_empty() {
            let message = "the flow has no steps; add a [steps.NAME] table with a `tool`";
            return Err(Place::top("steps").mistake(message));
        }
        let names = Names {
            inputs: usable("inputs", file.inputs.keys())?,
            steps: usable("steps", file.steps.keys())?,
        };
        let defaults = file.inputs.into_iter().filter_map(|(name, input)| {
            default_of(&name, input).map(|value| value.map(|value| (name, value))).transpose()
        });
        let defaults = defaults.collect::<Result<_, _>>()?;

        let steps = file.steps.into_iter().map(|(name, entry)| names.compile_step(name, entry));
        let mut steps = steps.collect::<Result<Vec<_>, _>>()?;
        for id in 0..steps.len() {
            for need in steps[id].needs.clone() {
                steps[need].dependants.push(id);
            }
        }
        refuse_cycles(&steps)?;

        let output = file.output.map_or_else(|| last_steps(&steps), |Json(output)| output);
        let output = Template::compile(output, Place::top("output"), &mut Uses::of(&names))?;
        let concurrency = file.concurrency.map_or(DEFAULT_CONCURRENCY, NonZeroUsize::get);
        Ok(Self { concurrency, defaults, steps, output })
    }
}

/// The names that a flow declares.
struct Names {
    inputs: IndexSet<String>,
    steps: IndexSet<String>,
}

impl Names {
    fn compile_step(&self, name: String, entry: StepEntry) -> Result<Step, Mistake> {
        let place = Place::top("steps").join(&name);
        let mut uses = Uses::of(self);
        for (index, need) in entry.needs.iter().enumerate() {
            uses.step(need).map_err(|message| place.join("needs").join(index).mistake(message))?;
        }
        let for_each = (entry.for_each)
            .map(|Json(list)| Template::compile(list, place.join("for_each"), &mut uses))
            .transpose()?;
        uses.has_item = for_each.is_some();
        let input = entry.input.map_or(json!({}), |Json(input)| input);
        let input = Template::compile(input, place.join("input"), &mut uses)?;
        Ok(Step { name, tool: entry.tool, input, for_each, needs: uses.steps, dependants: vec![] })
    }
}

/// Checks the names that templates use, and gathers the steps among them.
struct Uses<'a> {
    names: &'a Names,
    has_item: bool,
    steps: BTreeSet<StepId>,
}

impl<'a> Uses<'a> {
    fn of(names: &'a Names) -> Self {
        Self { names, has_item: false, steps: BTreeSet::new() }
    }

    fn step(&mut self, name: &str) -> Result<(), String> {
        self.steps.insert(position("step", name, &self.names.steps)?);
        Ok(())
    }
}

impl Variables for Uses<'_> {
    fn names(&self) -> &[&str] {
        if self.has_item { &["inputs", "steps", "item", "index"] } else { &["inputs", "steps"] }
    }

    fn mention(&mut self, variable: &str, member: Option<&str>) -> Result<(), String> {
        match (variable, member) {
            ("inputs", Some(name)) => position("input", name, &self.names.inputs).map(drop),
            ("steps", Some(name)) => self.step(name),
            ("steps", None) => {
                Err("write `steps.NAME`, so that the flow knows which step to wait for".into())
            }
            _ => Ok(()),
        }
    }
}

fn position(what: &str, name: &str, known: &IndexSet<String>) -> Result<usize, String> {
    known.get_index_of(name).ok_or_else(|| {
        let hint = did_you_mean(name, known.iter().map(String::as_str));
        format!("there is no {what} `{name}`{hint}")
    })
}

/// The keys of `table`, if a template can spell them all: it reads `steps.a-b` as a subtraction.
fn usable<'a>(
    table: &str,
    names: impl Iterator<Item = &'a String>,
) -> Result<IndexSet<String>, Mistake> {
    let check = |name: &String| {
        let usable = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        usable.then(|| name.clone()).ok_or_else(|| {
            Place::top(table).join(name).mistake(format!(
                "templates cannot use the name `{name}`; \
                 start with a letter, and go on with ASCII letters, digits and `_`"
            ))
        })
    };
    names.map(check).collect()
}

/// The input's default, which callers never send and so is checked against its type here.
fn default_of(name: &str, input: Input) -> Result<Option<Value>, Mistake> {
    let schema = json!(input);
    let Some(Json(default)) = input.default else { return Ok(None) };
    if Schema::compile(&schema).is_ok_and(|schema| schema.check(&default).is_ok()) {
        return Ok(Some(default));
    }
    let message = format!("the default of `{name}` is not of type {}", schema["type"]);
    Err(Place::top("inputs").join(name).join("default").mistake(message))
}

/// The output of a flow that gives none: the data of each step that no other step needs.
fn last_steps(steps: &[Step]) -> Value {
    let last = steps.iter().filter(|step| step.dependants.is_empty());
    last.map(|Step { name, .. }| (name, ["{{ steps.", name, " }}"].concat())).collect()
}

fn refuse_cycles(steps: &[Step]) -> Result<(), Mistake> {
    let mut unmet: Vec<_> = steps.iter().map(|step| step.needs.len()).collect();
    let mut ready: Vec<_> = (0..steps.len()).filter(|&id| unmet[id] == 0).collect();
    while let Some(id) = ready.pop() {
        for &dependant in &steps[id].dependants {
            unmet[dependant] -= 1;
            ready.extend((unmet[dependant] == 0).then_some(dependant));
        }
    }
    // Each step that is left needs another that is left, so following them comes full circle.
    let mut trail = IndexSet::new();
    let mut next = unmet.iter().position(|&count| count > 0);
    while let Some(id) = next {
        if let (start, false) = trail.insert_full(id) {
            let cycle = trail.iter().skip(start).chain([&id]);
            let cycle: Vec<_> = cycle.map(|&id| format!("`{}`", steps[id].name)).collect();
            let message = format!("steps cannot wait in a cycle: {}", cycle.join(" needs "));
            return Err(steps[id].place().mistake(message));
        }
        next = steps[id].needs.iter().copied().find(|&need| unmet[need] > 0);
    }
    Ok(())
}
