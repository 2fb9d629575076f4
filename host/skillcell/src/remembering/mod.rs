//! The workspace's long-term memory, which agents write and search, and the user can list and delete.

mod search;
mod tools;

use skillcell_journal::{JournalError, Note, Notebook};

pub use self::search::Found;
use crate::{Error, Host};

impl Host {
    /// The latest notes of the long-term memory, newest first.
    pub fn notes(&self, most: u32) -> Result<Vec<Note>, Error> {
        Ok(self.0.notebook.latest(most)?)
    }

    /// Deletes notes from the long-term memory: all of these or, if one is unknown, none.
    pub fn forget(&self, ids: &[i64]) -> Result<(), Error> {
        self.0.notebook.forget(ids)?.map_or(Ok(()), |unknown| Err(Error::UnknownNote(unknown)))
    }

    async fn with_notebook<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Notebook) -> Result<T, JournalError> + Send + 'static,
    ) -> Result<T, Error> {
        let host = self.clone();
        let done = tokio::task::spawn_blocking(move || work(&host.0.notebook)).await;
        Ok(done.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))?)
    }
}
