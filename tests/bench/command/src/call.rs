//! `skillcell call` as a whole process, from its start to its exit.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use measure::{bounded, race};

use crate::memory;
use crate::place::{Place, output_of};

const READ: &[&str] = &["call", "files", "read", "--input", r#"{"path": "0/0.txt"}"#];

pub fn whole_process(skillcell: &Path) -> Result<()> {
    let [small, large] = [(Place::new(skillcell)?, 1), (Place::new(skillcell)?, 100_000)];
    for (place, files) in [&small, &large] {
        for index in 0..*files {
            let folder = place.workspace.join((index / 100).to_string());
            std::fs::create_dir_all(&folder)?;
            std::fs::write(folder.join(format!("{index}.txt")), "hello\n")?;
        }
    }
    let time = |place: &Place| {
        let start = Instant::now();
        ensure!(output_of(place.command(READ))?.contains("hello"));
        Ok(start.elapsed())
    };
    let times = race(101, [&mut || time(&small.0), &mut || time(&large.0)])?;

    for ((place, files), time) in [&small, &large].into_iter().zip(times) {
        let megabytes = memory::peak(&place.command(READ), output_of)?;
        let met = time < Duration::from_millis(15) && megabytes < 30.0;
        let work = format!("`skillcell call files read`, files in the workspace: {files}");
        bounded(&work, format!("{time:.1?}, {megabytes:.0} MB"), "under 15 ms and 30 MB", met);
    }
    Ok(())
}
