//! What the guests that know nothing of skillcell do when asked.

use std::hint::black_box;
use std::{fs, io};

/// Does one errand, such as `read PATH`, and gives what there is to say of it.
pub fn perform(errand: &str) -> Result<String, String> {
    let done = |result: io::Result<()>| result.map(|()| String::new());
    let result = match errand.split(' ').collect::<Vec<_>>()[..] {
        ["read", path] => fs::read_to_string(path),
        [path] if path.contains('/') => fs::read_to_string(path),
        ["write", path, text] => done(fs::write(path, text)),
        ["mkdir", path] => done(fs::create_dir_all(path)),
        ["remove", path] => done(fs::remove_file(path)),
        ["print", count] => Ok("x".repeat(count.parse().unwrap())),
        ["hold", bytes] => Ok(black_box(vec![0_u8; bytes.parse().unwrap()]).len().to_string()),
        ["spin"] => loop {
            black_box(());
        },
        ["crash"] => panic!("as asked"),
        _ => return Err(format!("cannot {errand}")),
    };
    result.map_err(|error| format!("{:?}", error.kind()))
}
