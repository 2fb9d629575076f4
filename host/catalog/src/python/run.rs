//! The tool that runs Python under one skill's grants and limits.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use serde::Deserialize;
use serde_json::{Value, json};
use skillcell_core::{Context, Failure, Hints, Outcome, Tool, ToolSpec, async_trait};
use skillcell_sandbox::{Cell, Invocation};

use super::Interpreter;
use super::own::Own;
use crate::contents::Folder;

pub(crate) struct Run {
    pub spec: ToolSpec,
    pub interpreter: Arc<Interpreter>,
    /// For all code but the skill's own.
    pub cell: Arc<Cell>,
    /// For the skill's own files, if it has secrets.
    pub with_secrets: Option<(Arc<Cell>, Arc<Folder>)>,
    /// Where the user's copy of the skill is.
    pub place: Option<Box<Path>>,
}

/// Models often fill in the fields that they do not mean, so an empty one counts as absent.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Input {
    script: String,
    module: String,
    code: String,
    args: Vec<String>,
    stdin: String,
    cwd: String,
    stdout_file: String,
    keep_on_failure: bool,
}

/// The tool's description and schemas. Every skill with scripts repeats them, so they are short.
pub(super) fn spec(name: &str, description: &str) -> ToolSpec {
    static SCHEMAS: LazyLock<[Arc<Value>; 2]> = LazyLock::new(|| {
        let text = |description: &str| json!({ "type": "string", "description": description });
        let input = json!({
            "type": "object",
            "properties": {
                "script": text("As in `python SCRIPT`."),
                "module": text("As in `python -m`."),
                "code": text("As in `python -c`."),
                "args": { "type": "array", "items": { "type": "string" } },
                "stdin": { "type": "string" },
                "cwd": text("Default: the workspace."),
                "stdout_file": text("As in `> FILE`."),
                "keep_on_failure": {
                    "type": "boolean",
                    "description": "Keep its writes even if the exit code is not 0.",
                },
            },
            "additionalProperties": false,
        });
        [input.into(), Invocation::output_schema().into()]
    });
    let [input_schema, output_schema] = SCHEMAS.clone();
    ToolSpec {
        name: name.into(),
        description: format!("{description} Give one of `script`, `module` or `code`."),
        input_schema,
        output_schema: Some(output_schema),
        hints: Hints::default(),
    }
}

#[async_trait]
impl Tool for Run {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    async fn call(&self, input: Value, cx: &Context) -> Outcome {
        self.run(input, cx.clone()).await.unwrap_or_else(Outcome::from)
    }
}

impl Run {
    async fn run(&self, input: Value, mut cx: Context) -> Result<Outcome, Failure> {
        let mut input: Input = serde_json::from_value(input)
            .map_err(|error| Failure::invalid_input(format!("{:.200}", error.to_string())))?;
        let own = self.own_cell(&mut input);
        let invocation = self.invocation(input, own.is_some())?;
        let program = self.interpreter.program(&mut cx).await?;
        let mut outcome = own.unwrap_or(&self.cell).run(&program, invocation, &cx).await;
        if own.is_none() && self.with_secrets.is_some() && outcome.error().is_some() {
            outcome.message +=
                " (it ran without the skill's secrets, which only its own files get)";
        }
        Ok(outcome)
    }

    /// The cell with the secrets, if `input` names one of the skill's own files.
    fn own_cell(&self, input: &mut Input) -> Option<&Cell> {
        let (cell, folder) = self.with_secrets.as_ref()?;
        let own = Own { skill: cell.name.as_str(), files: &folder.files };
        if !own.has_module(&input.module) {
            input.script = own.script(&input.script)?;
        }
        Some(cell)
    }

    fn invocation(&self, input: Input, has_secrets: bool) -> Result<Invocation, Failure> {
        let Input { script, module, code, args, stdin, cwd, stdout_file, keep_on_failure } = input;
        let target = match [&script, &module, &code].map(|field| !field.is_empty()) {
            [true, false, false] if script == "-" || !script.starts_with('-') => vec![script],
            [true, false, false] => {
                return Err(Failure::invalid_input("`script` is a file's name, and not an option"));
            }
            [false, true, false] => vec!["-m".into(), module],
            [false, false, true] => vec!["-c".into(), code],
            _ => {
                return Err(Failure::invalid_input(
                    "give exactly one of `script`, `module` and `code`",
                ));
            }
        };
        let workspace = self.cell.workspace.path();
        let place = self.place.as_ref().map(|place| place.strip_prefix(workspace).unwrap_or(place));
        let mut env = vec![
            ("HOME", "/data".into()),
            ("SKILLCELL_CWD", if cwd.is_empty() { "/workspace".into() } else { cwd }),
            ("SKILLCELL_SKILL", self.cell.name.to_string()),
            ("SKILLCELL_WORKSPACE_PATH", workspace.display().to_string()),
        ];
        env.extend(place.map(|place| ("SKILLCELL_SKILL_PATH", place.display().to_string())));
        env.extend((!stdout_file.is_empty()).then_some(("SKILLCELL_STDOUT_FILE", stdout_file)));
        // No file in the working directory may pass for a module that the skill imports.
        env.extend(has_secrets.then(|| ("PYTHONSAFEPATH", "1".into())));
        let args = ["python".into()].into_iter().chain(target).chain(args).collect();
        Ok(Invocation { args, env, stdin: stdin.into(), keep_on_failure, enters_workspace: true })
    }
}
