//! Telling the caller what a result lacks.

use skillcell_sdk::{Failure, Outcome};

/// What a walk left out: paths that it could not read, and results past the limit.
#[derive(Default)]
pub struct Gaps {
    skipped: usize,
    first_failure: Option<Failure>,
    cut_at: Option<usize>,
}

impl Gaps {
    /// Notes a path that could not be read. One such path should not cost the caller the rest.
    pub fn skip(&mut self, failure: Failure) {
        self.skipped += 1;
        self.first_failure.get_or_insert(failure);
    }

    /// Cuts `results` down to `limit`, and says whether any were lost.
    pub fn truncate<T>(&mut self, results: &mut Vec<T>, limit: usize) -> bool {
        self.cut_at = (results.len() > limit).then_some(limit);
        results.truncate(limit);
        self.cut_at.is_some()
    }

    /// A success if nothing is missing, or else a partial outcome that says what is.
    pub fn outcome<T>(self, data: T) -> Outcome<T> {
        let cut = self.cut_at.map(|limit| {
            format!("These are the first {limit} results. Raise `limit` or ask for less.")
        });
        let skipped = self.first_failure.map(|first| match self.skipped {
            1 => format!("Skipped {first}."),
            count => format!("Skipped {count} paths, first {first}."),
        });
        match Vec::from_iter(cut.into_iter().chain(skipped)).as_slice() {
            [] => Outcome::success(data),
            sentences => Outcome::partial(data, sentences.join(" ")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_gap_is_in_the_message() {
        let (mut gaps, mut results) = (Gaps::default(), vec![1, 2, 3]);
        gaps.skip(Failure::denied("a: no"));
        gaps.skip(Failure::denied("b: no"));
        assert!(gaps.truncate(&mut results, 2));
        let message = "These are the first 2 results. Raise `limit` or ask for less. \
                       Skipped 2 paths, first a: no.";
        assert_eq!(gaps.outcome(results), Outcome::partial(vec![1, 2], message));
    }
}
