//! The skills that come with skillcell. `scripts/build-guests` builds them from `plugins/`.

/// Each one's name and component. That of `python` is too large to embed, and is built when needed.
pub(crate) static SKILLS: [(&str, Option<&[u8]>); 5] = [
    ("fetch", Some(include_bytes!("../bundled/fetch.wasm"))),
    ("files", Some(include_bytes!("../bundled/files.wasm"))),
    ("python", None),
    ("search", Some(include_bytes!("../bundled/search.wasm"))),
    ("table", Some(include_bytes!("../bundled/table.wasm"))),
];

/// Whether no other skill may have this name. Some filesystems ignore case, and a skill's name also
/// names the folder of its data.
pub(crate) fn is_reserved(name: &str) -> bool {
    SKILLS.iter().any(|(reserved, _)| reserved.eq_ignore_ascii_case(name))
}
