//! `skill!`: from a list of tools to the component's exports.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{
    Error, FieldValue, Ident, Path, Result, Token, braced, bracketed,
    ext::IdentExt,
    parse::{Parse, ParseStream},
};

#[derive(Default)]
pub(crate) struct Skill {
    tools: Vec<Path>,
    wants: Vec<FieldValue>,
}

impl Parse for Skill {
    fn parse(input: ParseStream) -> Result<Self> {
        let has_keys = input.peek2(Token![:]) && !input.peek2(Token![::]);
        let skill = if has_keys {
            parse_keys(input)?
        } else {
            Self { tools: parse_tools(input)?, ..Self::default() }
        };
        if skill.tools.is_empty() {
            return Err(input.error("list the skill's tools: `skill!(first, second)`"));
        }
        Ok(skill)
    }
}

fn parse_keys(input: ParseStream) -> Result<Skill> {
    let mut skill = Skill::default();
    while !input.is_empty() {
        let key: Ident = input.parse()?;
        input.parse::<Token![:]>()?;
        let value;
        if key == "tools" {
            bracketed!(value in input);
            skill.tools = parse_tools(&value)?;
        } else if key == "wants" {
            braced!(value in input);
            skill.wants.extend(value.parse_terminated(FieldValue::parse, Token![,])?);
        } else {
            return Err(Error::new(key.span(), "expected `tools` or `wants`"));
        }
        input.parse::<Option<Token![,]>>()?;
    }
    Ok(skill)
}

/// Parses the paths of functions into the paths of their definitions.
fn parse_tools(input: ParseStream) -> Result<Vec<Path>> {
    let mut paths = Vec::from_iter(input.parse_terminated(Path::parse_mod_style, Token![,])?);
    let mut names = Vec::new();
    for last in paths.iter_mut().filter_map(|path| path.segments.last_mut()) {
        let name = last.ident.unraw();
        if names.contains(&name) {
            return Err(Error::new(name.span(), format!("two tools are named `{name}`")));
        }
        last.ident = crate::definition_of(&name);
        names.push(name);
    }
    Ok(paths)
}

pub(crate) fn expand(Skill { tools, wants }: Skill) -> TokenStream {
    let wants = wants.iter().map(|FieldValue { member, expr, .. }| quote!(#member: &#expr));
    quote! {
        /// This crate's skill, to call as a host would.
        pub static SKILL: ::skillcell_sdk::Skill = ::skillcell_sdk::Skill {
            name: env!("CARGO_PKG_NAME"),
            version: env!("CARGO_PKG_VERSION"),
            description: env!("CARGO_PKG_DESCRIPTION"),
            wants: ::skillcell_sdk::__private::Wants {
                #(#wants,)*
                ..::skillcell_sdk::__private::Wants::NONE
            },
            tools: &[#(#tools),*],
        };

        #[cfg(target_family = "wasm")]
        ::skillcell_sdk::__export_skill!(SKILL);
    }
}
