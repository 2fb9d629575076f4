//! What a template's text shows without running it. All use of minijinja's lexer is here.

use minijinja::Environment;
use minijinja::machinery::{Token, tokenize};

/// The tokens of a template, each with its offset in the text.
pub(crate) struct Tokens<'a> {
    text: &'a str,
    tokens: Vec<Token<'a>>,
    offsets: Vec<usize>,
}

/// One use of a variable.
pub(crate) struct Mention<'a> {
    pub(crate) variable: &'a str,
    /// The `x` of `variable.x` or `variable["x"]`.
    pub(crate) member: Option<&'a str>,
    /// The line of the template that holds it.
    pub(crate) line: &'a str,
}

impl<'a> Tokens<'a> {
    /// Splits a template that has compiled, and so has no bad token.
    pub(crate) fn of(text: &'a str, jinja: &Environment<'_>) -> Self {
        let all = tokenize(text, false, jinja.syntax().clone()).map_while(Result::ok);
        let (tokens, offsets) =
            all.map(|(token, span)| (token, span.start_offset as usize)).unzip();
        Self { text, tokens, offsets }
    }

    /// The expression, if the template is one `{{ expression }}` and nothing else.
    pub(crate) fn sole_expression(&self) -> Option<&'a str> {
        let [Token::VariableStart, inner @ .., Token::VariableEnd] = &self.tokens[..] else {
            return None;
        };
        let sole = !inner.iter().any(|token| matches!(token, Token::VariableEnd));
        sole.then(|| self.text[self.offsets[1]..self.offsets[inner.len() + 1]].trim())
    }

    /// Every name that is not itself a member of something or a keyword argument.
    pub(crate) fn mentions(&self) -> impl Iterator<Item = Mention<'a>> {
        (1..self.tokens.len()).filter_map(|at| {
            let (variable, after) = match &self.tokens[at - 1..] {
                [Token::Dot, ..] | [Token::ParenOpen | Token::Comma, _, Token::Assign, ..] => None,
                [_, Token::Ident(variable), after @ ..] => Some((*variable, after)),
                _ => None,
            }?;
            let member = match after {
                [Token::Dot, Token::Ident(member), ..]
                | [Token::BracketOpen, Token::Str(member), Token::BracketClose, ..] => {
                    Some(*member)
                }
                _ => None,
            };
            Some(Mention { variable, member, line: self.line_at(self.offsets[at]) })
        })
    }

    /// The name of each filter that follows a `|`, with its line.
    pub(crate) fn filters(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.tokens.windows(2).zip(&self.offsets).filter_map(|(pair, &offset)| match pair {
            [Token::Pipe, Token::Ident(name)] => Some((*name, self.line_at(offset))),
            _ => None,
        })
    }

    fn line_at(&self, offset: usize) -> &'a str {
        let start = self.text[..offset].rfind('\n').map_or(0, |newline| newline + 1);
        self.text[start..].lines().next().unwrap_or_default()
    }
}
