//! A model's settings: the user's, over those known of the model, over those of its provider.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::LazyLock;

use reqwest::Url;
use reqwest::header::HeaderValue;
use serde::Deserialize;

use super::given;
use crate::{LongPrice, Price, Profile, SetupError};

static PROVIDERS: LazyLock<BTreeMap<String, Provider>> =
    LazyLock::new(|| toml::from_str(include_str!("models.toml")).expect("every test reads it"));

/// What a user can set for a model, as under `[models."PROVIDER/NAME"]`. It overrides what is known.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelSettings {
    /// As in the provider's own SDK.
    pub base_url: Option<String>,
    /// The environment variable with its key, in place of the provider's usual one.
    pub key_env: Option<String>,
    /// The key itself, for a program that holds it. No file can set this.
    #[serde(skip)]
    pub key: Option<Key>,
    /// See [`Profile`].
    pub window: Option<u64>,
    /// See [`Profile`].
    pub max_output: Option<u64>,
    /// See [`Profile`]. It replaces a known `long_price` too.
    pub price: Option<Price>,
    /// See [`Profile`].
    pub long_price: Option<LongPrice>,
    /// See [`Profile`].
    pub images: Option<bool>,
    /// Whether requests mark where to cache. Chat Completions has no such marks.
    pub cache_points: Option<bool>,
    /// How hard it should reason, in the provider's word, such as `low`.
    pub effort: Option<String>,
    /// Whether its chat template refuses two user messages in a row, which are then joined.
    pub alternate: Option<bool>,
    /// How often a request that failed for a passing reason is sent again.
    pub retries: Option<u32>,
}

/// An API key, which `Debug` does not show.
#[derive(Clone)]
pub struct Key(String);

impl From<&str> for Key {
    fn from(key: &str) -> Self {
        Self(key.into())
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[key]")
    }
}

impl ModelSettings {
    fn or(self, known: &Self) -> Self {
        Self {
            window: self.window.or(known.window),
            max_output: self.max_output.or(known.max_output),
            price: self.price.or(known.price),
            long_price: self.long_price.or(known.long_price.filter(|_| self.price.is_none())),
            images: self.images.or(known.images),
            cache_points: self.cache_points.or(known.cache_points),
            effort: self.effort.or_else(|| known.effort.clone()),
            alternate: self.alternate.or(known.alternate),
            retries: self.retries.or(known.retries),
            // These are the provider's, whatever the model.
            base_url: self.base_url,
            key_env: self.key_env,
            key: self.key,
        }
    }

    fn broken_rule(&self) -> Option<&'static str> {
        let mut prices = self.price.into_iter().chain(self.long_price.map(|long| long.price));
        if self.window == Some(0) || self.max_output == Some(0) {
            Some("`window` and `max_output` must be above 0")
        } else if !prices.all(Price::is_valid) {
            Some("each part of a price must be a number, 0 or more")
        } else if self.long_price.is_some() && self.price.is_none() {
            Some("`long_price` needs `price` too")
        } else {
            None
        }
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Api {
    Messages,
    Responses,
    Chat,
}

/// A table of `models.toml`, which says what the fields mean.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Provider {
    api: Api,
    base_url: Option<String>,
    base_url_env: Option<String>,
    root: Option<String>,
    key_env: Vec<String>,
    needs_key: bool,
    defaults: ModelSettings,
    #[serde(default)]
    models: BTreeMap<String, ModelSettings>,
}

pub(super) fn providers() -> String {
    PROVIDERS.keys().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}

/// The model that a name stands for.
pub(super) struct Choice<'a> {
    pub(super) api: Api,
    pub(super) name: &'a str,
    pub(super) settings: ModelSettings,
    pub(super) profile: Profile,
    whole_name: &'a str,
    provider: &'static Provider,
}

impl<'a> Choice<'a> {
    pub(super) fn new(whole_name: &'a str, own: &ModelSettings) -> Result<Self, SetupError> {
        let parts = whole_name.split_once('/').filter(|(a, b)| !a.is_empty() && !b.is_empty());
        let (provider, name) = parts.ok_or_else(|| SetupError::BadModel(whole_name.into()))?;
        let provider =
            PROVIDERS.get(provider).ok_or_else(|| SetupError::UnknownProvider(provider.into()))?;
        let known = provider.models.get(name).into_iter().chain([&provider.defaults]);
        let settings = known.fold(own.clone(), ModelSettings::or);
        if let Some(rule) = settings.broken_rule() {
            return Err(SetupError::BadSetting { model: whole_name.into(), rule });
        }

        let plain = Profile::default();
        let window = settings.window.unwrap_or(plain.window);
        // The loop keeps no more of the window free than this.
        let fitting = settings.max_output.unwrap_or(plain.max_output).min(window.div_ceil(8));
        let profile = Profile {
            window,
            max_output: own.max_output.unwrap_or(fitting),
            price: settings.price,
            long_price: settings.long_price,
            images: settings.images.unwrap_or(plain.images),
        };
        Ok(Self { api: provider.api, name, settings, profile, whole_name, provider })
    }

    pub(super) fn url(&self, path: &str) -> Result<Url, SetupError> {
        let Provider { base_url, base_url_env, root, .. } = self.provider;
        let from_env = base_url_env.as_deref().and_then(variable);
        let places = [&self.settings.base_url, &from_env, base_url];
        let base = places.into_iter().find_map(|place| given(place.as_deref()));
        let base = base.ok_or(SetupError::NoBaseUrl)?;
        let url = Url::parse(base).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let mut url = url.ok_or_else(|| SetupError::BadBaseUrl(base.into()))?;
        let start = given(Some(url.path().trim_end_matches('/'))).or(root.as_deref());
        url.set_path(&format!("{}/{path}", start.unwrap_or_default()));
        Ok(url)
    }

    pub(super) fn key(&self) -> Result<Option<String>, SetupError> {
        let own = self.settings.key_env.as_ref().map(std::slice::from_ref);
        let variables = own.unwrap_or(&self.provider.key_env);
        let found = match &self.settings.key {
            Some(Key(key)) => Some((key.clone(), "the key that was passed")),
            None => variables.iter().find_map(|name| Some((variable(name)?, name.as_str()))),
        };
        match found {
            Some((key, source)) if HeaderValue::from_str(&key).is_err() => {
                Err(SetupError::BadKey(source.into()))
            }
            None if own.is_some() || self.provider.needs_key => Err(SetupError::NoKey {
                model: self.whole_name.into(),
                variable: variables.join(" or "),
            }),
            found => Ok(found.map(|(key, _)| key).filter(|key| !key.is_empty())),
        }
    }
}

fn variable(name: &str) -> Option<String> {
    given(std::env::var_os(name).map(|value| value.to_string_lossy().into_owned()).as_deref())
        .map(Into::into)
}
