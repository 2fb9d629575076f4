//! The types that are one of several cases, seen alike.

use wasmtime::component::__internal::wasmtime_environ::component::{
    TypeEnum, TypeOption, TypeResult, TypeVariant, VariantInfo,
};
use wasmtime::component::__internal::{ComponentTypes, InterfaceType};

#[derive(Clone, Copy)]
pub(super) enum Cases<'a> {
    Variant(&'a TypeVariant),
    Enum(&'a TypeEnum),
    Result(&'a TypeResult),
    Option(&'a TypeOption),
}

pub(super) struct Case<'a> {
    pub index: usize,
    pub name: &'a str,
    pub payload: Option<InterfaceType>,
}

impl<'a> Cases<'a> {
    pub(super) fn of(ty: InterfaceType, types: &'a ComponentTypes) -> Option<Self> {
        match ty {
            InterfaceType::Variant(index) => Some(Self::Variant(&types[index])),
            InterfaceType::Enum(index) => Some(Self::Enum(&types[index])),
            InterfaceType::Result(index) => Some(Self::Result(&types[index])),
            InterfaceType::Option(index) => Some(Self::Option(&types[index])),
            _ => None,
        }
    }

    pub(super) fn get(self, index: usize) -> Option<Case<'a>> {
        let (name, payload) = match self {
            Self::Variant(ty) => {
                ty.cases.get_index(index).map(|(name, ty)| (name.as_str(), *ty))?
            }
            Self::Enum(ty) => (index < ty.names.len()).then(|| (ty.names[index].as_str(), None))?,
            Self::Result(ty) => *[("ok", ty.ok), ("err", ty.err)].get(index)?,
            Self::Option(ty) => *[("none", None), ("some", Some(ty.ty))].get(index)?,
        };
        Some(Case { index, name, payload })
    }

    pub(super) fn find(self, name: &str) -> Option<Case<'a>> {
        match self {
            Self::Variant(ty) => self.get(ty.cases.get_full(name)?.0),
            Self::Enum(ty) => self.get(ty.names.get_index_of(name)?),
            _ => (0..2).filter_map(|index| self.get(index)).find(|case| case.name == name),
        }
    }

    /// Whether JSON has the payload by itself. An option of an option needs its `some`, or its two
    /// kinds of nothing would look alike.
    pub(super) fn is_transparent(self) -> bool {
        matches!(self, Self::Option(option) if !matches!(option.ty, InterfaceType::Option(_)))
    }

    /// The size of the number of the case, and the offset of the payload.
    pub(super) fn layout(self) -> (usize, usize) {
        let (Self::Variant(TypeVariant { info, .. })
        | Self::Enum(TypeEnum { info, .. })
        | Self::Result(TypeResult { info, .. })
        | Self::Option(TypeOption { info, .. })) = self;
        let VariantInfo { size, payload_offset32, .. } = info;
        ((*size).into(), *payload_offset32 as usize)
    }
}
