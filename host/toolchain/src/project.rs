//! A folder of source, which becomes a skill once its component is in it.

use std::collections::BTreeSet;
use std::fmt::Write as _;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use skillcell_core::{Digest, Id, SkillName};
use skillcell_package::Tree;

use crate::error::At;
use crate::job::Job;
use crate::language::{self, Language};
use crate::{Result, ToolchainError, Toolchains, component, embedded};

/// The folder for all that we write, apart from the component.
const OURS: &str = ".skillcell";

/// A folder with a skill's source.
#[derive(Clone)]
pub struct Project {
    name: SkillName,
    folder: PathBuf,
    language: &'static dyn Language,
}

/// A component that has been built, and has yet to replace the last. No other build of its project
/// runs while this exists.
pub struct Artifact {
    /// The digest of its file.
    pub digest: Digest,
    /// The digest of what it was built from, as [`Project::sources`] gives it.
    pub sources: Digest,
    project: Project,
    _lock: File,
}

impl Project {
    /// Starts a skill with one tool and its cases in `folder`, which must be new or empty.
    pub fn create(folder: &Path, language: &str, toolchains: &Toolchains) -> Result<Self> {
        let (language, name) = (language::named(language)?, Self::name_for(folder)?);
        if !name.as_str().starts_with(char::is_alphabetic) {
            return Err(ToolchainError::NameStart(name.to_string()));
        }
        let is_empty = || fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none());
        if folder.symlink_metadata().is_ok() && !is_empty() {
            return Err(ToolchainError::Occupied(folder.into()));
        }
        embedded::write_template(language.name(), &name, folder)?;
        let project = Self { name, folder: folder.canonicalize().at(folder)?, language };
        embedded::write_sdk(language.sdk(), &project.ours("sdk"))?;
        project.claim(toolchains)?;
        Ok(project)
    }

    /// The source in `folder`, whose files tell its language.
    pub fn open(folder: &Path) -> Result<Self> {
        let folder = folder.canonicalize().at(folder)?;
        let language = language::ALL.iter().find(|language| language.recognises(&folder));
        let language = *language.ok_or_else(|| ToolchainError::NoSource(folder.clone()))?;
        Ok(Self { name: Self::name_for(&folder)?, folder, language })
    }

    /// The name of a skill in `folder`, which need not exist.
    pub fn name_for(folder: &Path) -> Result<SkillName> {
        let real = folder.canonicalize().unwrap_or_else(|_| folder.into());
        Ok(real.file_name().unwrap_or_default().to_string_lossy().parse()?)
    }

    /// The skill's name, which is that of its folder.
    pub fn name(&self) -> &SkillName {
        &self.name
    }

    /// Its real path.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Its language, as `--lang` takes it.
    pub fn language(&self) -> &'static str {
        self.language.name()
    }

    /// Where its component is, once it has been built.
    pub fn component(&self) -> PathBuf {
        self.folder.join(self.component_name())
    }

    /// Whether this user has made it or built it. Any other may be a stranger's, and must not be built
    /// unasked, since that runs its code natively.
    pub fn is_own(&self, toolchains: &Toolchains) -> bool {
        fs::read(self.ours("owner")).is_ok_and(|token| self.proof(&token, toolchains).exists())
    }

    /// Whether its component is missing, or was not built from the source and the SDK as they are.
    pub fn is_out_of_date(&self) -> bool {
        let is_current = || {
            let digest = File::open(self.component()).and_then(Digest::of_reader).ok()?;
            let last = fs::read_to_string(self.ours("built")).ok()?;
            Some(last == receipt(self.sources().ok()?, digest))
        };
        is_current() != Some(true)
    }

    /// The digest of what it is built from: the SDK, and the folder's files but for the component,
    /// the cases and what editors leave there.
    pub fn sources(&self) -> Result<Digest> {
        let (tree, component) = (self.tree()?, self.component_name());
        let is_source = |path: &&str| {
            ![&component, "cases.toml"].contains(path)
                && !["~", "#", ".swp"].iter().any(|end| path.ends_with(end))
        };
        let sdk = embedded::sdk_digest(self.language.sdk());
        let mut list = format!("{} {sdk}\0", env!("CARGO_PKG_VERSION"));
        for path in source_paths(&tree).iter().map(String::as_str).filter(is_source) {
            let digest = File::open(self.folder.join(path)).and_then(Digest::of_reader);
            // One that went away just now is no reason to fail, and the next digest will differ.
            write!(list, "{:?} {path}\0", digest.ok()).expect("a string can grow");
        }
        Ok(Digest::of(list))
    }

    /// Runs the language's toolchain, and gives `say` each line that it prints.
    pub fn build(&self, toolchains: &Toolchains, say: &dyn Fn(&str)) -> Result<Artifact> {
        let Self { name, folder, language } = self;
        if let Some(other) = self.tree()?.components().find(|own| *own != self.component_name()) {
            return Err(ToolchainError::OtherComponent(folder.join(other)));
        }
        let [sdk, scratch] = ["sdk", "build"].map(|name| self.ours(name));
        // The SDK's folder is emptied, so it must not lie elsewhere.
        if folder.join(OURS).is_symlink() {
            return Err(io::Error::other("it is a link; delete it")).at(folder.join(OURS));
        }
        let job = Job { name, folder, sdk, scratch, toolchains, say };
        language.needs(toolchains).into_iter().try_for_each(|need| job.command(need).map(drop))?;

        fs::create_dir_all(&job.scratch).at(&job.scratch)?;
        let _lock = job.lock(&self.ours("lock"), &format!("building `{name}`"))?;
        self.claim(toolchains)?;
        embedded::write_sdk(language.sdk(), &job.sdk)?;
        language.prepare(&job)?;
        let sources = self.sources()?;
        let built = language.build(&job)?;
        let component = component::of(fs::read(&built).at(&built)?)?;

        let digest = Digest::of(&component);
        let artifact = Artifact { project: self.clone(), sources, digest, _lock };
        embedded::write(&artifact.path(), component)?;
        Ok(artifact)
    }

    fn claim(&self, toolchains: &Toolchains) -> Result<()> {
        if self.is_own(toolchains) {
            return Ok(());
        }
        let token = Id::generate().to_string();
        embedded::write(&self.ours("owner"), &token)?;
        embedded::write(&self.proof(token.as_bytes(), toolchains), "")
    }

    /// The token keeps another folder that comes to have this path from passing for it.
    fn proof(&self, token: &[u8], toolchains: &Toolchains) -> PathBuf {
        let key = Digest::of([self.folder.as_os_str().as_encoded_bytes(), token].concat());
        toolchains.cache.join("own").join(key.to_string())
    }

    fn tree(&self) -> Result<Tree> {
        Tree::read(&self.folder).at(&self.folder)
    }

    fn component_name(&self) -> String {
        format!("{}.wasm", self.name)
    }

    fn ours(&self, name: &str) -> PathBuf {
        self.folder.join(OURS).join(name)
    }
}

impl Artifact {
    /// Its file, for checking.
    pub fn path(&self) -> PathBuf {
        self.project.ours(&self.project.component_name())
    }

    /// Makes it the project's component, in one step.
    pub fn install(self) -> Result<()> {
        let (new, component) = (self.path(), self.project.component());
        File::open(&new).and_then(|file| file.sync_all()).at(&new)?;
        fs::rename(new, &component).at(component)?;
        embedded::write(&self.project.ours("built"), receipt(self.sources, self.digest))
    }
}

/// The paths of a skill's files and of its links to files, which compilers follow.
pub(crate) fn source_paths(tree: &Tree) -> BTreeSet<String> {
    tree.paths().chain(tree.links()).map(String::from).collect()
}

/// Says which source a component was built from.
fn receipt(sources: Digest, component: Digest) -> String {
    format!("{sources} {component}\n")
}
