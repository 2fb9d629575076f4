//! Runs a skill by itself, on the cases in a `cases.toml`.
//!
//! [`Cases`] is that file, and a [`Suite`] is its cases with the skill loaded. The file may be a
//! stranger's: `values` bounds what it can read, and `scratch` is all that it can touch. `case` turns
//! what is written into a call, `replies` answers its requests, and `expect` judges its outcome.

mod case;
mod diff;
mod expect;
mod file;
mod pattern;
mod replies;
mod scratch;
mod values;

use std::path::Path;
use std::sync::Arc;

use serde::Serialize;
use skillcell_catalog::Skill;
use skillcell_core::{Context, Outcome};

use self::case::Case;
pub use self::file::Cases;
use self::scratch::Scratch;
use crate::{Error, Home};

/// A skill, and cases that are known to have no mistake.
pub struct Suite {
    cases: Cases,
    skill: Arc<Skill>,
}

/// How one case went.
#[derive(Debug, Serialize)]
pub struct Verdict {
    /// The case's name.
    pub name: String,
    /// The line that it starts on.
    pub line: usize,
    /// What was not as expected. It passed if there is nothing.
    pub mismatches: Vec<Mismatch>,
    /// How the call ended, if the case did not pass.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
}

/// One thing that was not as a case expected.
#[derive(Debug, Serialize)]
pub struct Mismatch {
    /// What it was, such as `data`.
    pub what: String,
    /// Lines with `-` for what was expected and `+` for what came, or nothing.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub diff: String,
}

impl Verdict {
    /// Whether all was as expected.
    pub fn passed(&self) -> bool {
        self.mismatches.is_empty()
    }
}

impl Suite {
    /// Loads the skill's file or folder, and checks every case against it. Of `home`, only the
    /// cache and the limits on compiling are used.
    pub async fn load(skill: &Path, cases: Cases, home: &Home) -> Result<Self, Error> {
        let skill = Scratch::new()?.load(skill, home).await?;
        for written in cases.all() {
            Case::new(written, &cases, &skill)?;
        }
        Ok(Self { cases, skill })
    }

    /// Runs the cases in order, and tells `report` of each. Once `cx` is cancelled, no more run.
    pub async fn run(&self, cx: &Context, mut report: impl FnMut(Verdict)) -> Result<(), Error> {
        for (written, line) in self.cases.chosen() {
            // Its values may be large, so only one case has them at a time.
            let case = Case::new(written, &self.cases, &self.skill)?;
            let (outcome, mismatches) = case.run(&self.skill, cx).await?;
            if cx.cancel.is_cancelled() {
                break;
            }
            let outcome = (!mismatches.is_empty()).then_some(outcome);
            report(Verdict { name: written.name.get_ref().clone(), line, mismatches, outcome });
        }
        Ok(())
    }
}
