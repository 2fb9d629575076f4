//! Searching the notes by their words and, where an embedding model is set, by their meaning.

use std::time::Duration;

use skillcell_agent::Embedder;
use skillcell_core::{Context, ErrorKind, Failure};
use skillcell_journal::{Note, Probe};

use crate::{Error, Host};

/// The longest note, and the longest query.
pub(super) const MAX_CHARS: usize = 1000;
/// How many notes go to the embedding model at once.
const BATCH: u32 = 32;
/// How long one search waits for that model. The next goes on with the notes that are left.
const PATIENCE: Duration = Duration::from_secs(30);

/// What a search of the long-term memory has found.
#[derive(Debug)]
pub struct Found {
    /// The best first.
    pub notes: Vec<Note>,
    /// Why some notes or all were searched by their words alone, although an embedding model is set.
    pub shortfall: Option<String>,
}

impl Host {
    /// The notes that best match `query`, which is plain text.
    pub async fn search_memory(
        &self,
        query: &str,
        most: u32,
        cx: &Context,
    ) -> Result<Found, Error> {
        if query.chars().nth(MAX_CHARS).is_some() {
            return Err(Error::LongQuery(MAX_CHARS));
        }
        if self.with_notebook(|notebook| notebook.latest(1)).await?.is_empty() {
            return Ok(Found { notes: Vec::new(), shortfall: None });
        }
        let (probe, shortfall) = match self.by_meaning(query, &cx.clone().within(PATIENCE)).await {
            Ok(prepared) => prepared,
            Err(failure) => (None, Some(format!("searched by words alone: {}", failure.message))),
        };
        let query = query.to_owned();
        let notes =
            self.with_notebook(move |notebook| notebook.search(&query, probe.as_ref(), most));
        Ok(Found { notes: notes.await?, shortfall })
    }

    /// The query's vector, if a model is set, and why any notes have none to compare with it.
    async fn by_meaning(
        &self,
        query: &str,
        cx: &Context,
    ) -> Result<(Option<Probe>, Option<String>), Failure> {
        let Some(embedder) = self.embedder().map_err(failed)? else { return Ok((None, None)) };
        let vectors = cx.unless_stopped(embedder.embed(&[query], cx)).await??;
        let probe = vectors.first().and_then(|vector| Probe::new(embedder.name(), vector));
        let probe = probe.ok_or_else(unusable)?;
        let caught_up = cx.unless_stopped(self.embed_notes(&*embedder, &probe, cx)).await.flatten();
        let shortfall = caught_up
            .err()
            .map(|failure| format!("some notes were searched by words alone: {}", failure.message));
        Ok((Some(probe), shortfall))
    }

    /// Gives a vector to each note that has none by this model, newest first.
    async fn embed_notes(
        &self,
        embedder: &dyn Embedder,
        probe: &Probe,
        cx: &Context,
    ) -> Result<(), Failure> {
        let (mut before, mut size, mut result) = (i64::MAX, BATCH, Ok(()));
        loop {
            let own = probe.clone();
            let notes = self.with_notebook(move |notebook| notebook.unembedded(&own, before, size));
            let notes = notes.await.map_err(failed)?;
            let Some(last) = notes.last() else { return result };
            if cx.dry_run {
                return Err(Failure::failed("a dry run stores no vectors"));
            }
            match self.embed_batch(&notes, embedder, probe, cx).await {
                Ok(()) => (before, size) = (last.id, BATCH),
                Err(failure) if failure.kind == ErrorKind::Unavailable => return Err(failure),
                // One note that the model refuses, as too long, must not hold up the others.
                Err(_) if notes.len() > 1 => size = notes.len() as u32 / 2,
                Err(failure) => (before, result) = (last.id, Err(failure)),
            }
        }
    }

    async fn embed_batch(
        &self,
        notes: &[Note],
        embedder: &dyn Embedder,
        probe: &Probe,
        cx: &Context,
    ) -> Result<(), Failure> {
        let texts = Vec::from_iter(notes.iter().map(|note| note.text.as_str()));
        let vectors = embedder.embed(&texts, cx).await?;
        let vectors = Vec::from_iter(notes.iter().map(|note| note.id).zip(vectors));
        let probe = probe.clone();
        let kept = self.with_notebook(move |notebook| notebook.embed(&probe, &vectors)).await;
        if kept.map_err(failed)? == notes.len() { Ok(()) } else { Err(unusable()) }
    }
}

fn unusable() -> Failure {
    Failure::failed("the embedding model gave no usable vector")
}

pub(super) fn failed(error: Error) -> Failure {
    Failure::new(ErrorKind::Unavailable, error.to_string())
}
