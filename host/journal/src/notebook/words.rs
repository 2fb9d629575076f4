//! Parts text into words that SQLite can index, in scripts that have no spaces too.

/// They would match most notes, and crowd out those that match by meaning.
const COMMON: &str = "a about an and any are as at be by can did do does for from has have how i in is \
    it me my of on or our s should that the their there this to was we were what when where which who \
    why will with you your";

/// What to index for a note. Nothing tells where a Chinese word ends, so each character and each
/// pair of them counts as one.
pub(super) fn of_note(text: &str) -> String {
    let words = pieces(text).flat_map(|piece| match piece.starts_with(is_unspaced) {
        true => windows(piece, 1).chain(windows(piece, 2)).collect(),
        false => vec![piece],
    });
    words.collect::<Vec<_>>().join(" ")
}

/// The FTS5 expression that matches any word of a query. Each is quoted, so none is syntax.
pub(super) fn of_query(text: &str) -> Option<String> {
    let words = pieces(text).flat_map(|piece| match piece.starts_with(is_unspaced) {
        true => windows(piece, piece.chars().count().min(2)).collect(),
        false => vec![piece],
    });
    let is_common = |word: &&str| COMMON.split(' ').any(|one| one.eq_ignore_ascii_case(word));
    let (common, rare): (Vec<_>, Vec<_>) = words.partition(is_common);
    let mut words = if rare.is_empty() { common } else { rare };
    words.sort_unstable();
    words.dedup();
    (!words.is_empty()).then(|| format!("\"{}\"", words.join("\" OR \"")))
}

/// Words, and stretches of a script without spaces. None holds a quotation mark.
fn pieces(text: &str) -> impl Iterator<Item = &str> {
    let is_gap = |c: char| c.is_whitespace() || (c.is_ascii() && !c.is_ascii_alphanumeric());
    text.split(is_gap).flat_map(|mut rest| {
        std::iter::from_fn(move || {
            let kind = is_unspaced(rest.chars().next()?);
            let end = rest.find(|c| is_unspaced(c) != kind).unwrap_or(rest.len());
            let piece;
            (piece, rest) = rest.split_at(end);
            Some(piece)
        })
    })
}

fn windows(text: &str, chars: usize) -> impl Iterator<Item = &str> {
    let bounds = text.char_indices().map(|(at, _)| at).chain([text.len()]);
    bounds.clone().zip(bounds.skip(chars)).map(|(start, end)| &text[start..end])
}

/// Thai, kana and Han. Korean has spaces, but joins its particles to the word.
fn is_unspaced(c: char) -> bool {
    matches!(c,
        '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}'
        | '\u{ac00}'..='\u{d7af}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}')
}
