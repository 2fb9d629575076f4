//! The versions of one skill: the newest, and the last that loaded.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use skillcell_core::{CancellationToken, SkillName};
use tokio::sync::OnceCell;

use crate::contents::{Contents, Loader};
use crate::scan::Found;
use crate::{CatalogError, Pinned, Policy, Skill};

/// It doubles with each failure, to about an hour.
const FIRST_RETRY: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub(crate) struct Entry {
    pub newest: Result<Offer, CatalogError>,
    /// It serves until the newest has loaded.
    last_good: Option<Offer>,
    pin: Option<Pinned>,
}

/// A version under the settings of the moment.
#[derive(Clone)]
pub(crate) struct Offer {
    pub version: Arc<Version>,
    pub skill: Arc<OnceLock<Arc<Skill>>>,
    /// Whether the skill was in use before, with other code or other settings.
    pub is_update: bool,
}

/// A file as it was at one time, and what came of loading it.
pub(crate) struct Version {
    pub found: Found,
    contents: OnceCell<Result<Arc<Contents>, Setback>>,
    /// How often the same file has failed before.
    failures: u32,
    is_preloaded: AtomicBool,
    superseded: CancellationToken,
}

struct Setback {
    error: CatalogError,
    /// When to try again, if the cause may pass.
    retry: Option<Instant>,
}

impl Entry {
    /// What follows `earlier`, now that a scan has `found` this.
    pub(crate) fn after(earlier: Option<&Self>, found: Result<Found, CatalogError>) -> Self {
        let last_good = earlier.and_then(Self::serving).map(|(offer, _)| offer.clone());
        let same = earlier.and_then(|earlier| earlier.newest.as_ref().ok());
        let same = same.filter(|same| Ok(&same.version.found) == found.as_ref());
        let newest = match same {
            Some(same) if !same.version.is_due_again() => Ok(same.clone()),
            _ => found.map(|found| Offer {
                version: Version::new(found, same.map_or(0, |same| same.version.failures + 1))
                    .into(),
                skill: Arc::default(),
                is_update: last_good.is_some(),
            }),
        };
        let has_loaded = newest.as_ref().is_ok_and(|newest| newest.version.contents().is_some());
        Self { newest, last_good: last_good.filter(|_| !has_loaded), pin: None }
    }

    /// Asks `policy` what it must be. A pinned skill has no last good version: if its files are not
    /// what was pinned, the user must hear of it.
    pub(crate) fn pin(&mut self, name: &SkillName, policy: &dyn Policy) {
        let mut offers = self.newest.iter().chain(&self.last_good);
        self.pin = offers.find_map(|offer| policy.pin(name, &offer.version.found.origin));
        self.last_good.take_if(|_| self.pin.is_some());
    }

    pub(crate) fn found(&self) -> Result<&Found, &CatalogError> {
        self.newest.as_ref().map(|newest| &newest.version.found)
    }

    /// The version that answers calls, if any has loaded.
    pub(crate) fn serving(&self) -> Option<(&Offer, &Arc<Contents>)> {
        let mut offers = self.newest.iter().chain(&self.last_good);
        offers.find_map(|offer| Some((offer, offer.version.contents()?))).filter(|(_, contents)| {
            self.pin.as_ref().is_none_or(|pin| pin.digest == contents.digest)
        })
    }

    /// Why the newest version cannot be used, as far as that is known.
    pub(crate) fn problem(&self) -> Option<CatalogError> {
        let problem = match &self.newest {
            Ok(newest) => match newest.version.contents.get()? {
                Ok(contents) => {
                    let pin = self.pin.as_ref().filter(|pin| pin.digest != contents.digest)?;
                    CatalogError::unusable(newest.version.found.origin.path()?, &pin.otherwise)
                }
                Err(setback) => setback.error.clone(),
            },
            Err(problem) => problem.clone(),
        };
        Some(if self.last_good.is_some() {
            CatalogError::Outdated(problem.into())
        } else {
            problem
        })
    }

    /// Has its grants and limits worked out anew.
    pub(crate) fn renew(&mut self) {
        for offer in self.newest.iter_mut().chain(&mut self.last_good) {
            offer.is_update |= std::mem::take(&mut offer.skill).get().is_some();
        }
    }

    /// Stops the loading of a file that is no longer there.
    pub(crate) fn supersede(&self) {
        self.newest.iter().for_each(|newest| newest.version.superseded.cancel());
    }
}

impl Version {
    fn new(found: Found, failures: u32) -> Self {
        let (is_preloaded, superseded) = Default::default();
        Self { found, contents: OnceCell::new(), failures, is_preloaded, superseded }
    }

    fn contents(&self) -> Option<&Arc<Contents>> {
        self.contents.get()?.as_ref().ok()
    }

    fn is_due_again(&self) -> bool {
        match self.contents.get() {
            Some(Ok(contents)) => contents.is_lost(),
            Some(Err(setback)) => setback.retry.is_some_and(|retry| retry <= Instant::now()),
            None => false,
        }
    }

    /// Whether it has yet to be loaded in the background. It says so once.
    pub(crate) fn needs_preloading(&self) -> bool {
        !self.contents.initialized() && !self.is_preloaded.swap(true, Relaxed)
    }

    /// Returns once it has loaded, failed to, or been superseded.
    pub(crate) async fn load(&self, name: &SkillName, loader: &Loader) {
        let origin = &self.found.origin;
        let load = async || {
            let path = origin.path().unwrap_or(name.as_str().as_ref());
            let contents = loader.load(name, origin).await;
            let pause = FIRST_RETRY * (1 << self.failures.min(12));
            contents.map(Arc::new).map_err(|error| Setback {
                retry: error.may_pass().then(|| Instant::now() + pause),
                error: CatalogError::unusable(path, error),
            })
        };
        self.superseded.run_until_cancelled(self.contents.get_or_init(load)).await;
    }
}
