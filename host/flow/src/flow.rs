//! From a flow's text to a tool.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value;
use skillcell_core::{
    Context, Hints, Outcome, Source, SourceError, Tool, ToolSpec, Toolbox, policy,
};

use crate::engine::Run;
use crate::file::FlowFile;
use crate::plan::Plan;

/// A flow that is sound in itself, and has yet to meet its tools.
pub struct Flow {
    source: Source,
    spec: ToolSpec,
    plan: Plan,
}

impl Flow {
    /// Reads a flow, and checks its keys, names, templates and dependencies.
    pub fn parse(source: Source) -> Result<Self, SourceError> {
        let file = FlowFile::read(&source)?;
        let spec = ToolSpec {
            name: "flow".into(),
            description: file.description.clone(),
            input_schema: file.input_schema().into(),
            output_schema: None,
            hints: Hints::default(),
        };
        let plan = Plan::check(file).map_err(|mistake| mistake.show(&source))?;
        Ok(Self { source, spec, plan })
    }

    /// Finds the tool of every step, and gives the flow as a tool, named `flow`.
    pub async fn bind(self, toolbox: &dyn Toolbox) -> Result<Arc<dyn Tool>, SourceError> {
        let Self { source, mut spec, plan } = self;
        let mut tools = Vec::with_capacity(plan.steps.len());
        for step in &plan.steps {
            tools.push(toolbox.find(&step.tool).await.map_err(|failure| {
                step.place().join("tool").mistake(failure.message).show(&source)
            })?);
        }
        spec.hints.read_only = tools.iter().all(|tool| tool.spec().hints.read_only);
        spec.hints.destructive = tools.iter().any(|tool| tool.spec().hints.destructive);
        Ok(policy::standard(Bound { spec, plan, tools }))
    }
}

struct Bound {
    spec: ToolSpec,
    plan: Plan,
    tools: Vec<Arc<dyn Tool>>,
}

#[async_trait]
impl Tool for Bound {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    async fn call(&self, input: Value, cx: &Context) -> Outcome {
        Run::new(&self.plan, &self.tools, &input, cx).finish().await
    }
}
