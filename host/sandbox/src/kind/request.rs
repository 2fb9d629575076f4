//! One call of a tool, whatever the kind of its component.

use std::io;
use std::sync::Arc;

use bytesize::ByteSize;
use serde_json::Value;
use skillcell_core::{Context, ErrorKind, Failure, Outcome, Output, ToolSpec};
use skillcell_workspace::Transaction;
use wasmtime::component::InstancePre;
use wasmtime::{Engine, Store};

use super::command::{self, Command, Invocation};
use super::plain::{self, Function};
use super::{Entry, Linked};
use crate::guest::{Guest, Remains, Setup};
use crate::spares::{Spares, Starter};
use crate::wit::{Skill, tools};
use crate::{Cell, Limits, reply};

/// A tool with its input, which can be run more than once.
pub(crate) enum Request<'a> {
    Skill { skill: &'a Arc<Starter>, offered: &'a [ToolSpec], tool: &'a str, json: String },
    Function { linked: &'a InstancePre<Guest>, function: &'a Function, input: Box<Value> },
    Command { linked: &'a InstancePre<Guest>, command: &'a Command, invocation: Box<Invocation> },
}

/// What becomes of the writes of a run.
pub(crate) enum Writes {
    Land,
    /// They are held, in case the caller wants them after all.
    SetAside,
    Vanish,
}

/// What a guest gave back.
pub(crate) enum Returned {
    Skill(Result<tools::Outcome, tools::Failure>),
    Function(plain::Returned),
    Exit(i32),
}

impl<'a> Request<'a> {
    pub(crate) fn new(
        linked: &'a Linked,
        offered: &'a [ToolSpec],
        tool: &'a str,
        input: Value,
        cell: &Cell,
    ) -> Result<Self, Failure> {
        let (instance, command, functions) = match &linked.entry {
            Entry::Skill(skill) => {
                let json = serde_json::to_string(&input).expect("a JSON value can be written");
                check_size(json.len(), &cell.limits)?;
                return Ok(Self::Skill { skill, offered, tool, json });
            }
            Entry::Exports { linked, command, functions } => (linked, command, functions),
        };
        let mut length = Length(0);
        serde_json::to_writer(&mut length, &input).expect("a JSON value can be written");
        check_size(length.0, &cell.limits)?;

        if command.is_some() && tool == command::TOOL {
            return Self::command(linked, Invocation::parse(cell.name.as_str(), input)?, cell);
        }
        let function = functions.get(tool).filter(|_| offered.iter().any(|own| own.name == tool));
        let function =
            function.ok_or_else(|| Failure::not_found(format!("there is no tool `{tool:.80}`")))?;
        Ok(Self::Function { linked: instance, function, input: input.into() })
    }

    pub(crate) fn command(
        linked: &'a Linked,
        invocation: Invocation,
        cell: &Cell,
    ) -> Result<Self, Failure> {
        let Entry::Exports { linked, command: Some(command), .. } = &linked.entry else {
            return Err(Failure::failed(format!("the program of `{}` is no command", cell.name)));
        };
        check_size(invocation.measure()?, &cell.limits)?;
        Ok(Self::Command { linked, command, invocation: invocation.into() })
    }

    fn engine(&self) -> &Engine {
        match self {
            Self::Skill { skill, .. } => skill.linked.engine(),
            Self::Function { linked, .. } | Self::Command { linked, .. } => linked.engine(),
        }
    }

    /// Whether the guest was built for skillcell, and so starts in `/workspace` by itself.
    pub(crate) fn enters_workspace(&self) -> bool {
        match self {
            Self::Skill { .. } => true,
            Self::Function { .. } => false,
            Self::Command { invocation, .. } => invocation.enters_workspace,
        }
    }

    /// Whether any text among the arguments passes `test`.
    pub(crate) fn has_argument(&self, test: &dyn Fn(&str) -> bool) -> bool {
        fn within(value: &Value, test: &dyn Fn(&str) -> bool) -> bool {
            match value {
                Value::String(text) => test(text),
                Value::Array(items) => items.iter().any(|item| within(item, test)),
                Value::Object(fields) => fields.values().any(|field| within(field, test)),
                _ => false,
            }
        }
        match self {
            Self::Skill { .. } => false,
            Self::Function { input, .. } => within(input, test),
            Self::Command { invocation, .. } => invocation.args.iter().any(|arg| test(arg)),
        }
    }

