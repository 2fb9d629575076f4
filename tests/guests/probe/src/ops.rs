//! File operations as data. The tests also compile this natively, to compare the sandbox with a real disk.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// One operation. A `u8` names an open file.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Op {
    Read(String),
    Write(String, String),
    Remove(String),
    MakeFolder(String),
    MakeFolders(String),
    RemoveFolder(String),
    RemoveAll(String),
    Rename(String, String),
    Copy(String, String),
    HardLink(String, String),
    ReadLink(String),
    List(String),
    Stat(String),
    Modified(String),
    /// The letters are `r`ead, `w`rite, `a`ppend, `c`reate, e`x`clusive and `t`runcate.
    Open(u8, String, String),
    Put(u8, String),
    Get(u8, u64),
    Seek(u8, u64),
    SeekEnd(u8),
    SetLen(u8, u64),
    SetModified(u8, u64),
    Close(u8),
    Sleep(u64),
}

/// Runs operations with their paths below `root`. Each gives its value, or the kind of its error.
pub(crate) fn run(root: &Path, ops: &[Op]) -> Vec<Value> {
    let mut open = HashMap::new();
    let result = |op| step(root, &mut open, op).unwrap_or_else(|error| json!(kind(&error)));
    ops.iter().map(result).collect()
}

fn kind(error: &io::Error) -> String {
    match error.raw_os_error() {
        // On WASI the standard library has no kind for this number.
        Some(55) if cfg!(target_os = "wasi") => "DirectoryNotEmpty".into(),
        _ => format!("{:?}", error.kind()),
    }
}

fn step(root: &Path, open: &mut HashMap<u8, File>, op: &Op) -> io::Result<Value> {
    let at = |path: &String| root.join(path);
    let file = |id| open.get(id).ok_or(io::ErrorKind::NotConnected);
    Ok(match op {
        Op::Read(path) => json!(fs::read_to_string(at(path))?),
        Op::Write(path, text) => json!(fs::write(at(path), text)?),
        Op::Remove(path) => json!(fs::remove_file(at(path))?),
        Op::MakeFolder(path) => json!(fs::create_dir(at(path))?),
        Op::MakeFolders(path) => json!(fs::create_dir_all(at(path))?),
        Op::RemoveFolder(path) => json!(fs::remove_dir(at(path))?),
        Op::RemoveAll(path) => json!(fs::remove_dir_all(at(path))?),
        Op::Rename(from, to) => json!(fs::rename(at(from), at(to))?),
        Op::Copy(from, to) => json!(fs::copy(at(from), at(to))?),
        Op::HardLink(from, to) => json!(fs::hard_link(at(from), at(to))?),
        Op::ReadLink(path) => json!(fs::read_link(at(path))?),
        Op::List(path) => {
            let name = |entry: fs::DirEntry| {
                let slash = if entry.file_type()?.is_dir() { "/" } else { "" };
                Ok(format!("{}{slash}", entry.file_name().display()))
            };
            let names = fs::read_dir(at(path))?.map(|entry| name(entry?));
            let mut names = names.collect::<io::Result<Vec<_>>>()?;
            names.sort();
            json!(names)
        }
        Op::Stat(path) => match fs::metadata(at(path))? {
            found if found.is_dir() => json!("folder"),
            found => json!(found.len()),
        },
        Op::Modified(path) => {
            json!(
                fs::metadata(at(path))?
                    .modified()?
                    .duration_since(UNIX_EPOCH)
                    .ok()
                    .map(|age| age.as_secs())
            )
        }
        Op::Open(id, path, mode) => {
            let has = |letter| mode.contains(letter);
            let mut options = File::options();
            options.read(has('r')).write(has('w')).append(has('a'));
            options.create(has('c')).create_new(has('x')).truncate(has('t'));
            let file = options.open(at(path))?;
            // What can be done with an open folder differs from one system to the next.
            if file.metadata()?.is_dir() {
                return Err(io::ErrorKind::IsADirectory.into());
            }
            open.insert(*id, file);
            Value::Null
        }
        Op::Put(id, text) => json!(file(id)?.write_all(text.as_bytes())?),
        Op::Get(id, most) => json!(io::read_to_string(file(id)?.take(*most))?),
        Op::Seek(id, offset) => json!(file(id)?.seek(SeekFrom::Start(*offset))?),
        Op::SeekEnd(id) => json!(file(id)?.seek(SeekFrom::End(0))?),
        Op::SetLen(id, len) => json!(file(id)?.set_len(*len)?),
        Op::SetModified(id, secs) => {
            json!(file(id)?.set_modified(UNIX_EPOCH + Duration::from_secs(*secs))?)
        }
        Op::Close(id) => json!(open.remove(id).is_some()),
        Op::Sleep(millis) => json!(std::thread::sleep(Duration::from_millis(*millis))),
    })
}
