//! A loaded skill, and its functions as tools.

use std::sync::Arc;

use serde_json::Value;
use skillcell_core::{
    Context, Outcome, SkillName, Tool, ToolSpec, async_trait, did_you_mean, policy,
};
use skillcell_sandbox::{Cell, Manifest, Network, Program};
use skillcell_workspace::{Protected, Workspace};

use crate::{CatalogError, Identity, Origin, Permit, Policy};

/// One version of a skill, with the grants that it had when it was asked for. Later changes to
/// either do not reach it.
pub struct Skill {
    cell: Arc<Cell>,
    identity: Identity,
    permit: Permit,
    /// In the order of the manifest.
    tools: Vec<Arc<dyn Tool>>,
}

impl Skill {
    pub(crate) fn new(
        identity: Identity,
        program: Arc<Program>,
        workspace: Arc<Workspace>,
        protected: Arc<Protected>,
        user: &dyn Policy,
    ) -> Self {
        let (name, permit) = (&identity.name, user.permit(&identity, &protected));
        let network = Network::new(name.clone(), permit.net.clone(), permit.secrets.clone());
        let value = |name: &String| Some((name.clone(), std::env::var(name).ok()?));
        let cell = Arc::new(Cell {
            name: name.clone(),
            program,
            workspace,
            access: permit.access(name, protected).into(),
            folder: match &identity.origin {
                Origin::Folder { folder, .. } => Some(folder.as_path().into()),
                Origin::Bundled(_) | Origin::File(_) => None,
            },
            env: permit.env.iter().filter_map(value).chain(network.placeholders()).collect(),
            network: network.into(),
            limits: permit.limits,
        });
        let tool = |own: &ToolSpec| {
            let spec = ToolSpec { name: cell.name.qualify(&own.name), ..own.clone() };
            let record = user.record(&identity, &spec.name, &permit);
            policy::recorded(SkillTool { cell: cell.clone(), name: own.name.clone(), spec }, record)
        };
        let tools = cell.program.manifest().tools.iter().map(tool).collect();
        Self { cell, identity, permit, tools }
    }

    /// Its name, which is that of its file or folder.
    pub fn name(&self) -> &SkillName {
        &self.cell.name
    }

    /// Where it comes from, and the digest of its code.
    pub fn identity(&self) -> &Identity {
        &self.identity
    }

    /// What it says of itself.
    pub fn manifest(&self) -> &Manifest {
        self.cell.program.manifest()
    }

    /// What it may do.
    pub fn permit(&self) -> &Permit {
        &self.permit
    }

    /// Its tools, each named `SKILL__TOOL`.
    pub fn tools(&self) -> &[Arc<dyn Tool>] {
        &self.tools
    }

    /// The tool with this bare name.
    pub fn tool(&self, name: &str) -> Result<&Arc<dyn Tool>, CatalogError> {
        let names = || self.manifest().tools.iter().map(|tool| tool.name.as_str());
        let index = names().position(|own| own == name);
        index.map(|index| &self.tools[index]).ok_or_else(|| CatalogError::UnknownTool {
            skill: self.name().clone(),
            name: name.into(),
            hint: did_you_mean(name, names()),
        })
    }
}

struct SkillTool {
    cell: Arc<Cell>,
    /// The name that the guest knows it by.
    name: String,
    spec: ToolSpec,
}

#[async_trait]
impl Tool for SkillTool {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    async fn call(&self, input: Value, cx: &Context) -> Outcome {
        self.cell.call(&self.name, input, cx).await
    }
}
