//! For build scripts: lists a folder's files, so that the crate can embed them.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// Is dropped from the end of a name. It keeps a `Cargo.toml` or a `.gitignore` from taking effect
/// here, where the first would have its folder left out of the package.
const INERT: &str = ".in";

/// Writes `NAME.rs` to `OUT_DIR`: a slice with the path and the contents of each file in the folder
/// `name`. Links are followed, as they are by packaging.
pub(crate) fn folder(name: &str) -> io::Result<()> {
    println!("cargo::rerun-if-changed={name}");
    let (root, mut files) = (Path::new(name).canonicalize()?, Vec::new());
    collect(&root, &mut files)?;
    files.sort();
    let entry = |file: &PathBuf| {
        let path = file.strip_prefix(&root).expect("it was found there").to_string_lossy();
        format!("({:?}, include_bytes!({file:?})),\n", path.strip_suffix(INERT).unwrap_or(&path))
    };
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    let entries = String::from_iter(files.iter().map(entry));
    fs::write(out.join(name).with_extension("rs"), format!("&[{entries}]"))
}

fn collect(folder: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (name, path) = (entry.file_name(), entry.path());
        match &*name.to_string_lossy() {
            "__pycache__" | "node_modules" | "tests" => {}
            name if name.starts_with('.') && !name.ends_with(INERT) => {}
            _ if path.is_dir() => collect(&path, files)?,
            _ => files.extend(path.is_file().then_some(path)),
        }
    }
    Ok(())
}
