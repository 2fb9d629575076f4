//! A loaded skill, and its functions as tools.

use std::sync::Arc;

use serde_json::Value;
use skillcell_core::{
    Context, Guide, Outcome, SkillName, Tool, ToolSpec, async_trait, did_you_mean, policy,
};
use skillcell_package::Card;
use skillcell_sandbox::{Cell, Manifest, Network, Program, Secret, SkillKind};
use skillcell_workspace::{Protected, Workspace};

use crate::contents::Contents;
use crate::instructions::{self, Instructions, Reader};
use crate::python::{self, Run};
use crate::{CatalogError, Identity, Permit, Policy};

/// One version of a skill, with the grants that it had when it was asked for. Later changes to
/// either do not reach it.
pub struct Skill {
    contents: Arc<Contents>,
    identity: Identity,
    permit: Permit,
    manifest: Manifest,
    /// In the order of the manifest.
    tools: Vec<Arc<dyn Tool>>,
    python: Option<Arc<dyn Tool>>,
    guide: Option<Arc<dyn Guide>>,
}

impl Skill {
    pub(crate) fn new(
        identity: Identity,
        contents: Arc<Contents>,
        workspace: Arc<Workspace>,
        protected: Arc<Protected>,
        user: &dyn Policy,
    ) -> Self {
        let (name, permit) = (&identity.name, user.permit(&identity, &protected));
        let access = Arc::new(permit.access(name, protected));
        let cell = |secrets: &[Secret]| {
            let network = Network::new(name.clone(), permit.net.clone(), secrets.into());
            let value = |name: &String| Some((name.clone(), std::env::var(name).ok()?));
            Arc::new(Cell {
                name: name.clone(),
                digest: identity.digest,
                workspace: workspace.clone(),
                access: access.clone(),
                folder: contents.folder.as_ref().map(|folder| folder.path.clone()),
                env: permit.env.iter().filter_map(value).chain(network.placeholders()).collect(),
                network: network.into(),
                limits: permit.limits,
            })
        };
        let qualified = |own: &ToolSpec| ToolSpec { name: name.qualify(&own.name), ..own.clone() };
        let record = |spec: &ToolSpec| user.record(&identity, &name.qualify(&spec.name), &permit);

        let mut manifest = Manifest { kind: SkillKind::Instructions, ..Manifest::default() };
        let (mut tools, mut guide) = (Vec::new(), None);
        if let Some(program) = &contents.program {
            let cell = cell(&permit.secrets);
            manifest = program.manifest().clone();
            tools.extend(manifest.tools.iter().map(|own| {
                let (cell, program, name) = (cell.clone(), program.clone(), own.name.clone());
                policy::recorded(
                    SkillTool { cell, program, name, spec: qualified(own) },
                    record(own),
                )
            }));
        }
        let python = contents.interpreter.clone().map(|interpreter| {
            let own = python::describe(&mut manifest, contents.folder.is_some());
            let folder = contents.folder.clone().filter(|_| !permit.secrets.is_empty());
            let run = Run {
                spec: qualified(&own),
                interpreter,
                cell: cell(&[]),
                with_secrets: folder.map(|folder| (cell(&permit.secrets), folder)),
                place: identity.origin.path().map(Into::into),
            };
            policy::recorded(run, record(&own))
        });
        tools.extend(python.clone());
        if let Some(folder) = &contents.folder
            && let Some(card) = &folder.card
        {
            manifest.description.clone_from(&card.description);
            if manifest.version.is_empty() {
                manifest.version = card.version();
            }
            let own = instructions::spec(card);
            // A component's own tool keeps its name.
            if manifest.tools.iter().all(|other| other.name != own.name) {
                let reader = Reader { folder: folder.clone(), workspace, access };
                guide = Some(Arc::new(reader.clone()) as _);
                let others = tools.iter().map(|tool| tool.spec().name.clone()).collect();
                let tool = Instructions { spec: qualified(&own), reader, others };
                tools.insert(0, policy::recorded(tool, record(&own)));
                manifest.tools.insert(0, own);
            }
        }
        Self { contents, identity, permit, manifest, tools, guide, python }
    }

    /// Its name, which is that of its file or folder.
    pub fn name(&self) -> &SkillName {
        &self.identity.name
    }

    /// Its `SKILL.md`, if it has one.
    pub fn card(&self) -> Option<&Card> {
        self.contents.folder.as_ref()?.card.as_ref()
    }

    /// Its instructions and files, if it has a `SKILL.md`.
    pub fn guide(&self) -> Option<Arc<dyn Guide>> {
        self.guide.clone()
    }

    /// The paths of the files in its folder, if it is one.
    pub fn files(&self) -> &[String] {
        self.contents.folder.as_ref().map_or(&[], |folder| &folder.files)
    }

    /// Where it comes from, and the digest of its code.
    pub fn identity(&self) -> &Identity {
        &self.identity
    }

    /// What it says of itself.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// What it may do.
    pub fn permit(&self) -> &Permit {
        &self.permit
    }

    /// Its tools, each named `SKILL__TOOL`.
    pub fn tools(&self) -> &[Arc<dyn Tool>] {
        &self.tools
    }

    /// The tool that runs Python for it, if it has scripts or is the interpreter itself.
    pub fn python(&self) -> Option<&Arc<dyn Tool>> {
        self.python.as_ref()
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
    program: Arc<Program>,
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
        self.cell.call(&self.program, &self.name, input, cx).await
    }
}
