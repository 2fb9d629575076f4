//! `ranked`: the files that are most about some words.

use std::ops::ControlFlow;

use skillcell_sdk::{Context, Outcome, Result, data, tool};
use tree::{Gaps, WorkspacePath};

use crate::{
    leaders::{Leaders, bm25},
    query::Query,
    scan::Scanner,
    scope::Scope,
};

const SNIPPETS_PER_FILE: usize = 3;

#[data]
pub struct Ranking {
    /// Best first.
    results: Vec<Hit>,
    /// How many files have at least one of the words.
    files_matched: u64,
    files_searched: u64,
    /// Whether `limit` left some out.
    truncated: bool,
}

#[data]
struct Hit {
    path: String,
    /// Higher is better. Scores compare only within one search.
    score: f64,
    /// The file's best lines, in their order in the file.
    snippets: Vec<Snippet>,
}

#[data]
struct Snippet {
    line: u64,
    text: String,
}

/// Finds the files that are most about some words, with their best lines. Use it when you do not
/// know the exact text. It leaves out binary files and what `.gitignore` names.
#[tool(read_only, idempotent)]
pub fn ranked(
    /// Words in any language, order and letter case. They are also found inside `snake_case` and
    /// `camelCase` names.
    query: &str,
    #[flatten] scope: Scope,
    /// The most files to return.
    #[default(10)]
    #[schemars(range(min = 1))]
    limit: usize,
) -> Result<Outcome<Ranking>> {
    let query = Query::new(query)?;
    // Splitting into words is slow beside a scan, so only lines that may hold a term are split.
    let mut scanner = Scanner::new(&query.pattern(), true, 0).context("`query`")?;
    let (mut leaders, mut gaps) = (Leaders::new(query.term_count(), limit), Gaps::default());
    let files_searched = scope.for_each_file(&mut gaps, |path| {
        let mut counts = vec![0; query.term_count()];
        let length = scanner.scan(path, |line| {
            query.count(line.bytes, &mut counts);
            true
        })?;
        // A telling path lifts a file that matches, but has no line to show for one that does not.
        if counts.iter().any(|&count| count > 0) {
            query.count(path.as_str().as_bytes(), &mut counts);
        }
        if let Some(length) = length {
            leaders.add(path, length, &counts);
        }
        Ok(ControlFlow::Continue(()))
    })?;

    let (weights, files_matched) = (leaders.weights(), leaders.matching_files());
    let mut results = Vec::new();
    for file in leaders.finish() {
        match snippets(&file.path, &query, &weights, &mut scanner).context(&file.path) {
            Ok(snippets) => {
                let score = (file.score * 1000.0).round() / 1000.0;
                results.push(Hit { path: file.path.to_string(), score, snippets });
            }
            Err(failure) => gaps.skip(failure),
        }
    }

    let truncated = files_matched > limit as u64;
    let mut outcome = gaps.outcome(Ranking { results, files_matched, files_searched, truncated });
    // The best few are what was asked for, so leaving out the rest is still a success.
    if truncated {
        let cut =
            format!("These are the best {limit} of {files_matched} files; raise `limit` for more.");
        outcome.message = [cut, outcome.message].join(" ").trim_end().into();
    }
    Ok(outcome)
}

/// Reads a file again for its best lines, which depend on weights that the first pass lacked.
fn snippets(
    path: &WorkspacePath,
    query: &Query,
    weights: &[f64],
    scanner: &mut Scanner,
) -> Result<Vec<Snippet>> {
    let mut best = Vec::<(f64, Snippet)>::new();
    let mut counts = vec![0; query.term_count()];
    scanner.scan(path, |line| {
        counts.fill(0);
        query.count(line.bytes, &mut counts);
        let score = bm25(&counts, weights, 1.0);
        let rank = best.partition_point(|(better, _)| *better >= score);
        if score > 0.0 && rank < SNIPPETS_PER_FILE {
            best.insert(rank, (score, Snippet { line: line.number, text: line.shown() }));
            best.truncate(SNIPPETS_PER_FILE);
        }
        true
    })?;
    best.sort_by_key(|(_, snippet)| snippet.line);
    Ok(best.into_iter().map(|(_, snippet)| snippet).collect())
}
