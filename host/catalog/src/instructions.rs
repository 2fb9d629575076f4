//! The tool by which a model reads a `SKILL.md` skill, one stage at a time. Its description is the
//! skill's, its result the instructions, and with a `file` it gives whatever those refer to.

use std::sync::{Arc, LazyLock};

use serde_json::{Map, Value, json};
use skillcell_core::directory::INSTRUCTIONS;
use skillcell_core::{
    Context, ErrorKind, Failure, Guide, Hints, Outcome, SkillName, Tool, ToolSpec, async_trait,
    did_you_mean,
};
use skillcell_package::Card;
use skillcell_workspace::{Access, FsError, Mount, OpenOptions, Quota, Workspace};

use crate::contents::Folder;

/// How much text one call gives. The standard asks for instructions of half as much.
const PAGE_BYTES: usize = 40 << 10;
const FILES_NAMED: usize = 100;

pub(crate) fn spec(card: &Card) -> ToolSpec {
    static INPUT: LazyLock<Arc<Value>> = LazyLock::new(|| {
        Arc::new(json!({
            "type": "object",
            "properties": {
                "file": { "type": "string", "description": "Another of its files to read." },
                "offset": { "type": "integer", "minimum": 0 },
            },
            "additionalProperties": false,
        }))
    });
    ToolSpec {
        name: INSTRUCTIONS.into(),
        description: format!(
            "{}\nThis gives the skill's instructions. Read them first.",
            card.description
        ),
        input_schema: INPUT.clone(),
        output_schema: None,
        hints: Hints { read_only: true, destructive: false, idempotent: true },
    }
}

/// A skill's files, as the skill itself would find them: credentials among them stay unread.
#[derive(Clone)]
pub(crate) struct Reader {
    pub folder: Arc<Folder>,
    pub workspace: Arc<Workspace>,
    pub access: Arc<Access>,
}

impl Reader {
    fn card(&self) -> &Card {
        self.folder.card.as_ref().expect("only a skill with a card has a reader")
    }

    /// The other files that are meant to be read.
    fn listed(&self) -> impl Iterator<Item = &str> {
        let files = self.folder.files.iter().map(String::as_str);
        let files = files.filter(|path| !path.eq_ignore_ascii_case(Card::FILE_NAME));
        files.filter(|path| !path.split('/').any(|name| name.starts_with('.')))
    }

    fn read_from(&self, path: &str, offset: u64, most: u64) -> Result<Vec<u8>, Failure> {
        let (quota, folder) = (Quota { bytes: 0, files: 0 }, self.folder.path.clone());
        let mut files = self.workspace.begin(self.access.clone(), quota, Some(folder));
        let how = OpenOptions { read: true, ..OpenOptions::default() };
        let mut read = || {
            let file =
                files.open(&Mount::Skill.root(), path, how)?.file.ok_or(FsError::NotFound)?;
            let mut bytes = Vec::new();
            loop {
                let done = bytes.len() as u64;
                match file.read_at(offset.saturating_add(done), most - done)? {
                    more if more.is_empty() => return Ok(bytes),
                    more => bytes.extend(more),
                }
            }
        };
        read().map_err(|error| match error {
            FsError::NotFound => {
                let hint = did_you_mean(path, self.listed());
                Failure::not_found(format!("the skill has no file `{path:.200}`{hint}"))
            }
            error => Failure::new(ErrorKind::Denied, format!("cannot read `{path:.200}`: {error}")),
        })
    }
}

impl Guide for Reader {
    fn name(&self) -> &SkillName {
        &self.access.skill
    }

    fn front_matter(&self) -> Map<String, Value> {
        let mut fields = self.card().fields.clone();
        fields.insert("name".into(), self.name().as_str().into());
        fields.insert("description".into(), self.card().description.as_str().into());
        fields
    }

    fn body(&self) -> &str {
        &self.card().body
    }

    fn files(&self) -> Vec<&str> {
        self.listed().collect()
    }

    fn read(&self, path: &str, most: u64) -> Result<Vec<u8>, Failure> {
        let bytes = self.read_from(path, 0, most + 1)?;
        let too_large =
            || Failure::new(ErrorKind::TooLarge, format!("`{path}` is over {most} bytes"));
        (bytes.len() as u64 <= most).then_some(bytes).ok_or_else(too_large)
    }
}

pub(crate) struct Instructions {
    pub spec: ToolSpec,
    pub reader: Reader,
    /// The skill's other tools, in full.
    pub others: Vec<String>,
}

#[async_trait]
impl Tool for Instructions {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    async fn call(&self, input: Value, _: &Context) -> Outcome {
        let offset = input["offset"].as_f64().unwrap_or_default() as usize;
        match input["file"].as_str().filter(|file| !file.is_empty()) {
            Some(file) => self.file(file.trim_start_matches("/skill/"), offset),
            None => self.instructions(offset),
        }
        .unwrap_or_else(Outcome::from)
    }
}

impl Instructions {
    fn instructions(&self, offset: usize) -> Result<Outcome, Failure> {
        let body = self.reader.body();
        let mut outcome = page(body.as_bytes().get(offset..).unwrap_or_default(), offset)?;
        if offset == 0 {
            let mut files = self.reader.listed();
            outcome.data["files"] = files.by_ref().take(FILES_NAMED).collect();
            if let more @ 1.. = files.count() {
                outcome.data["more_files"] = more.into();
            }
            outcome.next.clone_from(&self.others);
            outcome.message +=
                "There is no shell here. Read the skill's files with this tool's `file`.";
            if let Some(run) = self.others.iter().find(|tool| tool.ends_with("__run")) {
                outcome.message += &format!(" Run its programs with `{run}`.");
            }
        }
        Ok(outcome)
    }

    fn file(&self, path: &str, offset: usize) -> Result<Outcome, Failure> {
        let bytes = self.reader.read_from(path, offset as u64, PAGE_BYTES as u64 + 1);
        // Small models put the file that they are to work on here.
        let advise = |Failure { kind, message }| match kind {
            ErrorKind::NotFound => {
                Failure::not_found(message + " (for its instructions, give no `file`)")
            }
            _ => Failure { kind, message },
        };
        page(&bytes.map_err(advise)?, offset)
    }
}

/// The start of `rest`, which is a text from `offset` on.
fn page(rest: &[u8], offset: usize) -> Result<Outcome, Failure> {
    let shown = &rest[..rest.len().min(PAGE_BYTES)];
    let text = shown.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    // The end of a page may fall within a character.
    let slack = if shown.len() < rest.len() { 3 } else { 0 };
    if shown.len() - text.len() > slack || text.contains('\0') {
        return Err(Failure::invalid_input(
            "that is not UTF-8 text; the skill's own scripts find it under /skill",
        ));
    }
    let mut outcome = Outcome::success(json!({ "text": text }));
    if text.len() < rest.len() {
        outcome.message =
            format!("For the rest, call again with `offset` {}. ", offset + text.len());
    }
    Ok(outcome)
}
