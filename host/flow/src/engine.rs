//! One run of a flow.
//!
//! One task owns all the state, and calls run on tasks of their own. Results are held as template
//! values, which share their contents, so no activation copies the results before it.

use std::collections::VecDeque;
use std::pin::pin;
use std::sync::Arc;
use std::{future, mem};

use minijinja::value::Serde;
use minijinja::{Value, context};
use serde_json::Value as Json;
use skillcell_core::{Context, Event, Failure, Outcome, Parts, Status, Tool};

use crate::plan::{Plan, StepId};
use crate::schedule::{Activation, Schedule};

/// How many partial calls the flow's message lists.
const GAPS_SHOWN: usize = 5;

pub(crate) struct Run<'a> {
    plan: &'a Plan,
    /// The tool of each step.
    tools: &'a [Arc<dyn Tool>],
    cx: &'a Context,
    inputs: Value,
    states: Vec<State>,
    /// Steps whose needs are met, and which are not yet in the schedule.
    ready: VecDeque<StepId>,
    schedule: Schedule,
    parts: Parts<Activation>,
    first_failure: Option<Failure>,
    /// What each partial call said was missing.
    gaps: Vec<String>,
}

enum State {
    Waiting {
        unmet: usize,
    },
    Running {
        scope: Value,
        /// The `for_each` list, if the step has one.
        items: Option<Vec<Json>>,
        results: Vec<Value>,
    },
    Done(Value),
    /// It failed, or a step that it needs did.
    Failed,
}

impl<'a> Run<'a> {
    pub(crate) fn new(
        plan: &'a Plan,
        tools: &'a [Arc<dyn Tool>],
        input: &Json,
        cx: &'a Context,
    ) -> Self {
        let inputs = plan.defaults.iter().chain(input.as_object().into_iter().flatten());
        let inputs = inputs.map(|(name, value)| (name.as_str(), Value::from(Serde(value))));
        let unmet = plan.steps.iter().map(|step| step.needs.len());
        Self {
            plan,
            tools,
            cx,
            inputs: Value::from_pairs(inputs),
            states: unmet.map(|unmet| State::Waiting { unmet }).collect(),
            ready: (0..plan.steps.len()).filter(|&id| plan.steps[id].needs.is_empty()).collect(),
            schedule: Schedule::new(plan.steps.len()),
            parts: Parts::default(),
            first_failure: None,
            gaps: Vec::new(),
        }
    }

    #[tracing::instrument(name = "flow", skip_all, fields(run = %self.cx.run))]
    pub(crate) async fn finish(mut self) -> Outcome {
        let outcome = self.drive().await.unwrap_or_else(Outcome::from);
        self.parts.finish(outcome).await
    }

    async fn drive(&mut self) -> Result<Outcome, Failure> {
        let mut stopped = pin!(self.cx.stopped());
        while self.can_advance() || self.parts.under_way() > 0 {
            tokio::select! {
                biased;
                failure = &mut stopped => return Err(failure),
                () = future::ready(()), if self.can_advance() => self.advance(),
                Some((ended, outcome)) = self.parts.join_next() => self.end(ended, outcome),
            }
        }
        self.first_failure.take().map_or_else(|| self.output(), Err)
    }

    fn can_advance(&self) -> bool {
        let has_room = self.parts.under_way() < self.plan.concurrency;
        !self.ready.is_empty() || (has_room && self.schedule.has_waiting())
    }

    /// Opens every ready step before it starts any call, so that all compete for the free slots.
    fn advance(&mut self) {
        if let Some(id) = self.ready.pop_front() {
            if let Err(failure) = self.open(id) {
                self.fail_uncalled(id, &self.plan.steps[id].name, failure);
            }
        } else if let Some(activation) = self.schedule.take() {
            self.start(activation);
        }
    }

    fn open(&mut self, id: StepId) -> Result<(), Failure> {
        let step = &self.plan.steps[id];
        let scope = self.scope(step.needs.iter().copied());
        let items = match step.for_each.as_ref().map(|list| list.render(&scope)).transpose()? {
            None => None,
            Some(Json::Array(items)) => Some(items),
            Some(other) => {
                let message = format!("`for_each` needs a list, and got {:.80}", other.to_string());
                return Err(Failure::invalid_input(message));
            }
        };
        let count = items.as_ref().map_or(1, Vec::len);
        self.states[id] = State::Running { scope, items, results: vec![Value::UNDEFINED; count] };
        self.schedule.open(id, count);
        self.complete_if_idle(id);
        Ok(())
    }

