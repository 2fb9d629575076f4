//! A component that knows nothing of skillcell: each function that it exports is a tool.

mod describe;
mod docs;
mod names;
mod numbers;
mod schema;
mod value;

use serde_json::Value;
use skillcell_core::{Failure, Outcome};
use wasmtime::Store;
use wasmtime::component::types::{ComponentFunc, ComponentItem};
use wasmtime::component::{Component, ComponentExportIndex, InstancePre};

use self::names::Export;
use self::value::Arguments;
pub(crate) use self::value::Returned;
use super::LoadError;
use super::command::{self, Command};
use crate::guest::Guest;
use crate::{Limits, NotOffered, reply};

const MAX_FUNCTIONS: usize = 1_000;
/// How much of a returned error its message repeats. The outcome's data has all of it.
const ERROR_CHARS: usize = 1_000;

/// The functions that a component exports, in its own order.
pub(super) struct Functions {
    named: Vec<Function>,
    /// Those that are no tool whatever their types.
    unfit: Vec<NotOffered>,
}

pub(crate) struct Function {
    tool: String,
    export: Export,
    index: ComponentExportIndex,
    ty: ComponentFunc,
}

impl Functions {
    /// Finds all but those of the component's `command`.
    pub(super) fn find(
        component: &Component,
        command: Option<&Command>,
    ) -> Result<Self, LoadError> {
        let (engine, ty) = (component.engine(), component.component_type());
        let (mut found, mut unfit) = (Vec::new(), Vec::new());
        let mut consider = |interface: Option<&str>, name: &str, item| {
            let export = || Export { interface: interface.map(Into::into), name: name.into() };
            match item {
                ComponentItem::ComponentFunc(ty) => match export() {
                    export if let Some(reason) = unfitness(&export) => {
                        unfit.push(export.not_offered(reason));
                    }
                    export => found.push((export, ty)),
                },
                ComponentItem::ComponentInstance(_) => {
                    unfit.push(export().not_offered("it is an interface within an interface"));
                }
                _ => {}
            }
            match found.len() + unfit.len() {
                ..=MAX_FUNCTIONS => Ok(()),
                _ => Err(LoadError::NoTools(format!("it exports over {MAX_FUNCTIONS} functions"))),
            }
        };
        for (name, item) in ty.exports(engine) {
            match item.ty {
                _ if command.is_some_and(|command| command.interface == name) => {}
                ComponentItem::ComponentInstance(interface) => interface
                    .exports(engine)
                    .try_for_each(|(inner, item)| consider(Some(name), inner, item.ty))?,
                item => consider(None, name, item)?,
            }
        }

        let exports: Vec<_> = found.iter().map(|(export, _)| export).collect();
        let tools = names::assign(&exports, command.map(|_| command::TOOL));
        let function = |((export, ty), tool): ((Export, _), _)| {
            let interface = export.interface.as_ref();
            let interface = interface.and_then(|name| component.get_export_index(None, name));
            let index = component.get_export_index(interface.as_ref(), &export.name)?;
            Some(Function { tool, export, index, ty })
        };
        Ok(Self { named: found.into_iter().zip(tools).filter_map(function).collect(), unfit })
    }

    pub(super) fn get(&self, tool: &str) -> Option<&Function> {
        self.named.iter().find(|function| function.tool == tool)
    }
}

fn unfitness(Export { interface, name }: &Export) -> Option<&'static str> {
    match interface.as_deref().unwrap_or_default() {
        _ if name.starts_with("[constructor]") || name.starts_with("[method]") => {
            Some("it belongs to a resource, which cannot outlive a call")
        }
        http if http.starts_with("wasi:http/incoming-handler") => Some("it serves HTTP requests"),
        // Every component made by componentize-py has this, and it has already been called.
        "exports" if name == "init" => Some("it is a step in building the component"),
        _ => None,
    }
}

impl Function {
    pub(super) async fn call(
        &self,
        linked: &InstancePre<Guest>,
        store: &mut Store<Guest>,
        input: &Value,
    ) -> wasmtime::Result<Returned> {
        let names = self.ty.params().map(|(name, _)| name).collect();
        let arguments = Arguments { input, names, memory: store.data().limits().memory };
        let instance = linked.instantiate_async(&mut *store).await?;
        let function = instance.get_typed_func(&mut *store, self.index)?;
        function.call_async(store, arguments).await
    }
}

pub(super) fn outcome(returned: Returned, limits: &Limits) -> Result<Outcome, Failure> {
    match returned {
        Returned::Ok(json) => Ok(Outcome::success(reply::data(&json, limits)?)),
        Returned::Err(json) => {
            let data = reply::data(&json, limits)?;
            let message = match &data {
                Value::Null => "the function returned an error".into(),
                Value::String(text) => {
                    format!("the function returned an error: {text:.ERROR_CHARS$}")
                }
                _ => format!("the function returned an error: {json:.ERROR_CHARS$}"),
            };
            Ok(Outcome { data, ..Failure::failed(message).into() })
        }
        Returned::Message(message) if message.len() as u64 > limits.result => {
            Err(crate::fault::result_too_large(limits))
        }
        Returned::Message(message) => Err(Failure::failed(message)),
    }
}
