//! Real guests for any WIT: core modules that embed it, as toolchains leave them before the last step.

use wit_component::{StringEncoding, embed_component_metadata};
use wit_parser::abi::{AbiVariant, WasmSignature, WasmType};
use wit_parser::{Function, Int, Resolve, SizeAlign, Type, TypeDefKind, WorldItem};

/// Nothing is allocated below this address.
const HEAP: usize = 4096;

/// A guest for the one world in `wit`, whose every function has the instructions `body`.
pub(super) fn guest(wit: &str, body: &str) -> Vec<u8> {
    build(wit, |_, _, _| body.into())
}

/// A guest whose every function returns its one argument. The layouts that it relies on are
/// wit-parser's, and so a check on the host's.
pub(super) fn echo(wit: &str) -> Vec<u8> {
    build(wit, |resolve, function, signature| {
        if signature.indirect_params || !signature.retptr {
            return "(local.get 0)".into();
        }
        let mut sizes = SizeAlign::default();
        sizes.fill(resolve);
        let mut spill = Spill { resolve, sizes, params: &signature.params, code: String::new() };
        spill.value(&function.params[0].ty, 0, 0);
        spill.code + "(i32.const 0)"
    })
}

fn build(wit: &str, body: impl Fn(&Resolve, &Function, &WasmSignature) -> String) -> Vec<u8> {
    let mut resolve = Resolve::default();
    let package = resolve.push_source("test.wit", &format!("package a:b; {wit}")).unwrap();
    let world = resolve.select_world(&[package], None).unwrap();
    let mut functions = String::new();
    for (key, item) in &resolve.worlds[world].exports {
        let (prefix, exported) = match item {
            WorldItem::Interface { id, .. } => {
                let all = resolve.interfaces[*id].functions.values();
                (resolve.name_world_key(key) + "#", all.collect())
            }
            WorldItem::Function(function) => (String::new(), vec![function]),
            WorldItem::Type { .. } => continue,
        };
        for function in exported {
            let signature = resolve.wasm_signature(AbiVariant::GuestExport, function);
            let [params, results] = [&signature.params, &signature.results]
                .map(|types| types.iter().map(core_type).collect::<Vec<_>>().join(" "));
            let (name, body) = (&function.name, body(&resolve, function, &signature));
            functions += &format!(
                r#"(func (export "{prefix}{name}") (param {params}) (result {results}) {body})"#
            );
        }
    }
    let text = format!(
        r#"(module
          (memory (export "memory") 16)
          (global $free (mut i32) (i32.const {HEAP}))
          (func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32)
            (global.get $free)
            (global.set $free
              (i32.and (i32.add (global.get $free) (i32.add (local.get 3) (i32.const 7))) (i32.const -8))))
          {functions})"#
    );
    let mut module = wat::parse_str(text).unwrap();
    embed_component_metadata(&mut module, &resolve, world, StringEncoding::UTF8).unwrap();
    module
}

fn core_type(ty: &WasmType) -> &'static str {
    match ty {
        WasmType::I32 | WasmType::Pointer | WasmType::Length => "i32",
        WasmType::I64 | WasmType::PointerOrI64 => "i64",
        WasmType::F32 => "f32",
        WasmType::F64 => "f64",
    }
}

/// Writes the instructions that copy a value from a function's parameters to memory.
struct Spill<'a> {
    resolve: &'a Resolve,
    sizes: SizeAlign,
    params: &'a [WasmType],
    code: String,
}

impl Spill<'_> {
    /// Copies the value that starts at `param` to `address`, and gives the parameter after it.
    fn value(&mut self, ty: &Type, param: usize, address: usize) -> usize {
        let kind = if let Type::Id(id) = ty { Some(&self.resolve.types[*id].kind) } else { None };
        let (tag, cases) = match (ty, kind) {
            (_, Some(TypeDefKind::Type(alias))) => return self.value(alias, param, address),
            (Type::String, _) | (_, Some(TypeDefKind::List(_))) => {
                self.scalar(4, param, address);
                return self.scalar(4, param + 1, address + 4);
            }
            (_, Some(TypeDefKind::Tuple(tuple))) => {
                return self.fields(&tuple.types, param, address);
            }
            (_, Some(TypeDefKind::Record(record))) => {
                let types: Vec<_> = record.fields.iter().map(|field| field.ty).collect();
                return self.fields(&types, param, address);
            }
            (_, Some(TypeDefKind::Variant(variant))) => {
                (variant.tag(), variant.cases.iter().map(|case| case.ty).collect())
            }
            (_, Some(TypeDefKind::Option(some))) => (Int::U8, vec![None, Some(*some)]),
            (_, Some(TypeDefKind::Result(result))) => (Int::U8, vec![result.ok, result.err]),
            _ => return self.scalar(self.sizes.size(ty).size_wasm32(), param, address),
        };
        let payload =
            self.sizes.payload_offset(tag, cases.iter().map(Option::as_ref)).size_wasm32();
        let mut end = self.scalar(1, param, address);
        for (index, ty) in cases.iter().enumerate() {
            let Some(ty) = ty else { continue };
            self.code += &format!("(if (i64.eq {} (i64.const {index})) (then ", self.bits(param));
            end = end.max(self.value(ty, param + 1, address + payload));
            self.code += "))";
        }
        end
    }

    fn fields(&mut self, types: &[Type], param: usize, address: usize) -> usize {
        let fields = self.sizes.field_offsets(types).into_iter();
        fields.fold(param, |param, (offset, ty)| {
            self.value(ty, param, address + offset.size_wasm32())
        })
    }

    fn scalar(&mut self, size: usize, param: usize, address: usize) -> usize {
        let width = if size == 8 { String::new() } else { (8 * size).to_string() };
        self.code += &format!("(i64.store{width} (i32.const {address}) {})", self.bits(param));
        param + 1
    }

    fn bits(&self, param: usize) -> String {
        match core_type(&self.params[param]) {
            "i32" => format!("(i64.extend_i32_u (local.get {param}))"),
            "f32" => format!("(i64.extend_i32_u (i32.reinterpret_f32 (local.get {param})))"),
            "f64" => format!("(i64.reinterpret_f64 (local.get {param}))"),
            _ => format!("(local.get {param})"),
        }
    }
}
