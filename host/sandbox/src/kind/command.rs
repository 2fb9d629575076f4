//! A WASI command, whose one tool runs it.

use std::mem::take;

use bytes::Bytes;
use serde::Deserialize;
use serde_json::{Value, json};
use skillcell_core::{Failure, Hints, Outcome, Output, ToolSpec};
use wasmtime::Store;
use wasmtime::component::types::ComponentItem;
use wasmtime::component::{Component, ComponentExportIndex, InstancePre, Type};
use wasmtime_wasi::I32Exit;

use crate::guest::Guest;
use crate::{Limits, fault};

pub(super) const TOOL: &str = "run";

pub(crate) struct Command {
    /// The full name of its `wasi:cli/run`.
    pub(super) interface: String,
    run: ComponentExportIndex,
}

/// What a command is started with.
#[derive(Default)]
pub struct Invocation {
    /// The program's name, and then its arguments.
    pub args: Vec<String>,
    /// Variables beside those that the skill is granted.
    pub env: Vec<(&'static str, String)>,
    /// Its standard input.
    pub stdin: Bytes,
    /// Whether its writes land whatever its exit code. They never do if it crashes or is stopped.
    pub keep_on_failure: bool,
    /// Whether it enters `/workspace` by itself, and so need not find that at `/` too.
    pub enters_workspace: bool,
}

impl Command {
    pub(super) fn find(component: &Component) -> Option<Self> {
        let interface = super::exported_interface(component, "wasi:cli/run")?;
        let instance = component.get_export_index(None, &interface)?;
        let (ComponentItem::ComponentFunc(ty), run) =
            component.get_export(Some(&instance), "run")?
        else {
            return None;
        };
        let Type::Result(result) = ty.results().next()? else { return None };
        let standard = ty.params().len() == 0 && result.ok().is_none() && result.err().is_none();
        standard.then_some(Self { interface, run })
    }

    /// Runs it to its exit code.
    pub(super) async fn run(
        &self,
        linked: &InstancePre<Guest>,
        store: &mut Store<Guest>,
        invocation: &Invocation,
    ) -> wasmtime::Result<i32> {
        store.data_mut().start_with(invocation);
        let returned = async {
            let instance = linked.instantiate_async(&mut *store).await?;
            let run = instance.get_typed_func::<(), (Result<(), ()>,)>(&mut *store, &self.run)?;
            run.call_async(&mut *store, ()).await
        };
        match returned.await {
            Ok((result,)) => Ok(result.is_err().into()),
            Err(error) => error.downcast().map(|I32Exit(code)| code),
        }
    }
}

impl Invocation {
    pub(super) fn parse(program: &str, input: Value) -> Result<Self, Failure> {
        #[derive(Default, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        struct Input {
            args: Vec<String>,
            stdin: String,
            keep_on_failure: bool,
        }
        let Input { args, stdin, keep_on_failure } = serde_json::from_value(input)
            .map_err(|error| Failure::invalid_input(format!("{:.200}", error.to_string())))?;
        let args = [program.into()].into_iter().chain(args).collect();
        Ok(Self { args, stdin: stdin.into(), keep_on_failure, ..Self::default() })
    }

    /// Its size in bytes, if it can be handed over.
    pub(super) fn measure(&self) -> Result<usize, Failure> {
        let texts = || self.args.iter().chain(self.env.iter().map(|(_, value)| value));
        match texts().find(|text| text.contains('\0')) {
            Some(text) => Err(Failure::invalid_input(format!(
                "an argument cannot hold a NUL, and `{:.80}` does",
                text.replace('\0', "\\0")
            ))),
            None => Ok(texts().map(String::len).sum::<usize>() + self.stdin.len()),
        }
    }

    /// The JSON Schema of the `data` of a command's outcome.
    pub fn output_schema() -> Value {
        json!({
            "type": "object",
            "properties": {
                "stdout": { "type": "string" },
                "stderr": { "type": "string" },
                "exit_code": {
                    "description": "Null if it crashed or was stopped.",
                    "type": ["integer", "null"],
                },
            },
            "required": ["stdout", "stderr", "exit_code"],
            "additionalProperties": false,
        })
    }
}

pub(super) fn spec() -> ToolSpec {
    let input = json!({
        "type": "object",
        "properties": {
            "args": {
                "description": "Its arguments, without its own name. No shell reads them.",
                "type": "array",
                "items": { "type": "string" },
            },
            "stdin": { "description": "Its standard input.", "type": "string" },
            "keep_on_failure": {
                "description": "Keep its changes whatever its exit code.",
                "type": "boolean",
            },
        },
        "additionalProperties": false,
    });
    ToolSpec {
        name: TOOL.into(),
        description: "Runs this command-line program in the workspace. Its changes to files are \
                      kept if it exits with code 0."
            .into(),
        input_schema: input.into(),
        output_schema: Some(Invocation::output_schema().into()),
        hints: Hints::default(),
    }
}

/// The outcome of any program that exited with a code, or was ended before it could. Its streams
/// move from `output` to the outcome's data.
pub(super) fn outcome(
    ended: Result<i32, Failure>,
    output: &mut Output,
    limits: &Limits,
) -> Result<Outcome, Failure> {
    if (output.stdout.len() + output.stderr.len()) as u64 > limits.result {
        return Err(ended.err().unwrap_or_else(|| fault::result_too_large(limits)));
    }
    let code = ended.as_ref().ok().copied();
    let outcome = match ended {
        Ok(0) => Outcome::success(Value::Null),
        Ok(code) => {
            let why = fault::last_words(&output.stderr);
            Failure::failed(format!("the command exited with code {code}{why}")).into()
        }
        Err(failure) => failure.into(),
    };
    let data = Value::from_iter([
        ("stdout", Value::from(take(&mut output.stdout))),
        ("stderr", take(&mut output.stderr).into()),
        ("exit_code", code.into()),
    ]);
    Ok(Outcome { data, ..outcome })
}
