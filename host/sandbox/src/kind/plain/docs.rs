//! WIT doc comments, from the `package-docs` section that wit-component and wit-docs-inject write.
//!
//! The section is a version byte and then JSON. wit-parser can only read it into the package that it
//! came from, which a component no longer has.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::Deserialize;
use wasmparser::{Parser, Payload};
use wasmtime::component::types::ComponentItem;
use wasmtime::component::{Component, Type};

use super::names::{self, Export};

const MAX_SECTION_BYTES: usize = 4 << 20;
const MAX_COMMENT_BYTES: usize = 4_000;
const MAX_WORLD_TYPES: usize = 200;

/// A package, a world or an interface. Each has some of these fields.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Scope {
    docs: Comment,
    worlds: BTreeMap<String, Scope>,
    interfaces: BTreeMap<String, Scope>,
    funcs: BTreeMap<String, FunctionDocs>,
    types: BTreeMap<String, TypeDocs>,
    /// A world puts an export in one of these two only if an import has its name.
    interface_exports: BTreeMap<String, Scope>,
    func_exports: BTreeMap<String, FunctionDocs>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum FunctionDocs {
    Version0(Comment),
    Version1 {
        #[serde(default)]
        docs: Comment,
    },
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct TypeDocs {
    docs: Comment,
    /// Of its fields, cases or flags.
    items: BTreeMap<String, Comment>,
}

#[derive(Default, Deserialize)]
struct Comment(Option<String>);

impl Comment {
    fn text(&self) -> &str {
        let text = self.0.as_deref().unwrap_or_default().trim();
        &text[..text.floor_char_boundary(MAX_COMMENT_BYTES)]
    }
}

impl TypeDocs {
    pub(super) fn text(&self) -> &str {
        self.docs.text()
    }

    pub(super) fn of_item(&self, name: &str) -> &str {
        self.items.get(name).map_or("", Comment::text)
    }
}

impl Scope {
    /// The package in the last section that can be read, which is the outermost. With none, it is empty.
    pub(super) fn read(file: &[u8]) -> Self {
        let payloads = Parser::new(0).parse_all(file).map_while(Result::ok);
        let packages = payloads.filter_map(|payload| match payload {
            Payload::CustomSection(section) if section.name() == "package-docs" => {
                let [0 | 1, json @ ..] = section.data() else { return None };
                (json.len() <= MAX_SECTION_BYTES).then(|| serde_json::from_slice(json).ok())?
            }
            _ => None,
        });
        packages.last().unwrap_or_default()
    }

    fn function(&self, name: &str) -> Option<&str> {
        let (FunctionDocs::Version0(docs) | FunctionDocs::Version1 { docs }) =
            self.func_exports.get(name).or_else(|| self.funcs.get(name))?;
        Some(docs.text())
    }

    fn interface(&self, name: &str) -> Option<&Scope> {
        self.interface_exports.get(name).or_else(|| self.interfaces.get(name))
    }
}

/// A package's docs, matched to a component.
pub(super) struct Docs<'a> {
    package: &'a Scope,
    world: Option<&'a Scope>,
    first_interface: Option<&'a Scope>,
    /// The engine's types have no names, so they are found by their members. Types of different
    /// names that have the same members get no docs.
    types: HashMap<String, Option<(String, Option<&'a TypeDocs>)>>,
}

impl<'a> Docs<'a> {
    pub(super) fn new(package: &'a Scope, component: &Component) -> Self {
        let (engine, ty) = (component.engine(), component.component_type());
        // A component does not say which world it was built for.
        let likeness = |world: &Scope| {
            let functions = world.funcs.keys().chain(world.func_exports.keys());
            let names =
                functions.chain(world.interfaces.keys()).chain(world.interface_exports.keys());
            names.filter(|name| ty.get_export(engine, name).is_some()).count()
        };
        let world = package.worlds.values().max_by_key(|world| likeness(world));
        let world = world.filter(|world| package.worlds.len() == 1 || likeness(world) > 0);
        let mut docs = Self { package, world, first_interface: None, types: HashMap::new() };
        docs.first_interface = ty.exports(engine).find_map(|(name, _)| docs.interface(name));

        let items = ty.imports(engine).chain(ty.exports(engine));
        for (name, item) in items.filter(|(name, _)| !name.starts_with("wasi:")) {
            let ComponentItem::ComponentInstance(interface) = item.ty else { continue };
            let scope = docs.interface(name);
            interface
                .exports(engine)
                .for_each(|(name, item)| docs.note_type(scope, name, &item.ty));
        }
        docs
    }

    pub(super) fn of_component(&self) -> &'a str {
        let scopes = [self.world, Some(self.package), self.first_interface].into_iter().flatten();
        scopes.map(|scope| scope.docs.text()).find(|text| !text.is_empty()).unwrap_or_default()
    }

    pub(super) fn of_function(&self, export: &Export) -> &'a str {
        let scope = export.interface.as_ref().map_or(self.world, |name| self.interface(name));
        scope.and_then(|scope| scope.function(&export.name)).unwrap_or_default()
    }

    pub(super) fn of_type(&self, ty: &Type) -> Option<&'a TypeDocs> {
        if let Some(named) = self.types.get(&key(members(ty)?)) {
            return named.as_ref()?.1;
        }
        // The engine forgets the types that a world defines itself. Their members' docs tell them.
        let (types, members) = (self.world?.types.values(), HashSet::<_>::from_iter(members(ty)?));
        let mut fitting = types.take(MAX_WORLD_TYPES).filter(|docs| {
            !docs.items.is_empty() && docs.items.keys().all(|item| members.contains(item.as_str()))
        });
        fitting.next().filter(|_| fitting.next().is_none())
    }

    fn interface(&self, name: &str) -> Option<&'a Scope> {
        match name.contains(':') {
            true => self.package.interface(names::parts(name).next()?),
            false => self.world?.interface(name),
        }
    }

    fn note_type(&mut self, scope: Option<&'a Scope>, name: &str, item: &ComponentItem) {
        let ComponentItem::Type(ty) = item else { return };
        let Some(members) = members(ty) else { return };
        let docs = scope.and_then(|scope| scope.types.get(name));
        match self.types.entry(key(members)).or_insert_with(|| Some((name.into(), docs))) {
            // An interface that uses a type exports it again, without its docs.
            Some((known, known_docs)) if known == name => *known_docs = known_docs.or(docs),
            ambiguous => *ambiguous = None,
        }
    }
}

fn members(ty: &Type) -> Option<Box<dyn Iterator<Item = &str> + '_>> {
    Some(match ty {
        Type::Record(record) => Box::new(record.fields().map(|field| field.name)),
        Type::Variant(variant) => Box::new(variant.cases().map(|case| case.name)),
        Type::Enum(cases) => Box::new(cases.names()),
        Type::Flags(flags) => Box::new(flags.names()),
        _ => return None,
    })
}

/// The start of the list of a type's members, which is enough to tell it by.
fn key<'a>(members: impl Iterator<Item = &'a str>) -> String {
    members.flat_map(|name| name.chars().chain([' '])).take(256).collect()
}
