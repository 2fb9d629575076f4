//! Values between JSON and a guest's memory, by the canonical ABI.
//!
//! wasmtime's own dynamic `Val` takes 48 bytes for each byte of a `list<u8>`, in either direction.
//! So these are types that fit any function, and follow its signature as they go. They implement the
//! traits that wasmtime's derive macros do, on the same hidden API, with its layouts and its strings.
//! Every access to memory is through a checked slice.

#![expect(unsafe_code, reason = "wasmtime's traits for values are unsafe to implement")]

mod cases;
mod lift;
mod lower;

use std::mem::MaybeUninit;

use serde_json::Value;
use wasmtime::ValRaw;
use wasmtime::component::__internal::wasmtime_environ::component::MAX_FLAT_PARAMS;
use wasmtime::component::__internal::{
    CanonicalAbiInfo, InstanceType, InterfaceType, LiftContext, LowerContext,
};
use wasmtime::component::{ComponentNamedList, ComponentType, Lift, Lower};

/// The parameters of any function.
pub(super) struct Arguments<'a> {
    /// An object with a field for each of `names`.
    pub input: &'a Value,
    pub names: Vec<&'a str>,
    /// The most that they may take of the guest's memory.
    pub memory: u64,
}

/// The result of any function.
pub(crate) enum Returned {
    /// Its value, or that of its `ok`, as JSON.
    Ok(String),
    /// The value of its `err`, as JSON.
    Err(String),
    /// An `err` that is a string.
    Message(String),
}

// SAFETY: No function takes more core values than this, and it reads only those that it takes.
// wasmtime uses `ABI` only for a type that has more, or that is inside another.
unsafe impl ComponentType for Arguments<'_> {
    type Lower = [ValRaw; MAX_FLAT_PARAMS];
    const ABI: CanonicalAbiInfo = CanonicalAbiInfo::ZERO;

    fn typecheck(_: &InterfaceType, _: &InstanceType<'_>) -> wasmtime::Result<()> {
        Ok(())
    }
}

// SAFETY: It stands for a whole list of parameters.
unsafe impl ComponentNamedList for Arguments<'_> {}

// SAFETY: Every core value is written. They are all numbers, so any bits are valid.
unsafe impl Lower for Arguments<'_> {
    fn linear_lower_to_flat<T>(
        &self,
        cx: &mut LowerContext<'_, T>,
        ty: InterfaceType,
        flat: &mut MaybeUninit<Self::Lower>,
    ) -> wasmtime::Result<()> {
        flat.write(lower::arguments(cx, self, ty)?.map(ValRaw::u64));
        Ok(())
    }

    fn linear_lower_to_memory<T>(
        &self,
        _: &mut LowerContext<'_, T>,
        _: InterfaceType,
        _: usize,
    ) -> wasmtime::Result<()> {
        unreachable!("arguments always fit their core values")
    }
}

// SAFETY: A function returns at most one core value, in the place of its first argument. `Arguments`
// has written that place, so it can be read even if the function returns nothing.
unsafe impl ComponentType for Returned {
    type Lower = ValRaw;
    const ABI: CanonicalAbiInfo = CanonicalAbiInfo::ZERO;

    fn typecheck(_: &InterfaceType, _: &InstanceType<'_>) -> wasmtime::Result<()> {
        Ok(())
    }
}

// SAFETY: It stands for a whole list of results.
unsafe impl ComponentNamedList for Returned {}

// SAFETY: The core value is only read as a number.
unsafe impl Lift for Returned {
    fn linear_lift_from_flat(
        cx: &mut LiftContext<'_>,
        ty: InterfaceType,
        flat: &ValRaw,
    ) -> wasmtime::Result<Self> {
        lift::result(cx, ty, flat.get_u64())
    }

    fn linear_lift_from_memory(
        _: &mut LiftContext<'_>,
        _: InterfaceType,
        _: &[u8],
    ) -> wasmtime::Result<Self> {
        unreachable!("a result always fits its core value")
    }
}

/// Copies `text` into the guest in the encoding that it asks for, and gives its address and length.
fn lower_string<T>(cx: &mut LowerContext<'_, T>, text: &str) -> wasmtime::Result<[u32; 2]> {
    let mut pair = MaybeUninit::new([ValRaw::u32(0); 2]);
    text.linear_lower_to_flat(cx, InterfaceType::String, &mut pair)?;
    // SAFETY: It was initialised from the start.
    Ok(unsafe { pair.assume_init() }.map(|value| value.get_u32()))
}

/// Whether `ty` is a signed integer, if it is an integer at all.
fn signedness(ty: InterfaceType) -> Option<bool> {
    use InterfaceType::{S8, S16, S32, S64, U8, U16, U32, U64};
    matches!(ty, U8 | U16 | U32 | U64 | S8 | S16 | S32 | S64)
        .then_some(matches!(ty, S8 | S16 | S32 | S64))
}
