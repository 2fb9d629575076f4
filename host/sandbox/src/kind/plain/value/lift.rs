//! From a guest's memory, none of which can be trusted, into JSON text.
//!
//! Lists can overlap, so a small memory can stand for a vast value. Each byte of text is paid for in
//! the store's fuel for host calls, which follows the result limit and so bounds time and memory.

use base64::prelude::{BASE64_STANDARD, Engine};
use wasmtime::component::__internal::wasmtime_environ::component::MAX_FLAT_RESULTS;
use wasmtime::component::__internal::{
    CanonicalAbiInfo, ComponentTypes, InterfaceType, LiftContext,
};
use wasmtime::component::Lift;
use wasmtime::{Result, ensure, format_err};

use super::super::numbers::{self, MAX_SAFE_INTEGER};
use super::cases::{Case, Cases};
use super::{Returned, signedness};

/// The result of a function that returned the core value `flat`.
pub(super) fn result(cx: &mut LiftContext<'_>, ty: InterfaceType, flat: u64) -> Result<Returned> {
    let InterfaceType::Tuple(index) = ty else { unreachable!("results are a tuple") };
    let types = cx.types;
    let Some(&ty) = types[index].types.first() else { return Ok(Returned::Ok("null".into())) };
    let abi = types.canonical_abi(&ty);
    let bytes = match abi.flat_count(MAX_FLAT_RESULTS) {
        Some(_) => &as_in_memory(flat, ty, types)?.to_le_bytes()[..],
        None => region(cx.memory(), flat as u32, 1, abi)?,
    };
    let Some(cases @ Cases::Result(_)) = Cases::of(ty, types) else {
        return json(cx, Some(ty), bytes).map(Returned::Ok);
    };
    match case_in(cases, bytes)? {
        (Case { name: "ok", payload, .. }, bytes) => json(cx, payload, bytes).map(Returned::Ok),
        (Case { payload: Some(InterfaceType::String), .. }, bytes) => {
            string(cx, bytes).map(Returned::Message)
        }
        (Case { payload, .. }, bytes) => json(cx, payload, bytes).map(Returned::Err),
    }
}

/// What fits in one core value is one scalar, which in memory is that value's low bytes. But a
/// `bool` and the number of a case depend on all 32 bits.
fn as_in_memory(flat: u64, ty: InterfaceType, types: &ComponentTypes) -> Result<u64> {
    match ty {
        InterfaceType::Record(index) => as_in_memory(flat, types[index].fields[0].ty, types),
        InterfaceType::Tuple(index) => as_in_memory(flat, types[index].types[0], types),
        InterfaceType::Bool => Ok((flat as u32 != 0).into()),
        _ if let Some(cases) = Cases::of(ty, types) => Ok(case(cases, flat as u32)?.index as u64),
        _ => Ok(flat),
    }
}

fn json(cx: &mut LiftContext<'_>, ty: Option<InterfaceType>, bytes: &[u8]) -> Result<String> {
    let Some(ty) = ty else { return Ok("null".into()) };
    let mut reader = Reader { cx, text: Vec::new() };
    reader.value(ty, bytes)?;
    Ok(String::from_utf8(reader.text)?)
}

struct Reader<'a, 'cx> {
    cx: &'a mut LiftContext<'cx>,
    text: Vec<u8>,
}

impl Reader<'_, '_> {
    /// Writes the value at the start of `bytes`.
    fn value(&mut self, ty: InterfaceType, bytes: &[u8]) -> Result<()> {
        let types = self.cx.types;
        let size = types.canonical_abi(&ty).size32 as usize;
        let bits = || scalar(&bytes[..size]);
        match ty {
            _ if let Some(signed) = signedness(ty) => {
                let unused = 128 - 8 * size;
                let integer = i128::from(bits());
                match if signed { integer << unused >> unused } else { integer } {
                    safe if safe.abs() <= MAX_SAFE_INTEGER => self.small(safe as i64),
                    large => self.small(large.to_string()),
                }
            }
            _ if let Some(cases) = Cases::of(ty, types) => match case_in(cases, bytes)? {
                (Case { payload: None, .. }, _) if matches!(cases, Cases::Option(_)) => {
                    self.put("null")
                }
                (Case { payload: None, name, .. }, _) => self.name(name),
                (Case { payload: Some(ty), .. }, bytes) if cases.is_transparent() => {
                    self.value(ty, bytes)
                }
                (Case { payload: Some(ty), name, .. }, bytes) => {
                    self.each("{", [()], "}", |this, ()| this.field(name, ty, bytes))
                }
            },
            InterfaceType::Bool => self.small(bits() != 0),
            InterfaceType::Float32 => self.float(f32::from_bits(bits() as u32)),
            InterfaceType::Float64 => self.float(f64::from_bits(bits())),
            InterfaceType::Char => self.small(char::try_from(bits() as u32)?),
            InterfaceType::String => {
                // Lifting it pays for its bytes, which leaves its quotes and escapes.
                let text = string(self.cx, bytes)?;
                self.cx.consume_fuel(2 + text.bytes().map(growth_in_json).sum::<usize>())?;
                Ok(serde_json::to_writer(&mut self.text, &text)?)
            }
            InterfaceType::Flags(index) => {
                let flags = types[index].names.iter().enumerate();
                let set = flags.filter(|(index, _)| bits() >> index & 1 == 1);
                self.each("[", set, "]", |this, (_, name)| this.name(name))
            }
            InterfaceType::List(index) => self.list(types[index].element, bytes),
            InterfaceType::Record(index) => {
                let mut end = 0;
                self.each("{", &types[index].fields, "}", |this, field| {
                    let start = types.canonical_abi(&field.ty).next_field32_size(&mut end);
                    this.field(&field.name, field.ty, &bytes[start..])
                })
            }
            InterfaceType::Tuple(index) => {
                let mut end = 0;
                self.each("[", &types[index].types, "]", |this, ty| {
                    this.value(*ty, &bytes[types.canonical_abi(ty).next_field32_size(&mut end)..])
                })
            }
            _ => unreachable!("a function with other types is not offered"),
        }
    }

