//! The tools of a skill: its instructions, its component's functions, and its scripts.

use std::sync::Arc;

use serde_json::Value;
use skillcell_core::{Context, Guide, Outcome, Tool, ToolSpec, async_trait, policy};
use skillcell_package::Card;
use skillcell_sandbox::{Cell, Manifest, Network, Program, Secret, SkillKind};
use skillcell_workspace::{Access, Workspace};

use crate::contents::{Contents, Folder};
use crate::instructions::{self, Instructions, Reader};
use crate::python::{self, Interpreter, Run};
use crate::{Identity, Permit, Policy};

pub(crate) struct Offer {
    pub manifest: Manifest,
    /// In the order of the manifest.
    pub tools: Vec<Arc<dyn Tool>>,
    pub python: Option<Arc<dyn Tool>>,
    pub guide: Option<Arc<dyn Guide>>,
}

/// Binds what a skill consists of to what it may do.
pub(crate) struct Maker<'a> {
    pub identity: &'a Identity,
    pub contents: &'a Contents,
    pub permit: &'a Permit,
    pub user: &'a dyn Policy,
    pub workspace: Arc<Workspace>,
    pub access: Arc<Access>,
}

impl Maker<'_> {
    pub(crate) fn offer(self) -> Offer {
        let manifest = Manifest { kind: SkillKind::Instructions, ..Manifest::default() };
        let mut offer = Offer { manifest, tools: Vec::new(), python: None, guide: None };
        if let Some(program) = &self.contents.program {
            self.add_functions(program, &mut offer);
        }
        if let Some(interpreter) = &self.contents.interpreter {
            self.add_scripts(interpreter, &mut offer);
        }
        if let Some(folder) = &self.contents.folder
            && let Some(card) = &folder.card
        {
            self.add_instructions(folder, card, &mut offer);
        }
        offer
    }

    fn add_functions(&self, program: &Arc<Program>, offer: &mut Offer) {
        let cell = self.cell(&self.permit.secrets);
        offer.manifest = program.manifest().clone();
        offer.tools.extend(offer.manifest.tools.iter().map(|own| {
            let (cell, program, name) = (cell.clone(), program.clone(), own.name.clone());
            self.recorded(Function { cell, program, name, spec: self.qualified(own) })
        }));
    }

    fn add_scripts(&self, interpreter: &Arc<Interpreter>, offer: &mut Offer) {
        let own = python::describe(&mut offer.manifest, self.contents.folder.is_some());
        let secrets = &self.permit.secrets;
        let folder = self.contents.folder.clone().filter(|_| !secrets.is_empty());
        let run = self.recorded(Run {
            spec: self.qualified(&own),
            interpreter: interpreter.clone(),
            cell: self.cell(&[]),
            with_secrets: folder.map(|folder| (self.cell(secrets), folder)),
            place: self.identity.origin.path().map(Into::into),
        });
        offer.tools.push(offer.python.insert(run).clone());
    }

    fn add_instructions(&self, folder: &Arc<Folder>, card: &Card, offer: &mut Offer) {
        let Offer { manifest, tools, guide, .. } = offer;
        manifest.description.clone_from(&card.description);
        if manifest.version.is_empty() {
            manifest.version = card.version();
        }
        let own = instructions::spec(card);
        // A component's own tool keeps its name.
        if manifest.tools.iter().any(|other| other.name == own.name) {
            return;
        }
        let (workspace, access) = (self.workspace.clone(), self.access.clone());
        let reader = Reader { folder: folder.clone(), workspace, access };
        *guide = Some(Arc::new(reader.clone()));
        let others = tools.iter().map(|tool| tool.spec().name.clone()).collect();
        tools.insert(0, self.recorded(Instructions { spec: self.qualified(&own), reader, others }));
        manifest.tools.insert(0, own);
    }

    fn cell(&self, secrets: &[Secret]) -> Arc<Cell> {
        let (name, permit) = (&self.identity.name, self.permit);
        let network = Network::new(name.clone(), permit.net.clone(), secrets.into())
            .answered_by(permit.responder.clone());
        let value = |name: &String| Some((name.clone(), std::env::var(name).ok()?));
        let env = permit.env.iter().filter_map(value).chain(permit.variables.iter().cloned());
        Arc::new(Cell {
            name: name.clone(),
            digest: self.identity.digest,
            workspace: self.workspace.clone(),
            access: self.access.clone(),
            folder: self.contents.folder.as_ref().map(|folder| folder.path.clone()),
            env: env.chain(network.placeholders()).collect(),
            network: network.into(),
            limits: permit.limits,
        })
    }

    fn qualified(&self, own: &ToolSpec) -> ToolSpec {
        ToolSpec { name: self.identity.name.qualify(&own.name), ..own.clone() }
    }

    fn recorded(&self, tool: impl Tool + 'static) -> Arc<dyn Tool> {
        let record = self.user.record(self.identity, &tool.spec().name, self.permit);
        policy::recorded(tool, record)
    }
}

struct Function {
    cell: Arc<Cell>,
    program: Arc<Program>,
    /// The name that the guest knows it by.
    name: String,
    spec: ToolSpec,
}

#[async_trait]
impl Tool for Function {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    async fn call(&self, input: Value, cx: &Context) -> Outcome {
        self.cell.call(&self.program, &self.name, input, cx).await
    }
}
