//! What a script can have a provider do.

use serde_json::{Value, json};

#[derive(Clone, Debug)]
pub(crate) enum Reply {
    Turn(Turn),
    /// An HTTP error, with any headers such as `retry-after`.
    Refuse(Trouble, Vec<(&'static str, &'static str)>),
    /// HTTP 200 and the start of a reply, and then an error.
    FailMidway(Trouble),
    /// Not even the headers.
    Silence,
}

/// What a model writes, in this order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Turn {
    pub thinks: bool,
    pub text: Option<String>,
    pub calls: Vec<Call>,
    /// After how many bytes the stream ends.
    pub cut: Option<usize>,
}

#[derive(Clone, Debug)]
pub(crate) struct Call {
    /// By default it gets a new one.
    pub id: Option<String>,
    pub name: String,
    pub arguments: String,
}

/// Each API has its own status and shape for these.
#[derive(Clone, Debug)]
pub(crate) enum Trouble {
    Invalid(String),
    BadKey,
    RateLimit,
    Overloaded,
    Overflow { tokens: u64, window: u64 },
}

impl Reply {
    pub(crate) fn text(text: &str) -> Self {
        Self::Turn(Turn::default()).saying(text)
    }

    pub(crate) fn call(name: &str, input: Value) -> Self {
        Self::calls([(name, input)])
    }

    pub(crate) fn calls<'a>(calls: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        let calls = calls.into_iter().map(|(name, input)| Call {
            id: None,
            name: name.into(),
            arguments: input.to_string(),
        });
        Self::Turn(Turn { calls: calls.collect(), ..Turn::default() })
    }

    pub(crate) fn output(answer: &str) -> Self {
        Self::call("output", json!({ "answer": answer }))
    }

    /// Adds what must be sent back as it came: a thinking block, a reasoning item, or Gemini's
    /// signature on the first call.
    pub(crate) fn thinking(self) -> Self {
        self.with(|turn| turn.thinks = true)
    }

    pub(crate) fn saying(self, text: &str) -> Self {
        self.with(|turn| turn.text = Some(text.into()))
    }

    pub(crate) fn with_ids(self, ids: &[&str]) -> Self {
        self.with(|turn| {
            turn.calls.iter_mut().zip(ids).for_each(|(call, &id)| call.id = Some(id.into()));
        })
    }

    pub(crate) fn cut_at(self, bytes: usize) -> Self {
        self.with(|turn| turn.cut = Some(bytes))
    }

    fn with(mut self, change: impl FnOnce(&mut Turn)) -> Self {
        let Self::Turn(turn) = &mut self else { panic!("{self:?} has no content") };
        change(turn);
        self
    }
}

/// A text as two deltas.
pub(super) fn halves(text: &str) -> [&str; 2] {
    text.split_at(text.floor_char_boundary(text.len() / 2)).into()
}
