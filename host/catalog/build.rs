//! Lists the files that the Python interpreter is built from, so that the crate can embed them.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// A link to `plugins/python`, which packaging replaces by its files.
const FOLDER: &str = "python";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={FOLDER}");
    let (root, mut files) = (Path::new(FOLDER).canonicalize()?, Vec::new());
    collect(&root, &mut files)?;
    files.sort();
    let entry = |file: &PathBuf| {
        let name = file.strip_prefix(&root).expect("it was found there");
        format!("({name:?}, include_bytes!({file:?})),\n")
    };
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    fs::write(out.join("python.rs"), format!("&[{}]", String::from_iter(files.iter().map(entry))))
}

fn collect(folder: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (name, path) = (entry.file_name(), entry.path());
        match name.as_encoded_bytes() {
            [b'.', ..] | b"__pycache__" | b"tests" => {}
            _ if path.is_dir() => collect(&path, files)?,
            _ => files.push(path),
        }
    }
    Ok(())
}
