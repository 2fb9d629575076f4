//! Splitting text into words, alike for a query and for the files that it is held against.

/// Which single characters of unspaced text count as words.
#[derive(Clone, Copy, PartialEq)]
pub enum Characters {
    /// For a file, so that a query of one character finds it.
    All,
    /// For a query, where one character of a longer word would match far too much.
    OnlyAlone,
}

/// Calls `emit` with each word, as a slice of `text`.
///
/// An identifier gives itself and its parts, so `github` and `hub` both find `GitHub`. Scripts
/// that do not space their words give characters and pairs of neighbours, which finds any
/// word without a dictionary.
pub fn split<'a>(text: &'a str, characters: Characters, mut emit: impl FnMut(&'a str)) {
    let mut rest = text;
    while let Some(start) = rest.find(char::is_alphanumeric) {
        rest = &rest[start..];
        let unspaced = rest.starts_with(is_unspaced);
        let continues = |c: char| {
            if unspaced {
                is_unspaced(c)
            } else {
                c == '_' || c.is_alphanumeric() && !is_unspaced(c)
            }
        };
        let run;
        (run, rest) = rest.split_at(rest.find(|c| !continues(c)).unwrap_or(rest.len()));
        if unspaced {
            split_unspaced(run, characters, &mut emit);
        } else {
            split_identifier(run.trim_end_matches('_'), &mut |word| emit(singular(word)));
        }
    }
}

/// Whether a character is Chinese, Japanese, Korean or Thai. Korean has spaces, but joins
/// particles to its words.
fn is_unspaced(c: char) -> bool {
    matches!(c,
        '\u{0e01}'..='\u{0e4e}' // Thai
        | '\u{3005}'..='\u{3007}' // 々, 〆 and 〇
        | '\u{3041}'..='\u{30fa}' | '\u{30fc}'..='\u{30ff}' | '\u{ff66}'..='\u{ff9f}' // kana
        | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}' // Han
        | '\u{ac00}'..='\u{d7a3}' // Hangul
    )
}

/// Whether two words are the same but for letter case.
pub fn same(a: &str, b: &str) -> bool {
    if a.len() != b.len() {
        return false;
    }
    if a.is_ascii() {
        return a.eq_ignore_ascii_case(b);
    }
    // Capitals, because Greek has two small forms of Σ.
    a.chars().flat_map(char::to_uppercase).eq(b.chars().flat_map(char::to_uppercase))
}

fn split_unspaced<'a>(run: &'a str, characters: Characters, emit: &mut impl FnMut(&'a str)) {
    let mut previous = None;
    for (start, c) in run.char_indices() {
        let end = start + c.len_utf8();
        if let Some(previous) = previous.replace(start) {
            emit(&run[previous..end]);
        }
        if characters == Characters::All || c.len_utf8() == run.len() {
            emit(&run[start..end]);
        }
    }
}

fn split_identifier<'a>(identifier: &'a str, emit: &mut impl FnMut(&'a str)) {
    emit(identifier);
    // Most words have no parts, and this is the cheap way to tell.
    if identifier.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return;
    }
    for mut rest in identifier.split('_') {
        while !rest.is_empty() {
            let part;
            (part, rest) = rest.split_at(first_part_length(rest));
            if part.len() < identifier.len() {
                emit(part);
            }
        }
    }
}

/// Where camel case next breaks, as in `parse|HTTP|Header|2`.
fn first_part_length(text: &str) -> usize {
    let neighbours = text.chars().zip(text.char_indices().skip(1));
    for (previous, (index, c)) in neighbours {
        let starts_word = || text[index + c.len_utf8()..].starts_with(char::is_lowercase);
        if c.is_uppercase() && (!previous.is_uppercase() || starts_word())
            || c.is_ascii_digit() != previous.is_ascii_digit()
        {
            return index;
        }
    }
    text.len()
}

/// Drops a plural's `s`. That also makes `clas` of `class`, but on both sides of a comparison.
fn singular(word: &str) -> &str {
    word.strip_suffix(['s', 'S']).filter(|stem| stem.len() > 2).unwrap_or(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(text: &str) -> String {
        let mut words = Vec::new();
        split(text, Characters::All, |word| words.push(word));
        words.join(" ")
    }

    #[test]
    fn an_identifier_gives_itself_and_its_parts() {
        assert_eq!(words("parseHTTPHeader2()"), "parseHTTPHeader2 parse HTTP Header 2");
        assert_eq!(words("__max_retry__ = x"), "max_retry max retry x");
    }

    #[test]
    fn a_plural_is_its_singular() {
        assert_eq!(words("Limits, as is"), "Limit as is");
    }

    #[test]
    fn unspaced_text_gives_characters_and_pairs() {
        assert_eq!(words("Rustで検索。東"), "Rust で で検 検 検索 索 東");
    }

    #[test]
    fn case_is_ignored_in_any_script() {
        assert!(same("Été", "éTÉ") && same("ΟΔΟΣ", "οδος") && !same("été", "ete"));
    }
}
