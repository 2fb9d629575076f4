//! Times what is kept for agents. `scripts/bench remembering` builds and starts it.

use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, ensure};
use skillcell_core::{Context, Id};
use skillcell_journal::{Journal, Notebook, Probe};

/// As all-MiniLM-L6-v2 has.
const DIMENSIONS: usize = 384;

fn main() -> Result<()> {
    let remembering = || steps().and_then(|()| searches());
    measure::run(&[("remembering", &remembering)], std::env::args().skip(1))
}

/// A step is a request, a reply of 200 bytes and a result of 1 kB.
fn steps() -> Result<()> {
    const STEPS: u32 = 2000;
    let folder = tempfile::tempdir()?;
    let journal = Journal::open(&folder.path().join("journal"))?;
    for (kind, is_paid) in [("free", false), ("paid", true)] {
        let [time] = measure::race(
            5,
            [&mut || {
                let (id, start) = (Id::generate(), Instant::now());
                let claim = journal.claim(id, 0, &Context::new())?;
                for (bytes, urgent) in
                    [(150, is_paid), (200, false), (1000, false)].repeat(STEPS as usize)
                {
                    journal.append(id, "x".repeat(bytes), None, urgent);
                }
                drop(claim);
                Ok(start.elapsed() / STEPS)
            }],
        )?;
        bounded(&format!("Storing one step of a {kind} model"), time, Duration::from_micros(200));
    }
    Ok(())
}

fn searches() -> Result<()> {
    let (folder, run, mut seed) = (tempfile::tempdir()?, Id::generate(), 1_u64);
    let mut random = move || {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 40) as f32 / (1 << 24) as f32
    };
    let notebook = Notebook::at(folder.path().join("memory"));
    let probe = Probe::new("model", &[1.0; DIMENSIONS]).context("a vector")?;
    let mut vectors = Vec::new();
    for _ in 0..Notebook::MAX_NOTES {
        // As in a language, a word's frequency falls with its rank.
        let words = [(); 15].map(|()| format!("w{}", 20_000_f32.powf(random()) as u32));
        let (id, _) = notebook.add(&words.join(" "), run)?;
        vectors.push((id, Vec::from([(); DIMENSIONS].map(|()| random() - 0.5))));
    }
    notebook.embed(&probe, &vectors)?;

    for (how, probe) in [("words", None), ("words and meaning", Some(&probe))] {
        let [time] = measure::race(
            9,
            [&mut || {
                let start = Instant::now();
                if let Some(probe) = probe {
                    ensure!(notebook.unembedded(probe, i64::MAX, 32)?.is_empty());
                }
                ensure!(notebook.search("w20 w300 w4000", probe, 5)?.len() == 5);
                Ok(start.elapsed())
            }],
        )?;
        bounded(&format!("Searching 100,000 notes by {how}"), time, Duration::from_millis(500));
    }
    Ok(())
}

fn bounded(work: &str, time: Duration, goal: Duration) {
    measure::bounded(work, format!("{time:.1?}"), &format!("under {goal:?}"), time < goal);
}