    fn start(&mut self, activation: Activation) {
        let Activation { step, iteration, item } = activation;
        let key = self.key(activation);
        let _span = tracing::info_span!("activation", key, iteration).entered();
        let scope = match &self.states[step] {
            State::Running { scope, items: None, .. } => scope.clone(),
            State::Running { scope, items: Some(items), .. } => {
                let value = Value::from(Serde(&items[item]));
                context! { item => value, index => item, ..scope.clone() }
            }
            _ => unreachable!("only a running step is in the schedule"),
        };
        match self.plan.steps[step].input.render(&scope) {
            Ok(input) => {
                self.parts.start(activation, self.tools[step].clone(), input, self.cx.child(key));
            }
            Err(failure) => {
                self.schedule.end(activation);
                self.fail_uncalled(step, &key, failure);
            }
        }
    }

    fn end(&mut self, activation: Activation, Outcome { status, data, message, .. }: Outcome) {
        let (id, key) = (activation.step, self.key(activation));
        self.schedule.end(activation);
        match status {
            Status::Success => {}
            Status::Partial => self.gaps.push(format!("step `{key}` is partial: {message}")),
            Status::Error { kind } => return self.fail(id, &key, Failure::new(kind, message)),
            Status::Waiting => {
                let message = format!("it asked a question, which a flow cannot answer: {message}");
                return self.fail(id, &key, Failure::failed(message));
            }
        }
        if let State::Running { results, .. } = &mut self.states[id] {
            results[activation.item] = Value::from(Serde(&data));
        }
        self.complete_if_idle(id);
    }

    fn complete_if_idle(&mut self, id: StepId) {
        let value = match &mut self.states[id] {
            _ if !self.schedule.is_idle(id) => return,
            State::Running { items: None, results, .. } => results.remove(0),
            State::Running { results, .. } => mem::take(results).into(),
            _ => return,
        };
        self.states[id] = State::Done(value);
        for &dependant in &self.plan.steps[id].dependants {
            if let State::Waiting { unmet } = &mut self.states[dependant] {
                *unmet -= 1;
                self.ready.extend((*unmet == 0).then_some(dependant));
            }
        }
    }

    /// Fails a step at the activation `key`, and skips all that depends on it.
    fn fail(&mut self, id: StepId, key: &str, Failure { kind, message }: Failure) {
        let steps = &self.plan.steps;
        let cause = format!("step `{key}` failed");
        self.first_failure.get_or_insert_with(|| Failure::new(kind, format!("{cause}: {message}")));
        self.states[id] = State::Failed;
        if let left @ 1.. = self.schedule.abandon(id) {
            self.report_skip(&steps[id].name, &format!("{cause}, with {left} more to start"));
        }
        let mut doomed = VecDeque::from_iter(&steps[id].dependants);
        while let Some(&id) = doomed.pop_front() {
            if let State::Waiting { .. } = mem::replace(&mut self.states[id], State::Failed) {
                self.report_skip(&steps[id].name, &cause);
                doomed.extend(&steps[id].dependants);
            }
        }
    }

    /// Fails a step whose tool was not called, so that no call has told the observers why.
    fn fail_uncalled(&mut self, id: StepId, key: &str, failure: Failure) {
        self.report_skip(key, &failure.message);
        self.fail(id, key, failure);
    }

    fn report_skip(&self, key: &str, reason: &str) {
        self.cx.child(key).emit(Event::StepSkipped { reason });
    }

    fn output(&self) -> Result<Outcome, Failure> {
        let outcome = Outcome::success(self.plan.output.render(&self.scope(0..self.states.len()))?);
        let message = match self.gaps.split_at(self.gaps.len().min(GAPS_SHOWN)) {
            ([], _) => return Ok(outcome),
            (all, []) => all.join("; "),
            (shown, rest) => format!("{}; and {} more", shown.join("; "), rest.len()),
        };
        Ok(Outcome { status: Status::Partial, message, ..outcome })
    }

    /// The variables of a template that may use these steps.
    fn scope(&self, steps: impl Iterator<Item = StepId>) -> Value {
        let steps = steps.filter_map(|id| match &self.states[id] {
            State::Done(value) => Some((self.plan.steps[id].name.as_str(), value.clone())),
            _ => None,
        });
        context! { inputs => self.inputs.clone(), steps => Value::from_pairs(steps) }
    }

    /// `find` or `stats[3]`: the same in every run, whatever order the calls end in.
    fn key(&self, Activation { step, item, .. }: Activation) -> String {
        let step = &self.plan.steps[step];
        match step.for_each {
            Some(_) => format!("{}[{item}]", step.name),
            None => step.name.clone(),
        }
    }
}
