//! PEP 508's markers, judged for the sandbox's Python. Pip would judge them for its own.

use std::iter::Peekable;
use std::sync::LazyLock;

use regex::Regex;

use super::PYTHON_VERSION;
use super::requirement::normal;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"'[^']*'|"[^"]*"|[()]|[<>=!~]+|not in\b|[a-z_.]+"#).expect("it is a valid pattern")
});

/// Whether `marker` holds for a package that was asked for with `extra`. A malformed one does not.
pub(super) fn holds(marker: &str, extra: &str) -> bool {
    let tokens = TOKEN.find_iter(marker).map(|token| token.as_str()).peekable();
    Parser { tokens, extra }.any().unwrap_or(false)
}

struct Parser<'a, I: Iterator> {
    tokens: Peekable<I>,
    extra: &'a str,
}

impl<'a, I: Iterator<Item = &'a str>> Parser<'a, I> {
    fn any(&mut self) -> Option<bool> {
        let first = self.all()?;
        Some(if self.takes("or") { self.any()? || first } else { first })
    }

    fn all(&mut self) -> Option<bool> {
        let first = self.one()?;
        Some(if self.takes("and") { self.all()? && first } else { first })
    }

    fn one(&mut self) -> Option<bool> {
        if self.takes("(") {
            return self.any().filter(|_| self.takes(")"));
        }
        let (left, operator, right) = (self.value()?, self.tokens.next()?, self.value()?);
        let order = match (numbers(left), numbers(right)) {
            // `3.14` stands for every `3.14.x`.
            (Some(left), Some(right)) => left.iter().take(2).cmp(right.iter().take(2)),
            _ => normal(left).cmp(&normal(right)),
        };
        Some(match operator {
            "==" | "===" => order.is_eq(),
            "!=" => order.is_ne(),
            "<" => order.is_lt(),
            "<=" => order.is_le(),
            ">" => order.is_gt(),
            ">=" | "~=" => order.is_ge(),
            "in" => right.contains(left),
            "not in" => !right.contains(left),
            _ => return None,
        })
    }

    fn value(&mut self) -> Option<&'a str> {
        Some(match self.tokens.next()? {
            "extra" => self.extra,
            "python_version" | "python_full_version" | "implementation_version" => PYTHON_VERSION,
            "implementation_name" | "platform_python_implementation" => "CPython",
            "sys_platform" | "platform_system" => "wasi",
            "platform_machine" => "wasm32",
            "os_name" => "posix",
            quoted => quoted.strip_prefix(['\'', '"']).map_or("", |rest| &rest[..rest.len() - 1]),
        })
    }

    fn takes(&mut self, token: &str) -> bool {
        self.tokens.next_if(|next| *next == token).is_some()
    }
}

fn numbers(version: &str) -> Option<Vec<u32>> {
    version.trim_end_matches(".*").split('.').map(|number| number.parse().ok()).collect()
}
