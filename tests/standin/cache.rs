//! What each provider reads from its prompt cache, and writes to it. Nothing expires.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::Api;
use super::prompt::{Part, Prompt};

/// The tokens of the shortest prefix that is cached.
const LEAST: u64 = 1024;
/// The blocks that one of Anthropic's breakpoints looks at, itself included.
const LOOK_BACK: usize = 20;
/// How many of the latest breakpoints OpenAI looks at, and how many it writes.
const CONSIDERED: usize = 80;
const WRITTEN: usize = 4;
/// A cache without breakpoints holds pages of this many tokens.
const PAGE: u64 = 128;

/// The tokens of a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Usage {
    /// All, with those that were read and written.
    pub input: u64,
    pub read: u64,
    pub written: u64,
}

/// Hashes of prefixes, for each model and cache key.
#[derive(Default)]
pub(super) struct Cache(HashMap<String, HashSet<u64>>);

impl Cache {
    pub(super) fn account(
        &mut self,
        api: Api,
        body: &Value,
        prompt: &Prompt,
        prefixes: &[u64],
    ) -> Usage {
        let sizes = prompt.parts.iter().scan(0, |sum, part| {
            *sum += part.tokens();
            Some(*sum)
        });
        let sizes: Vec<_> = sizes.collect();
        let (looks, mut writes) = places(api, body, prompt);
        writes.retain(|&at| sizes[at] >= LEAST);

        let held = self.0.entry(format!("{}{}", body["model"], body["prompt_cache_key"]));
        let held = held.or_default();
        let hit = looks.into_iter().filter(|&at| held.contains(&prefixes[at])).max();
        held.extend(writes.iter().map(|&at| prefixes[at]));
        let size = |at: Option<usize>| at.map_or(0, |at| sizes[at]);
        let (input, read) = (size(sizes.len().checked_sub(1)), size(hit));
        match api {
            Api::Chat => Usage { input, read: read - read % PAGE, written: 0 },
            _ => Usage { input, read, written: size(writes.pop()).saturating_sub(read) },
        }
    }
}

/// The parts at which an entry is looked for, and those at which one is written, in rising order.
fn places(api: Api, body: &Value, Prompt { parts, marks }: &Prompt) -> (Vec<usize>, Vec<usize>) {
    match api {
        Api::Messages => {
            let looks = marks.iter().flat_map(|&mark| (0..=mark).rev().take(LOOK_BACK));
            (looks.collect(), marks.clone())
        }
        Api::Responses => {
            let (mut looks, mut writes) = (marks.clone(), marks.clone());
            if body["prompt_cache_options"]["mode"] != "explicit" {
                // The implicit breakpoint ends this request, as earlier ones ended before each reply.
                let is_reply = |at: usize| {
                    use Part::*;
                    parts
                        .get(at)
                        .is_none_or(|p| matches!(p, Thought(_) | Assistant(_) | Call { .. }))
                };
                looks.extend((0..parts.len()).filter(|&at| !is_reply(at) && is_reply(at + 1)));
                writes.push(parts.len() - 1);
            }
            (latest(looks, CONSIDERED), latest(writes, WRITTEN))
        }
        Api::Chat => ((0..parts.len()).collect(), (0..parts.len()).collect()),
    }
}

fn latest(mut places: Vec<usize>, count: usize) -> Vec<usize> {
    places.sort();
    places.dedup();
    places.split_off(places.len().saturating_sub(count))
}
