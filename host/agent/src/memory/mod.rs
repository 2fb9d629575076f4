//! Shortening a history that has outgrown its window.
//!
//! A compaction takes the history apart into a [`Draft`], lets each strategy work on that, and puts
//! it together again behind a [`recap`]. Only [`window`] has to make it fit, so the others are free
//! to fail. Nothing here rewrites history at any other time, since that would cost the cache.

mod compress;
mod draft;
mod extract;
mod failures;
mod importance;
mod mask;
mod recap;
mod scribe;
mod summarize;
mod text;
mod transcript;
mod turn;
mod window;

use serde::Deserialize;
use serde_json::{Value, json};
use skillcell_core::Context;

use self::draft::Draft;
use self::scribe::Desk;
pub(crate) use self::scribe::Scribe;
use crate::Conversation;

/// How a history is shortened. It is read from a list of strategies, each a name or a table with
/// `strategy` and its options. The default is `["failures", "mask", "summarize"]`.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Vec<Value>")]
pub struct Memory {
    extract: Option<extract::Extract>,
    failures: Option<failures::Failures>,
    compress: Option<compress::Compress>,
    mask: Option<mask::Mask>,
    importance: Option<importance::Importance>,
    window: Option<window::Window>,
    summarize: Option<summarize::Summarize>,
}

/// Weights of a whole history.
#[derive(Clone, Copy)]
pub(crate) struct Room {
    /// What a compaction aims for.
    pub target: u64,
    /// What it must not pass.
    pub most: u64,
}

/// Who does a strategy's judging or writing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum By {
    Rules,
    Model,
}

impl Memory {
    /// Does what can be done between compactions. The history stays as it is.
    pub(crate) async fn prepare(
        &self,
        conversation: &mut Conversation,
        scribe: &dyn Scribe,
        cx: &Context,
    ) {
        if let Some(compress) = &self.compress {
            compress.prepare(conversation, &mut Desk::new(scribe, cx)).await;
        }
    }

    /// Makes the history fit `room`. If what must stay does not fit, it changes nothing.
    pub(crate) async fn compact(
        &self,
        conversation: &mut Conversation,
        room: Room,
        scribe: &dyn Scribe,
        cx: &Context,
    ) {
        let reserve = self.summarize.as_ref().map_or(0, |summarize| summarize.weight(room));
        let Some(mut draft) = Draft::of(conversation, room, reserve) else { return };
        let mut desk = Desk::new(scribe, cx);
        // Those that lose least come first, and may leave the later ones nothing to do.
        if let Some(extract) = &self.extract {
            extract.apply(&mut draft, &mut desk).await;
        }
        self.failures.iter().for_each(|failures| failures.apply(&mut draft));
        self.compress.iter().for_each(|compress| compress.apply(&mut draft));
        self.mask.iter().for_each(|mask| mask.apply(&mut draft));
        if let Some(importance) = &self.importance {
            importance.apply(&mut draft, &mut desk).await;
        }
        let gone = self.window.unwrap_or_default().apply(&mut draft);
        if let Some(summarize) = &self.summarize {
            summarize.apply(&gone, &mut draft, &mut desk).await;
        }
        draft.commit();
    }
}

impl Default for Memory {
    fn default() -> Self {
        let names = ["failures", "mask", "summarize"].map(Value::from);
        Self::try_from(Vec::from(names)).expect("these need no options")
    }
}

impl TryFrom<Vec<Value>> for Memory {
    type Error = String;

    fn try_from(list: Vec<Value>) -> Result<Self, String> {
        let (extract, failures, compress, mask, importance, window, summarize) = Default::default();
        let mut memory = Self { extract, failures, compress, mask, importance, window, summarize };
        for mut entry in list {
            let (name, options) = match entry.as_object_mut() {
                Some(options) => (options.remove("strategy").unwrap_or_default(), entry),
                None => (entry, json!({})),
            };
            let name = name.as_str().ok_or(
                "write a memory strategy as its name, or as a table with the name under `strategy`",
            )?;
            match name {
                "extract" => fill(&mut memory.extract, options),
                "failures" => fill(&mut memory.failures, options),
                "compress" => fill(&mut memory.compress, options),
                "mask" => fill(&mut memory.mask, options),
                "importance" => fill(&mut memory.importance, options),
                "window" => fill(&mut memory.window, options),
                "summarize" => fill(&mut memory.summarize, options),
                _ => Err("there is none of that name; choose from `extract`, `failures`, \
                    `compress`, `mask`, `importance`, `window` and `summarize`"
                    .into()),
            }
            .map_err(|why| format!("memory strategy `{name:.40}`: {why}"))?;
        }
        Ok(memory)
    }
}

fn fill<'de, T: Deserialize<'de>>(slot: &mut Option<T>, options: Value) -> Result<(), String> {
    let strategy = T::deserialize(options).map_err(|error| error.to_string())?;
    slot.replace(strategy).map_or(Ok(()), |_| Err("it is listed twice; remove one".into()))
}
