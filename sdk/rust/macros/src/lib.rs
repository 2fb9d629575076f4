//! The macros of `skillcell-sdk`, which re-exports them and shows them in use.

mod skill;
mod tool;

use proc_macro::TokenStream;
use quote::{format_ident, quote};
use syn::{DeriveInput, Ident, parse::Nothing, parse_macro_input};

/// Makes a function a tool, and leaves it callable as it was.
///
/// Its doc comment describes the tool and its parameters are the input's fields. The attribute
/// takes the hints `read_only`, `destructive` and `idempotent`.
///
/// | On a parameter | Meaning |
/// |---|---|
/// | `/// …` | the field's description |
/// | `#[default(value)]`, `#[default]` | the field may be left out |
/// | `#[flatten]` | the fields of this struct are fields of the input |
/// | `#[serde(…)]`, `#[schemars(…)]` | as on a struct's field |
#[proc_macro_attribute]
pub fn tool(hints: TokenStream, function: TokenStream) -> TokenStream {
    tool::expand(parse_macro_input!(hints), parse_macro_input!(function))
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// Exports tools as this crate's skill, and defines the static `SKILL` for tests to call.
///
/// Write `skill!(count, files::list)`, or `skill! { tools: [count], wants: { read: ["docs/**"] } }`.
/// Name each tool by the path where it is defined, not through a `use`.
#[proc_macro]
pub fn skill(input: TokenStream) -> TokenStream {
    skill::expand(parse_macro_input!(input)).into()
}

/// Derives `Serialize`, `Deserialize` and `JsonSchema`, with no dependency besides the SDK.
#[proc_macro_attribute]
pub fn data(arguments: TokenStream, item: TokenStream) -> TokenStream {
    parse_macro_input!(arguments as Nothing);
    let item = parse_macro_input!(item as DeriveInput);
    let derives = input_derives();
    quote!(#[derive(::skillcell_sdk::serde::Serialize)] #derives #item).into()
}

/// The attributes that let a type be read from a tool's input.
fn input_derives() -> proc_macro2::TokenStream {
    quote! {
        #[derive(::skillcell_sdk::serde::Deserialize, ::skillcell_sdk::schemars::JsonSchema)]
        #[serde(crate = "::skillcell_sdk::serde")]
        #[schemars(crate = "::skillcell_sdk::schemars")]
    }
}

/// Names the constant that `#[tool]` puts beside a function, for `skill!` to find.
///
/// A type with the function's own name would follow a `use`, but a tool called `regex` or `csv`
/// would then hide the crate of that name.
fn definition_of(function: &Ident) -> Ident {
    format_ident!("__tool_{}", function)
}
