//! From JSON into a guest. It refuses whatever the schema does, and does not count on that check.

use std::fmt::{self, Display};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use skillcell_core::Failure;
use wasmtime::component::__internal::wasmtime_environ::component::MAX_FLAT_PARAMS;
use wasmtime::component::__internal::{CanonicalAbiInfo, InterfaceType, LowerContext};
use wasmtime::{Error, Result};

use super::super::numbers;
use super::cases::Cases;
use super::{Arguments, lower_string, signedness};
use crate::fault;

/// The core values to call the function with. Each has its bits in the low end, and zeros above.
pub(super) fn arguments<T>(
    cx: &mut LowerContext<'_, T>,
    arguments: &Arguments<'_>,
    ty: InterfaceType,
) -> Result<[u64; MAX_FLAT_PARAMS]> {
    let InterfaceType::Tuple(index) = ty else { unreachable!("parameters are a tuple") };
    let params = &cx.types[index];
    let mut writer = Writer { cx, flat: [0; _], limit: arguments.memory, allocated: 0 };
    let mut at = Place::Flat(0);
    if params.abi.flat_count(MAX_FLAT_PARAMS).is_none() {
        let address = writer.allocate(&params.abi, 1)?;
        (writer.flat[0], at) = (address as u64, Place::Memory(address));
    }
    let fields = arguments.names.iter().copied().zip(params.types.iter().copied());
    writer.record(arguments.input, fields, at, &Path::Input)?;
    Ok(writer.flat)
}

struct Writer<'a, 'cx, T: 'static> {
    cx: &'a mut LowerContext<'cx, T>,
    flat: [u64; MAX_FLAT_PARAMS],
    /// A guest could hand out the same memory again and again, so this keeps its own count.
    allocated: u64,
    limit: u64,
}

/// Where a value goes: among the core values, or at an address.
#[derive(Clone, Copy)]
enum Place {
    Flat(usize),
    Memory(usize),
}

impl Place {
    /// The place of the next field, which this moves past.
    fn next(&mut self, field: &CanonicalAbiInfo) -> Self {
        match self {
            Self::Memory(address) => Self::Memory(field.next_field32_size(address)),
            Self::Flat(index) => {
                let start = *index;
                *index += field.flat_count(MAX_FLAT_PARAMS).expect("all the parameters fit");
                Self::Flat(start)
            }
        }
    }

    /// The place after one core value, which takes `bytes` in memory.
    fn after(self, bytes: usize) -> Self {
        match self {
            Self::Flat(index) => Self::Flat(index + 1),
            Self::Memory(address) => Self::Memory(address + bytes),
        }
    }
}

impl<T> Writer<'_, '_, T> {
    fn value(
        &mut self,
        json: &Value,
        ty: InterfaceType,
        mut at: Place,
        path: &Path<'_>,
    ) -> Result<()> {
        let types = self.cx.types;
        let size = types.canonical_abi(&ty).size32;
        let bits = match ty {
            _ if let Some(signed) = signedness(ty) => {
                let range = numbers::range(size, signed);
                let integer = numbers::read_integer(json, &range).ok_or_else(|| {
                    path.must_be(format_args!(
                        "an integer from {} to {}",
                        range.start(),
                        range.end()
                    ))
                })?;
                if size == 8 { integer as u64 } else { (integer as u32).into() }
            }
            _ if let Some(cases) = Cases::of(ty, types) => return self.case(json, cases, at, path),
            InterfaceType::Bool => {
                json.as_bool().ok_or_else(|| path.must_be("true or false"))?.into()
            }
            InterfaceType::Float32 => numbers::read_f32(json)
                .ok_or_else(|| path.must_be("a 32-bit float"))?
                .to_bits()
                .into(),
            InterfaceType::Float64 => {
                numbers::read_f64(json).ok_or_else(|| path.must_be("a number"))?.to_bits()
            }
            InterfaceType::Char => {
                let one = json.as_str().and_then(|text| text.parse::<char>().ok());
                one.ok_or_else(|| path.must_be("one character"))?.into()
            }
            InterfaceType::Flags(index) => {
                let add = |set: u64, name: &Value| {
                    let flag = 1 << types[index].names.get_index_of(name.as_str()?)?;
                    (set & flag == 0).then_some(set | flag)
                };
                let set = json.as_array().and_then(|names| names.iter().try_fold(0, add));
                set.ok_or_else(|| path.must_be("a list of its flags, each at most once"))?
            }
            InterfaceType::String => {
                let text = json.as_str().ok_or_else(|| path.must_be("a string"))?;
                let [address, length] = lower_string(self.cx, text)?;
                self.pointer(at, address as usize, length as usize);
                return Ok(());
            }
            InterfaceType::List(index) => return self.list(json, types[index].element, at, path),
            InterfaceType::Record(index) => {
                let fields =
                    types[index].fields.iter().map(|field| (field.name.as_str(), field.ty));
                return self.record(json, fields, at, path);
            }
            InterfaceType::Tuple(index) => {
                let members = &types[index].types;
                let items = json.as_array().filter(|items| items.len() == members.len());
                let items = items
                    .ok_or_else(|| path.must_be(format_args!("a list of {}", members.len())))?;
                return items.iter().zip(members).enumerate().try_for_each(
                    |(index, (item, ty))| {
                        self.value(
                            item,
                            *ty,
                            at.next(types.canonical_abi(ty)),
                            &Path::Item(path, index),
                        )
                    },
                );
            }
            _ => unreachable!("a function with other types is not offered"),
        };
        self.put(at, bits, size as usize);
        Ok(())
    }

