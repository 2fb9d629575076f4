//! JSON values whose strings are templates.
//!
//! Only the flow's own text is ever compiled, so data that looks like a template stays data.

use std::sync::LazyLock;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::ValueKind;
use minijinja::{Environment, ErrorKind, Expression, UndefinedBehavior, Value};
use serde_json::Value as Json;
use skillcell_core::{Failure, did_you_mean};

use crate::place::{Mistake, Place};
use crate::syntax::Tokens;

/// Instructions for one string: enough for a table of 100,000 rows, and an end to runaway loops.
const FUEL: u64 = 10_000_000;

/// A string's name in its environment. Without a file extension, nothing is escaped.
const NAME: &str = "template";

static JINJA: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut syntax = SyntaxConfig::builder();
    // A line that holds only a `{% tag %}` leaves nothing behind in a report.
    syntax.trim_blocks(true).lstrip_blocks(true).keep_trailing_newline(true);
    let mut jinja = Environment::new();
    jinja.set_syntax(syntax.build().expect("the delimiters are the default ones"));
    jinja.set_undefined_behavior(UndefinedBehavior::Strict);
    jinja.set_fuel(Some(FUEL));
    // Errors name the undefined value only in this mode.
    jinja.set_debug(true);
    jinja
});

/// The variables that a template may use.
pub(crate) trait Variables {
    fn names(&self) -> &[&str];

    /// Notes a use of `variable.member`, or of `variable` alone, or says why it is wrong.
    fn mention(&mut self, variable: &str, member: Option<&str>) -> Result<(), String>;
}

pub(crate) enum Template {
    Literal(Json),
    /// A string that is one `{{ expression }}`, whose value keeps its type.
    Expression(Place, String, Box<Expression<'static, 'static>>),
    /// Any other string with tags. Only an environment can own a compiled template.
    Text(Place, Box<Environment<'static>>),
    List(Vec<Template>),
    Table(Vec<(String, Template)>),
}

impl Template {
    pub(crate) fn compile(
        value: Json,
        place: Place,
        variables: &mut impl Variables,
    ) -> Result<Self, Mistake> {
        match value {
            Json::String(text) if text.contains('{') => Self::compile_text(&text, place, variables),
            Json::Array(items) => (items.into_iter().enumerate())
                .map(|(index, item)| Self::compile(item, place.join(index), variables))
                .collect::<Result<_, _>>()
                .map(Self::List),
            Json::Object(fields) => (fields.into_iter())
                .map(|(key, field)| {
                    Self::compile(field, place.join(&key), variables).map(|field| (key, field))
                })
                .collect::<Result<_, _>>()
                .map(Self::Table),
            literal => Ok(Self::Literal(literal)),
        }
    }

    fn compile_text(
        text: &str,
        place: Place,
        variables: &mut impl Variables,
    ) -> Result<Self, Mistake> {
        let malformed = |error: minijinja::Error| {
            let line = error.line().and_then(|line| text.lines().nth(line - 1));
            place.mistake(explain(&error)).at(line.unwrap_or(text))
        };
        let mut jinja = JINJA.clone();
        jinja.add_template_owned(NAME, text.to_owned()).map_err(malformed)?;
        let free = jinja.get_template(NAME).map_err(malformed)?.undeclared_variables(false);

        let tokens = Tokens::of(text, &jinja);
        for mention in tokens.mentions() {
            let name = mention.variable;
            let verdict = if variables.names().contains(&name) {
                variables.mention(name, mention.member)
            } else if free.contains(name) && jinja.globals().all(|(global, _)| global != name) {
                let hint = did_you_mean(name, variables.names().iter().copied());
                Err(format!("there is no variable `{name}` here{hint}"))
            } else {
                Ok(())
            };
            verdict.map_err(|message| place.mistake(message).at(mention.line))?;
        }
        if let Some((name, line)) = tokens.filters().find(|(name, _)| !is_filter(name)) {
            return Err(place.mistake(format!("there is no filter `{name}`")).at(line));
        }

        Ok(match tokens.sole_expression() {
            Some(source) => {
                let compiled = JINJA.compile_expression_owned(source.to_owned());
                let compiled = compiled.map_err(malformed)?;
                Self::Expression(place, source.into(), Box::new(compiled))
            }
            None => Self::Text(place, Box::new(jinja)),
        })
    }

    /// Fills in the templates from the variables in `scope`.
    pub(crate) fn render(&self, scope: &Value) -> Result<Json, Failure> {
        let failed = |place, error| Failure::invalid_input(format!("{place}: {}", explain(&error)));
        match self {
            Self::Literal(value) => Ok(value.clone()),
            Self::Expression(place, source, expression) => (expression.eval(scope.clone()))
                .and_then(|value| to_json(&value, source))
                .map_err(|error| failed(place, error)),
            Self::Text(place, jinja) => (jinja.get_template(NAME))
                .and_then(|template| template.render(scope.clone()))
                .map(Json::String)
                .map_err(|error| failed(place, error)),
            Self::List(items) => items.iter().map(|item| item.render(scope)).collect(),
            Self::Table(fields) => {
                fields.iter().map(|(key, field)| Ok((key, field.render(scope)?))).collect()
            }
        }
    }
}

/// Left to itself, minijinja would look only once the steps before had run.
fn is_filter(name: &str) -> bool {
    minijinja::tests::is_filter(&JINJA.empty_state(), name)
}

/// Converts the value of the expression `source`. Serde would turn what is undefined into `null`.
fn to_json(value: &Value, source: &str) -> Result<Json, minijinja::Error> {
    let error = minijinja::Error::new::<String>;
    match value.kind() {
        ValueKind::Undefined => Err(error(
            ErrorKind::UndefinedError,
            format!("`{source}` uses a missing field or item"),
        )),
        ValueKind::Seq | ValueKind::Iterable => {
            value.try_iter()?.checked().map(|item| to_json(&item?, source)).collect()
        }
        ValueKind::Map => (value.try_iter()?)
            .map(|key| Ok((key.to_string(), to_json(&value.get_item(&key)?, source)?)))
            .collect(),
        _ => serde_json::to_value(value)
            .map_err(|cause| error(ErrorKind::BadSerialization, cause.to_string())),
    }
}

/// The error without its position, which counts from the string and not from the file.
fn explain(error: &minijinja::Error) -> String {
    match (error.kind(), error.detail()) {
        (ErrorKind::OutOfFuel, _) => "the template ran too long; move that work to a tool".into(),
        (kind, Some(detail)) => format!("{kind}: {detail}"),
        (kind, None) => kind.to_string(),
    }
}