    /// Runs it in an instance that no other call has used.
    pub(crate) async fn run(
        &self,
        spares: &Spares,
        setup: Setup,
        cx: &Context,
    ) -> (Result<Returned, Failure>, Remains) {
        let busy = match self {
            Self::Skill { skill, .. } if cx.console.is_none() && skill.wants_spares() => {
                Some(skill)
            }
            _ => None,
        };
        let (mut store, started) = match busy.and_then(|skill| spares.take(skill, setup.outlook()))
        {
            Some((mut store, skill)) => {
                store.data_mut().adopt(setup, cx);
                (store, Some(skill))
            }
            None => (Guest::new(setup, cx).into_store(self.engine()), None),
        };
        let call = async |store: &mut _| self.call(store, started).await;
        let ended = Guest::guarded(&mut store, cx, call).await;
        Guest::finish(store, ended, |store| match busy {
            Some(_) => spares.retire(store),
            None => store.into_data(),
        })
    }

    /// The boxes keep the future of a skill's call small.
    async fn call(
        &self,
        store: &mut Store<Guest>,
        started: Option<Skill>,
    ) -> wasmtime::Result<Returned> {
        Ok(match self {
            Self::Skill { skill, tool, json, .. } => {
                let skill = match started {
                    Some(started) => started,
                    None => skill.start(store).await?,
                };
                Returned::Skill(skill.skillcell_skill_tools().call_call(store, tool, json).await?)
            }
            Self::Function { linked, function, input } => {
                Returned::Function(Box::pin(function.call(linked, store, input)).await?)
            }
            Self::Command { linked, command, invocation } => {
                Returned::Exit(Box::pin(command.run(linked, store, invocation)).await?)
            }
        })
    }

    /// The outcome of a run that `ended` so. A command takes its streams out of `output`.
    pub(crate) fn outcome(
        &self,
        ended: Result<Returned, Failure>,
        output: &mut Output,
        transaction: &mut Transaction,
        cell: &Cell,
        cx: &Context,
    ) -> Result<Outcome, Failure> {
        match ended {
            Ok(Returned::Skill(returned)) => {
                let Self::Skill { offered, .. } = self else { unreachable!("a skill returned it") };
                reply::outcome(returned, offered, cell, transaction, cx)
            }
            Ok(Returned::Function(returned)) => plain::outcome(returned, &cell.limits),
            Ok(Returned::Exit(code)) => command::outcome(Ok(code), output, &cell.limits),
            Err(failure) if matches!(self, Self::Command { .. }) => {
                command::outcome(Err(failure), output, &cell.limits)
            }
            Err(failure) => Err(failure),
        }
    }

    /// A command that chose to exit with an error may have finished its writing first, as a linter
    /// does. One that crashed or was stopped may have left half a file.
    pub(crate) fn writes(&self, outcome: &Outcome) -> Writes {
        match self {
            _ if outcome.error().is_none() => Writes::Land,
            Self::Command { invocation, .. } if outcome.data["exit_code"].is_number() => {
                if invocation.keep_on_failure {
                    Writes::Land
                } else {
                    Writes::SetAside
                }
            }
            _ => Writes::Vanish,
        }
    }

    /// Turns the `outcome` of a run into a failure. A command keeps its streams.
    pub(crate) fn fail(&self, mut outcome: Outcome, failure: Failure) -> Outcome {
        match self {
            Self::Command { .. } => {
                Outcome { data: outcome.data.take(), ..outcome.ended_by(failure) }
            }
            _ => outcome.ended_by(failure),
        }
    }
}

fn check_size(input: usize, limits: &Limits) -> Result<(), Failure> {
    if input as u64 > limits.input {
        let (size, limit) = (ByteSize(input as u64), ByteSize(limits.input));
        let message = format!("the input is {size}, over the limit of {limit}; raise `input`");
        return Err(Failure::new(ErrorKind::TooLarge, message));
    }
    Ok(())
}

/// Counts what is written to it.
struct Length(usize);

impl io::Write for Length {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
