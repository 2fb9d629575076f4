//! How a call succeeds.

/// A call that worked, with more to say than its data. Its writes land together.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Outcome<T> {
    /// Whether anything is missing.
    pub status: Status,
    /// The result.
    pub data: T,
    /// A sentence for the caller, or empty.
    pub message: String,
    /// Tools worth calling next.
    pub next: Vec<String>,
    /// What does not fit in JSON, such as images.
    pub attachments: Vec<Attachment>,
}

/// Whether a result is whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// The tool did all that was asked.
    Success,
    /// The result is useful, but something is missing. The message says what.
    Partial,
}

/// Content that goes to the caller beside the data.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attachment {
    /// Such as `image/png`.
    pub media_type: String,
    /// The bytes, or where they are.
    pub content: Content,
}

/// What an [`Attachment`] holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    /// The bytes themselves.
    Bytes(Vec<u8>),
    /// A workspace file that the skill may read.
    Path(String),
}

impl<T> Outcome<T> {
    /// The tool did all that was asked.
    pub fn success(data: T) -> Self {
        Self {
            status: Status::Success,
            data,
            message: String::new(),
            next: Vec::new(),
            attachments: Vec::new(),
        }
    }

    /// The data is useful, and `message` says what is missing from it.
    pub fn partial(data: T, message: impl Into<String>) -> Self {
        Self { status: Status::Partial, ..Self::success(data).message(message) }
    }

    /// Sets the sentence for the caller.
    pub fn message(self, message: impl Into<String>) -> Self {
        Self { message: message.into(), ..self }
    }

    /// Suggests a tool to call next: this skill's by bare name, another's as `SKILL__TOOL`.
    pub fn next(mut self, tool: impl Into<String>) -> Self {
        self.next.push(tool.into());
        self
    }

    /// Attaches bytes.
    pub fn attach_bytes(self, media_type: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        self.attach(media_type.into(), Content::Bytes(bytes.into()))
    }

    /// Attaches a workspace file that the skill may read.
    pub fn attach_path(self, media_type: impl Into<String>, path: impl Into<String>) -> Self {
        self.attach(media_type.into(), Content::Path(path.into()))
    }

    fn attach(mut self, media_type: String, content: Content) -> Self {
        self.attachments.push(Attachment { media_type, content });
        self
    }

    pub(crate) fn try_map<U, E>(self, f: impl FnOnce(T) -> Result<U, E>) -> Result<Outcome<U>, E> {
        let Self { status, data, message, next, attachments } = self;
        Ok(Outcome { status, data: f(data)?, message, next, attachments })
    }
}
