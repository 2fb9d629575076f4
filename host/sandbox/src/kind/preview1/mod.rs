//! Makes a component of a core module: a preview 1 command, or a module that embeds its WIT.
//!
//! The standard adapter turns its imports into WASI 0.2, so its files go through the transaction
//! like any other guest's.

mod go;

use std::fmt::Display;

use wasi_preview1_component_adapter_provider::{
    WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME as PREVIEW1, WASI_SNAPSHOT_PREVIEW1_COMMAND_ADAPTER,
    WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER,
};
use wasm_encoder::{EntityType, ImportSection, Module, RawSection};
use wasmparser::{Import, Parser, Payload, TypeRef};
use wit_component::{ComponentEncoder, StringEncoding};
use wit_parser::Resolve;

use super::LoadError;
use crate::guest::PROC_EXIT;

/// The exports from which the adapter takes its memory, if there is one.
const ALLOCATORS: [&str; 3] = ["cabi_realloc", "cabi_realloc_adapter", "canonical_abi_realloc"];
/// The folder of that language's runtime, in UTF-16. Its errors name it even when optimised.
const ASSEMBLYSCRIPT: &[u8] = b"~\0l\0i\0b\0/\0r\0t\0/";

pub(super) fn wrap(file: &[u8]) -> Result<Vec<u8>, LoadError> {
    let survey = Survey::of(file).map_err(|error| refusal("is damaged", error))?;
    // With WIT, other imports may be a component's. The encoder checks those, and then the linker.
    let foreign = |import: &&Import| {
        !matches!(import.ty, TypeRef::Func(_)) || !(survey.has_wit || import.module == PREVIEW1)
    };
    if let Some(Import { module, name, .. }) = survey.imports.iter().find(foreign) {
        return Err(LoadError::CoreModule(format!(
            "imports `{name:.80}` from `{module:.80}`, which is not part of WASI preview 1; \
             build it for wasm32-wasip2 or wasm32-wasip1"
        )));
    }
    let adapter = match survey {
        Survey { has_start: true, .. } => WASI_SNAPSHOT_PREVIEW1_COMMAND_ADAPTER,
        Survey { has_wit: true, .. } => WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER,
        Survey { .. } => {
            let why = "has neither `_start` nor WIT for its functions; build it as a command, or \
                       as a component";
            return Err(LoadError::CoreModule(why.into()));
        }
    };
    let mut module = survey.keeping_exit_codes();
    // With no allocator to call, the adapter grows the memory, all of which some runtimes claim.
    if !survey.has_allocator {
        if survey.is_assemblyscript {
            let why = "was built by AssemblyScript, whose heap would overwrite the WASI adapter's \
                       memory; add `export function cabi_realloc(p: usize, old: usize, align: \
                       usize, size: usize): usize { return heap.alloc(size); }`";
            return Err(LoadError::CoreModule(why.into()));
        }
        module = go::with_room_for_adapter(&module).unwrap_or(module);
    }
    let encoder = ComponentEncoder::default().module(&module);
    let component = encoder.and_then(|encoder| encoder.adapter(PREVIEW1, adapter)?.encode());
    component.map_err(|error| refusal("cannot be made into a component", error))
}

fn refusal(what: &str, cause: impl Display) -> LoadError {
    LoadError::CoreModule(format!("{what}: {:.500}", format!("{cause:#}")))
}

#[derive(Default)]
struct Survey<'a> {
    sections: Vec<RawSection<'a>>,
    imports: Vec<Import<'a>>,
    has_start: bool,
    has_wit: bool,
    has_allocator: bool,
    is_assemblyscript: bool,
}

impl<'a> Survey<'a> {
    fn of(file: &'a [u8]) -> wasmparser::Result<Self> {
        let mut survey = Self::default();
        let mut ranges = Vec::new();
        for payload in Parser::new(0).parse_all(file) {
            let payload = payload?;
            ranges.extend(payload.as_section());
            match payload {
                Payload::ImportSection(imports) => {
                    survey.imports = imports.into_imports().collect::<Result<_, _>>()?;
                }
                Payload::ExportSection(exports) => {
                    for export in exports {
                        let name = export?.name;
                        survey.has_start |= name == "_start";
                        survey.has_allocator |= ALLOCATORS.contains(&name);
                    }
                }
                Payload::DataSection(segments) => {
                    for segment in segments {
                        let mut windows = segment?.data.windows(ASSEMBLYSCRIPT.len());
                        survey.is_assemblyscript |= windows.any(|text| text == ASSEMBLYSCRIPT);
                    }
                }
                Payload::CustomSection(custom) => {
                    survey.has_wit |= custom.name().starts_with("component-type");
                }
                _ => {}
            }
        }
        // Only now is the code section known to end within the file.
        let section = |(id, range)| RawSection { id, data: &file[range] };
        survey.sections = ranges.into_iter().map(section).collect();
        Ok(survey)
    }

    /// The module, with its `proc_exit` taken from the host. The adapter's makes every failure a 1.
    fn keeping_exit_codes(&self) -> Vec<u8> {
        let mut imports = ImportSection::new();
        for Import { module, name, ty } in &self.imports {
            let TypeRef::Func(ty) = *ty else { unreachable!("other imports were refused") };
            match (*module, *name) {
                (PREVIEW1, "proc_exit") => {
                    imports.import("$root", PROC_EXIT, EntityType::Function(ty))
                }
                _ => imports.import(module, name, EntityType::Function(ty)),
            };
        }
        let mut module = Module::new();
        for section in &self.sections {
            match section.id == wasm_encoder::SectionId::Import as u8 {
                true => module.section(&imports),
                false => module.section(section),
            };
        }

        let (mut module, mut wit) = (module.finish(), Resolve::default());
        let text = format!(
            "package skillcell:preview1; world exit {{ import {PROC_EXIT}: func(code: s32); }}"
        );
        wit.push_source("exit.wit", &text)
            .and_then(|package| wit.select_world(&[package], None))
            .and_then(|world| {
                wit_component::embed_component_metadata(
                    &mut module,
                    &wit,
                    world,
                    StringEncoding::UTF8,
                )
            })
            .expect("that WIT is valid");
        module
    }
}
