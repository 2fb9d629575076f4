//! The manifest of a plain component, worked out from its types and its docs.

use std::sync::Arc;

use skillcell_core::{Hints, Schema, ToolSpec};
use wasmtime::component::Component;

use super::docs::{Docs, Scope};
use super::schema::{Detail, Schemas, Unfit};
use super::{Function, Functions};
use crate::kind::MAX_MANIFEST_BYTES;
use crate::{Manifest, SkillKind};

/// The rest of the manifest is kept for the functions that are not offered.
const MAX_TOOLS_BYTES: usize = MAX_MANIFEST_BYTES / 4 * 3;
/// Written out, a type can be far larger than its file. These bound the work on one attempt at a
/// function's schemas, and on all attempts together, in rough bytes.
const EFFORT_PER_ATTEMPT: usize = 512 << 10;
const EFFORT: usize = 16 << 20;

impl Functions {
    pub(in crate::kind) fn describe(&self, component: &Component, file: &[u8]) -> Manifest {
        let package = Scope::read(file);
        let docs = Docs::new(&package, component);
        let mut manifest = Manifest {
            kind: SkillKind::Component,
            description: docs.of_component().into(),
            not_offered: self.unfit.clone(),
            ..Manifest::default()
        };
        let (mut effort, mut room) = (EFFORT, MAX_TOOLS_BYTES);
        for function in &self.named {
            let fitted = function.spec(&docs, &mut effort).and_then(|spec| {
                let size = serde_json::to_vec(&spec).expect("it is plain data").len();
                room = room.checked_sub(size).ok_or(Unfit::NoRoom)?;
                Ok(spec)
            });
            match fitted {
                Ok(spec) => manifest.tools.push(spec),
                Err(why) => manifest.not_offered.push(function.export.not_offered(why.to_string())),
            }
        }
        manifest
    }
}

impl Function {
    /// Its spec, in as much detail as can be afforded. A call checks what the schema leaves out.
    fn spec(&self, docs: &Docs<'_>, effort: &mut usize) -> Result<ToolSpec, Unfit> {
        for detail in [Detail::Full, Detail::NoPatterns, Detail::NoDocs] {
            let allowed = EFFORT_PER_ATTEMPT.min(*effort);
            let mut schemas = Schemas { docs, detail, budget: allowed };
            let both =
                schemas.input(&self.ty).and_then(|input| Ok((input, schemas.output(&self.ty)?)));
            *effort -= allowed - schemas.budget;
            match both {
                Ok((input, output)) if Schema::is_affordable(&input) => {
                    return Ok(ToolSpec {
                        name: self.tool.clone(),
                        description: docs.of_function(&self.export).into(),
                        input_schema: input.into(),
                        output_schema: output.map(Arc::new),
                        hints: Hints::default(),
                    });
                }
                Err(Unfit::TooLarge) if *effort == 0 => return Err(Unfit::NoRoom),
                Ok(_) | Err(Unfit::TooLarge) => {}
                Err(unfit) => return Err(unfit),
            }
        }
        Err(Unfit::TooLarge)
    }
}
