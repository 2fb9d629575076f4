//! Keeping the best files by BM25, in one pass and in bounded memory.

use tree::WorkspacePath;

/// BM25's `k1`: how soon more of the same word stops counting.
const SATURATION: f64 = 1.2;
/// BM25's `b`: how much a long file is marked down.
const LENGTH_PENALTY: f64 = 0.75;
/// How many files stay in the running besides those that will be shown.
const RESERVES: usize = 4096;

/// A file with at least one of the terms.
pub struct Candidate {
    pub path: WorkspacePath,
    pub score: f64,
    length: u64,
    counts: Vec<u32>,
}

/// The best files so far.
///
/// A score depends on how rare each term is, which is known only at the end. So when too many
/// files match, the worse half goes by what is known by then, and the rest are scored again later.
pub struct Leaders {
    limit: usize,
    candidates: Vec<Candidate>,
    files: u64,
    matching_files: u64,
    total_length: u64,
    files_with_term: Vec<u64>,
}

impl Leaders {
    pub fn new(term_count: usize, limit: usize) -> Self {
        Self {
            limit,
            candidates: Vec::new(),
            files: 0,
            matching_files: 0,
            total_length: 0,
            files_with_term: vec![0; term_count],
        }
    }

    /// Adds a file, given its length in bytes and how often it has each term.
    pub fn add(&mut self, path: &WorkspacePath, length: u64, counts: &[u32]) {
        self.files += 1;
        self.total_length += length;
        if counts.iter().all(|&count| count == 0) {
            return;
        }
        self.matching_files += 1;
        for (files, &count) in self.files_with_term.iter_mut().zip(counts) {
            *files += u64::from(count > 0);
        }
        let (path, counts) = (path.clone(), counts.into());
        self.candidates.push(Candidate { path, score: 0.0, length, counts });
        let running = self.limit.saturating_add(RESERVES);
        if self.candidates.len() / 2 >= running {
            self.keep_best(running);
        }
    }

    /// How many files had a term.
    pub fn matching_files(&self) -> u64 {
        self.matching_files
    }

    /// What each term is worth: the rarer, the more.
    pub fn weights(&self) -> Vec<f64> {
        let weight =
            |&files: &u64| (((self.files - files) as f64 + 0.5) / (files as f64 + 0.5)).ln_1p();
        self.files_with_term.iter().map(weight).collect()
    }

    /// The best files, best first.
    pub fn finish(mut self) -> Vec<Candidate> {
        self.keep_best(self.limit);
        self.candidates
    }

    fn keep_best(&mut self, count: usize) {
        let weights = self.weights();
        let mean_length = self.total_length as f64 / self.files as f64;
        for candidate in &mut self.candidates {
            candidate.score =
                bm25(&candidate.counts, &weights, candidate.length as f64 / mean_length);
        }
        self.candidates
            .sort_unstable_by(|a, b| b.score.total_cmp(&a.score).then_with(|| a.path.cmp(&b.path)));
        self.candidates.truncate(count);
    }
}

/// Scores some text, given its length as a multiple of the mean.
pub fn bm25(counts: &[u32], weights: &[f64], relative_length: f64) -> f64 {
    let damping = SATURATION * (1.0 - LENGTH_PENALTY + LENGTH_PENALTY * relative_length);
    let term_score = |(&count, weight): (&u32, &f64)| {
        let count = f64::from(count);
        weight * count * (SATURATION + 1.0) / (count + damping)
    };
    counts.iter().zip(weights).map(term_score).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_files_outlast_any_number_of_others() {
        let mut leaders = Leaders::new(2, 2);
        for file in 0..50_000 {
            let counts = match file {
                3 => [1, 1],
                49_000 => [1, 2],
                _ => [1, 0],
            };
            leaders.add(&WorkspacePath::new(&file.to_string()).unwrap(), 100, &counts);
            assert!(leaders.candidates.len() < 3 * RESERVES);
        }
        assert_eq!(leaders.matching_files(), 50_000);
        let best = Vec::from_iter(leaders.finish().iter().map(|file| file.path.to_string()));
        assert_eq!(best, ["49000", "3"]);
    }
}
