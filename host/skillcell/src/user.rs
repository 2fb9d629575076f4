//! The user's settings as they are now, answering the catalog's questions.

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
use skillcell_catalog::{Identity, Origin, Permit, Pinned, Policy};
use skillcell_core::{Record, SkillName};
use skillcell_journal::Provenance;
use skillcell_workspace::Protected;

use crate::archive::{Archive, Recorder};
use crate::config;
use crate::layers::Layers;

pub(crate) struct User {
    layers: RwLock<Arc<Layers>>,
    /// Held for the whole of a reading, so that an earlier one never lands after a later one.
    reading: Mutex<()>,
    archive: Arc<Archive>,
    /// The user's own folders.
    private: Vec<PathBuf>,
}

impl User {
    pub(crate) fn new(layers: Layers, archive: Arc<Archive>, private: Vec<PathBuf>) -> Self {
        Self { layers: Arc::new(layers).into(), reading: Mutex::default(), archive, private }
    }

    pub(crate) fn layers(&self) -> Arc<Layers> {
        self.layers.read().clone()
    }

    /// Reads the settings and the trust again, and says whether it could take all of them.
    pub(crate) fn reread(&self, skills: &[SkillName]) -> bool {
        let _reading = self.reading.lock();
        let (layers, mistakes) = self.layers().followed(skills);
        *self.layers.write() = layers.into();
        for mistake in &mistakes {
            tracing::warn!(
                "this file's earlier settings stay in force until it is mended: {mistake}"
            );
        }
        mistakes.is_empty()
    }
}

impl Policy for User {
    fn protected(&self) -> Protected {
        let (mut protected, layers) = (Protected::default(), self.layers());
        let workspace = &self.archive.workspace;
        for own in &self.private {
            workspace.places_of(own).iter().for_each(|at| protected.hide(at));
        }
        // Either may be a link to a file of another name.
        for layer in [&layers.project, &layers.user] {
            let places = workspace.places_of(&layer.folder.join(config::FILE_NAME));
            places.iter().for_each(|at| protected.keep_unwritten(at));
        }
        protected
    }

    fn permit(&self, skill: &Identity, protected: &Protected) -> Permit {
        self.layers().permit(skill, protected)
    }

    fn pin(&self, name: &SkillName, origin: &Origin) -> Option<Pinned> {
        self.layers().pin(name, origin.path()?)
    }

    fn record(&self, skill: &Identity, tool: &str, permit: &Permit) -> Box<dyn Record> {
        let provenance =
            Provenance { tool: tool.into(), digest: Some(skill.digest), grants: permit.grants() };
        Box::new(Recorder { archive: self.archive.clone(), provenance: provenance.into() })
    }
}
