//! Keeps two pages of a Go program's memory for the adapter.
//!
//! The adapter gets its stack and its state by growing the memory. Go's runtime, as of 1.26, takes
//! everything after its own data for its heap, whoever grew it, and so overwrites them. This moves
//! the runtime's record of where its data ends, and has the adapter allocate from the gap.

use wasm_encoder::{
    CodeSection, ConstExpr, DataSection, Encode, ExportKind, ExportSection, Function,
    FunctionSection, GlobalSection, GlobalType, Module, RawSection, Section, SectionId,
    TypeSection, ValType,
};
use wasmparser::{BinaryReader, DataKind, DataSectionReader, Operator, Parser, Payload};

const PAGE: usize = 1 << 16;
/// Go's linker sizes the memory to the end of the data and this much more.
const SPARE_PAGES: usize = 16;
/// No program's data is larger, and it is all copied here.
const MAX_PAGES: usize = 4096;
/// The runtime's `moduledata` starts with the address of this, and has `end` so many words later.
/// Its first half is just -15 as an `int`, so the sizes of an instruction and a pointer must follow.
const HEADER: [u8; 8] = [0xf1, 0xff, 0xff, 0xff, 0, 0, 1, 8];
const WORDS_TO_END: usize = 34;

/// The module with that room, if it is Go's.
pub(super) fn with_room_for_adapter(module: &[u8]) -> Option<Vec<u8>> {
    let (mut sections, mut found) = (Vec::new(), None);
    let (mut types, mut functions, mut globals, mut pages) = (0, 0, 0, 0);
    for payload in Parser::new(0).parse_all(module) {
        let payload = payload.ok()?;
        sections.extend(payload.as_section());
        match payload {
            Payload::TypeSection(all) => types = all.count(),
            Payload::ImportSection(all) => functions += all.count(),
            Payload::FunctionSection(all) => functions += all.count(),
            Payload::GlobalSection(all) => globals = all.count(),
            Payload::MemorySection(all) => pages = all.into_iter().next()?.ok()?.initial as usize,
            Payload::DataSection(data) => found = find_end(&image(data, pages)?, pages),
            _ => {}
        }
    }
    let (address, end) = found?;
    let gap = end.next_multiple_of(PAGE);

    // The adapter asks for one page, twice.
    let mut allocate = Function::new([]);
    let mut body = allocate.instructions();
    body.global_get(globals).global_get(globals).i32_const(PAGE as i32).i32_add();
    body.global_set(globals).end();
    let next_page = GlobalType { val_type: ValType::I32, mutable: true, shared: false };
    let mut signature = TypeSection::new();
    signature.ty().function([ValType::I32; 4], [ValType::I32]);
    let new_end = ((gap + 2 * PAGE) as u64).to_le_bytes();
    let additions = [
        only_entry(&signature),
        only_entry(FunctionSection::new().function(types)),
        only_entry(GlobalSection::new().global(next_page, &ConstExpr::i32_const(gap as i32))),
        only_entry(ExportSection::new().export(
            "cabi_realloc_adapter",
            ExportKind::Func,
            functions,
        )),
        only_entry(CodeSection::new().function(&allocate)),
        only_entry(DataSection::new().active(0, &ConstExpr::i32_const(address as i32), new_end)),
        (SectionId::DataCount as u8, Vec::new()),
    ];

    let mut patched = Module::new();
    for (id, range) in sections {
        let mut data = module[range].to_vec();
        if let Some((_, entry)) = additions.iter().find(|(to, _)| *to == id) {
            let (count, entries) = split_number(&data)?;
            let mut longer = Vec::new();
            count.checked_add(1)?.encode(&mut longer);
            data = [&longer, entries, entry].concat();
        }
        patched.section(&RawSection { id, data: &data });
    }
    Some(patched.finish())
}

/// The memory as the program starts with it.
fn image(segments: DataSectionReader<'_>, pages: usize) -> Option<Vec<u8>> {
    let mut image = (pages <= MAX_PAGES).then(|| vec![0; pages * PAGE])?;
    for segment in segments {
        let segment = segment.ok()?;
        let DataKind::Active { offset_expr, .. } = segment.kind else { return None };
        let Operator::I32Const { value } = offset_expr.get_operators_reader().read().ok()? else {
            return None;
        };
        image
            .get_mut(value as usize..)?
            .get_mut(..segment.data.len())?
            .copy_from_slice(segment.data);
    }
    Some(image)
}

/// The address of the runtime's `end`, and its value.
fn find_end(image: &[u8], pages: usize) -> Option<(usize, usize)> {
    let words = image.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word) as usize);
    let mut pairs = words.clone().zip(words.enumerate().skip(WORDS_TO_END));
    let (_, (index, end)) = pairs.find(|&(header, (index, end))| {
        end / PAGE + SPARE_PAGES == pages
            && header.max(index * 8) < end
            && image.get(header..).is_some_and(|bytes| bytes.starts_with(&HEADER))
    })?;
    Some((index * 8, end))
}

/// The id of a section, and its one entry without the size and the count before it.
fn only_entry(section: &impl Section) -> (u8, Vec<u8>) {
    let mut bytes = Vec::new();
    section.encode(&mut bytes);
    let entry = split_number(&bytes).and_then(|(_, rest)| split_number(rest));
    (section.id(), entry.expect("a section starts with both").1.into())
}

fn split_number(bytes: &[u8]) -> Option<(u32, &[u8])> {
    let mut reader = BinaryReader::new(bytes, 0);
    Some((reader.read_var_u32().ok()?, &bytes[reader.current_position()..]))
}
