//! `#[tool]`: from a function's signature to its input struct and its definition.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::{
    Attribute, Error, Expr, ExprLit, FnArg, Ident, ItemFn, Lit, Meta, Pat, PatType, Result, Token,
    Type,
    ext::IdentExt,
    parse::{Parse, ParseStream},
    spanned::Spanned,
};

/// The arguments of the attribute.
pub(crate) struct Hints(Vec<Ident>);

impl Parse for Hints {
    fn parse(input: ParseStream) -> Result<Self> {
        let hints = Vec::from_iter(input.parse_terminated(Ident::parse, Token![,])?);
        let known = ["read_only", "destructive", "idempotent"];
        match hints.iter().find(|&hint| !known.iter().any(|name| hint == name)) {
            Some(hint) => {
                Err(Error::new(hint.span(), format!("the hints are {}", known.join(", "))))
            }
            None => Ok(Self(hints)),
        }
    }
}

pub(crate) fn expand(Hints(hints): Hints, mut function: ItemFn) -> Result<TokenStream> {
    if let Some(keyword) = function.sig.asyncness {
        return Err(Error::new_spanned(keyword, "a tool cannot be async: use blocking calls"));
    }
    if !function.sig.generics.params.is_empty() {
        return Err(Error::new_spanned(&function.sig.generics, "a tool cannot be generic"));
    }
    let fields = function.sig.inputs.iter_mut().map(Field::take).collect::<Result<Vec<_>>>()?;

    let ItemFn { attrs, vis, sig, .. } = &function;
    let ident = &sig.ident;
    let name = ident.unraw().to_string();
    let definition = crate::definition_of(ident);
    let docs = attrs.iter().filter_map(doc_text);
    let derives = crate::input_derives();
    let declarations = fields.iter().map(|field| &field.declaration);
    let defaults = fields.iter().map(|field| &field.default);
    let arguments = fields.iter().map(|field| &field.argument);
    let invocation = quote!(#ident(#(#arguments),*));
    // Serde cannot refuse unknown fields beside flattened ones. The host still does, by the schema.
    let closed = if fields.iter().any(|field| field.flattened) {
        quote!(#[schemars(deny_unknown_fields)])
    } else {
        quote!(#[serde(deny_unknown_fields)])
    };
    // With this span, a return type that is no reply is reported where the author wrote it.
    let reply = quote_spanned!(sig.output.span()=> ::skillcell_sdk::__private::reply);

    Ok(quote! {
        #[allow(clippy::too_many_arguments, reason = "a tool's callers name each argument")]
        #function

        #[doc(hidden)]
        #[allow(non_upper_case_globals)]
        #vis const #definition: ::skillcell_sdk::__private::Tool = {
            use ::skillcell_sdk::__private as __sdk;

            #derives
            #closed
            struct __Input { #(#declarations,)* }
            #(#defaults)*

            __sdk::Tool {
                name: #name,
                description: concat!(#(#docs, "\n",)*),
                hints: __sdk::Hints { #(#hints: true,)* ..__sdk::Hints::NONE },
                schemas: || __sdk::schemas(|__input: __Input| #invocation),
                call: |__json| {
                    let __input: __Input = __sdk::parse(__json)?;
                    #reply(#invocation)
                },
            }
        };
    })
}

/// What one parameter adds to the expansion.
struct Field {
    /// The field of the input struct.
    declaration: TokenStream,
    /// The function that gives its default, if it has one.
    default: Option<TokenStream>,
    /// The expression that passes it to the tool.
    argument: TokenStream,
    flattened: bool,
}

impl Field {
    /// Reads a parameter, and takes off the attributes that the compiler would refuse there.
    fn take(parameter: &mut FnArg) -> Result<Self> {
        let FnArg::Typed(PatType { attrs, pat, ty, .. }) = parameter else {
            return Err(Error::new_spanned(parameter, "a tool is a free function, with no `self`"));
        };
        let Pat::Ident(binding) = &**pat else {
            return Err(Error::new_spanned(pat, "give this parameter a name: it names the field"));
        };
        let name = &binding.ident;
        let (ty, argument) = match &**ty {
            Type::Reference(reference) => {
                let borrowed = &reference.elem;
                (quote!(<#borrowed as ::std::borrow::ToOwned>::Owned), quote!(&__input.#name))
            }
            owned => (quote!(#owned), quote!(__input.#name)),
        };

        let mut field_attrs = Vec::new();
        let (mut default, mut flattened) = (None, false);
        for attr in std::mem::take(attrs) {
            match attr.path().get_ident().map(Ident::to_string).as_deref() {
                Some("doc" | "serde" | "schemars") => field_attrs.push(quote!(#attr)),
                Some("flatten") => {
                    attr.meta.require_path_only()?;
                    flattened = true;
                    field_attrs.push(quote!(#[serde(flatten)]));
                }
                Some("default") => {
                    let function = format_ident!("__default_{}", name);
                    let (path, value) = (function.to_string(), default_value(&attr)?);
                    default = Some(quote!(fn #function() -> #ty { #value }));
                    field_attrs.push(quote!(#[serde(default = #path)]));
                }
                _ => attrs.push(attr),
            }
        }
        Ok(Self { declaration: quote!(#(#field_attrs)* #name: #ty), default, argument, flattened })
    }
}

fn default_value(attr: &Attribute) -> Result<TokenStream> {
    if let Meta::Path(_) = attr.meta {
        return Ok(quote!(::std::default::Default::default()));
    }
    Ok(match attr.parse_args()? {
        // Only text is converted: the compiler could not infer the type of `10.into()`.
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => quote!(#text.into()),
        value => quote!(#value),
    })
}

fn doc_text(attr: &Attribute) -> Option<&Expr> {
    let pair = attr.meta.require_name_value().ok()?;
    pair.path.is_ident("doc").then_some(&pair.value)
}