    fn list(&mut self, element: InterfaceType, pointer: &[u8]) -> Result<()> {
        let abi = self.cx.types.canonical_abi(&element);
        let [address, length] = [&pointer[..4], &pointer[4..8]].map(|half| scalar(half) as u32);
        let bytes = region(self.cx.memory(), address, length, abi)?;
        if element != InterfaceType::U8 {
            let items = bytes.chunks_exact(abi.size32 as usize);
            return self.each("[", items, "]", |this, item| this.value(element, item));
        }
        self.put("\"")?;
        let (start, length) = (self.text.len(), bytes.len().div_ceil(3) * 4);
        self.cx.consume_fuel(length)?;
        self.text.resize(start + length, 0);
        BASE64_STANDARD.encode_slice(bytes, &mut self.text[start..])?;
        self.put("\"")
    }

    fn each<T>(
        &mut self,
        open: &str,
        items: impl IntoIterator<Item = T>,
        close: &str,
        mut write: impl FnMut(&mut Self, T) -> Result<()>,
    ) -> Result<()> {
        self.put(open)?;
        for (index, item) in items.into_iter().enumerate() {
            self.put(if index == 0 { "" } else { "," })?;
            write(self, item)?;
        }
        self.put(close)
    }

    fn field(&mut self, name: &str, ty: InterfaceType, bytes: &[u8]) -> Result<()> {
        self.name(name)?;
        self.put(":")?;
        self.value(ty, bytes)
    }

    /// A name in WIT has nothing to escape.
    fn name(&mut self, name: &str) -> Result<()> {
        ["\"", name, "\""].into_iter().try_for_each(|part| self.put(part))
    }

    fn float(&mut self, float: impl Copy + Into<f64> + serde::Serialize) -> Result<()> {
        match numbers::name_of(float.into()) {
            Some(name) => self.name(name),
            None => self.small(float),
        }
    }

    /// Writes a value so short that it can be paid for afterwards.
    fn small(&mut self, value: impl serde::Serialize) -> Result<()> {
        let start = self.text.len();
        serde_json::to_writer(&mut self.text, &value)?;
        self.cx.consume_fuel(self.text.len() - start)
    }

    fn put(&mut self, text: &str) -> Result<()> {
        self.cx.consume_fuel(text.len())?;
        self.text.extend_from_slice(text.as_bytes());
        Ok(())
    }
}

/// The bytes of `count` values at `address`.
fn region<'a>(
    memory: &'a [u8],
    address: u32,
    count: u32,
    abi: &CanonicalAbiInfo,
) -> Result<&'a [u8]> {
    ensure!(address.is_multiple_of(abi.align32), "it returned an address that is not aligned");
    let size = (count as usize).saturating_mul(abi.size32 as usize);
    let bytes = memory.get(address as usize..).and_then(|rest| rest.get(..size));
    bytes.ok_or_else(|| format_err!("it returned an address outside its memory"))
}

/// The case at the start of `bytes`, and the bytes from its payload on.
fn case_in<'a, 'b>(cases: Cases<'a>, bytes: &'b [u8]) -> Result<(Case<'a>, &'b [u8])> {
    let (size, offset) = cases.layout();
    Ok((case(cases, scalar(&bytes[..size]) as u32)?, &bytes[offset..]))
}

fn case(cases: Cases<'_>, number: u32) -> Result<Case<'_>> {
    cases.get(number as usize).ok_or_else(|| format_err!("it returned a case that its type lacks"))
}

fn string(cx: &mut LiftContext<'_>, pointer: &[u8]) -> Result<String> {
    String::linear_lift_from_memory(cx, InterfaceType::String, &pointer[..8])
}

fn scalar(little_endian: &[u8]) -> u64 {
    little_endian.iter().rev().fold(0, |bits, byte| bits << 8 | u64::from(*byte))
}

fn growth_in_json(byte: u8) -> usize {
    match byte {
        b'"' | b'\\' | b'\n' | b'\r' | b'\t' | 0x08 | 0x0c => 1,
        ..0x20 => 5,
        _ => 0,
    }
}
