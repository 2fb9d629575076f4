//! The skills that come with skillcell. `scripts/build-guests` builds them from `plugins/`.

/// Each one's name and component.
pub(crate) static SKILLS: [(&str, &[u8]); 4] = [
    ("fetch", include_bytes!("../bundled/fetch.wasm")),
    ("files", include_bytes!("../bundled/files.wasm")),
    ("search", include_bytes!("../bundled/search.wasm")),
    ("table", include_bytes!("../bundled/table.wasm")),
];

/// Whether no other skill may have this name. Some filesystems ignore case, and a skill's name also
/// names the folder of its data.
pub(crate) fn is_reserved(name: &str) -> bool {
    let mut reserved = SKILLS.iter().map(|(name, _)| *name).chain(["python"]);
    reserved.any(|reserved| reserved.eq_ignore_ascii_case(name))
}