    fn list(
        &mut self,
        json: &Value,
        element: InterfaceType,
        at: Place,
        path: &Path<'_>,
    ) -> Result<()> {
        let abi = self.cx.types.canonical_abi(&element);
        if element == InterfaceType::U8 {
            let bytes = json.as_str().and_then(|text| BASE64_STANDARD.decode(text).ok());
            let bytes = bytes.ok_or_else(|| path.must_be("standard base64, with its padding"))?;
            let address = self.allocate(abi, bytes.len())?;
            self.cx.as_slice_mut()[address..][..bytes.len()].copy_from_slice(&bytes);
            self.pointer(at, address, bytes.len());
            return Ok(());
        }
        let items = json.as_array().ok_or_else(|| path.must_be("a list"))?;
        let address = self.allocate(abi, items.len())?;
        self.pointer(at, address, items.len());
        items.iter().enumerate().try_for_each(|(index, item)| {
            let at = Place::Memory(address + index * abi.size32 as usize);
            self.value(item, element, at, &Path::Item(path, index))
        })
    }

    fn record<'n>(
        &mut self,
        json: &Value,
        fields: impl Iterator<Item = (&'n str, InterfaceType)>,
        mut at: Place,
        path: &Path<'_>,
    ) -> Result<()> {
        let given = json.as_object().ok_or_else(|| path.must_be("an object"))?;
        let mut unused = given.len();
        for (name, ty) in fields {
            let field = given.get(name).inspect(|_| unused -= 1).unwrap_or(&Value::Null);
            let at = at.next(self.cx.types.canonical_abi(&ty));
            self.value(field, ty, at, &Path::Field(path, name))?;
        }
        if unused == 0 { Ok(()) } else { Err(path.must_be("an object with only its own fields")) }
    }

    fn case(&mut self, json: &Value, cases: Cases<'_>, at: Place, path: &Path<'_>) -> Result<()> {
        let is_option = matches!(cases, Cases::Option(_));
        let (name, payload) = match json {
            Value::Null if is_option => ("none", None),
            _ if cases.is_transparent() => ("some", Some(json)),
            Value::String(name) if !is_option => (name.as_str(), None),
            Value::Object(one) if one.len() == 1 => one
                .iter()
                .map(|(name, payload)| (name.as_str(), Some(payload)))
                .next()
                .expect("it has one"),
            _ => return Err(path.must_be("one of its cases")),
        };
        let case = cases.find(name).filter(|case| case.payload.is_some() == payload.is_some());
        let case = case.ok_or_else(|| path.must_be("one of its cases"))?;
        let (size, offset) = cases.layout();
        self.put(at, case.index as u64, size);
        let Some((payload, ty)) = payload.zip(case.payload) else { return Ok(()) };
        let inside = Path::Field(path, name);
        self.value(
            payload,
            ty,
            at.after(offset),
            if cases.is_transparent() { path } else { &inside },
        )
    }

    /// The address of room for `count` values, which wasmtime has checked to be in the guest's memory.
    fn allocate(&mut self, abi: &CanonicalAbiInfo, count: usize) -> Result<usize> {
        let bytes = count.saturating_mul(abi.size32 as usize);
        self.allocated = self.allocated.saturating_add(bytes as u64);
        if self.allocated > self.limit {
            return Err(fault::out_of_memory(self.limit).into());
        }
        self.cx.realloc(0, 0, abi.align32, bytes)
    }

    fn pointer(&mut self, at: Place, address: usize, length: usize) {
        self.put(at, address as u64, 4);
        self.put(at.after(4), length as u64, 4);
    }

    fn put(&mut self, at: Place, bits: u64, size: usize) {
        match at {
            Place::Flat(index) => self.flat[index] = bits,
            Place::Memory(address) => {
                self.cx.as_slice_mut()[address..][..size]
                    .copy_from_slice(&bits.to_le_bytes()[..size]);
            }
        }
    }
}

/// The way from the input to a value in it.
enum Path<'a> {
    Input,
    Field(&'a Path<'a>, &'a str),
    Item(&'a Path<'a>, usize),
}

impl Path<'_> {
    fn must_be(&self, what: impl Display) -> Error {
        let message = match self {
            Self::Input => format!("the input must be {what}"),
            field => format!("the field `{field}` must be {what}"),
        };
        Failure::invalid_input(message).into()
    }
}

impl Display for Path<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Input => Ok(()),
            Self::Field(Self::Input, name) => write!(f, "{name:.80}"),
            Self::Field(parent, name) => write!(f, "{parent}.{name:.80}"),
            Self::Item(parent, index) => write!(f, "{parent}[{index}]"),
        }
    }
}
