//! Choosing a model.

use serde_json::{Value, json};
use skillcell_agent::{ModelSettings, Profile, connect, embedder};
use skillcell_core::Tokens;

use crate::harness::assert_says;

/// These settings, with a server and a key, so that no variable of the test's process counts.
fn settings(fields: Value) -> ModelSettings {
    let own: ModelSettings = serde_json::from_value(fields).unwrap();
    ModelSettings {
        base_url: own.base_url.clone().or(Some("http://127.0.0.1:8080/v1".into())),
        key: own.key_env.is_none().then(|| "sk-secret".into()),
        ..own
    }
}

fn profile(model: &str, fields: Value) -> Profile {
    connect(Some(model), &settings(fields)).unwrap().profile().clone()
}

#[test]
fn a_models_name_may_hold_slashes() {
    let model = connect(Some("compatible/org/model:q8"), &settings(json!({}))).unwrap();
    assert_eq!(model.name(), "org/model:q8");
}

#[test]
fn a_missing_or_wrong_setting_says_what_to_set() {
    let price = |input| json!({ "input": input, "output": 1 });
    for (model, fields, advice) in [
        (None, json!({}), "`--model PROVIDER/NAME` or set SKILLCELL_MODEL"),
        (Some(""), json!({}), "SKILLCELL_MODEL"),
        (Some("granite"), json!({}), "PROVIDER/NAME"),
        (Some("compatible/"), json!({}), "PROVIDER/NAME"),
        (Some("acme/granite"), json!({}), "no provider `acme`, only `anthropic`, "),
        (
            Some("compatible/m"),
            json!({ "base_url": "" }),
            "`--base-url URL` or set SKILLCELL_BASE_URL",
        ),
        (Some("compatible/m"), json!({ "base_url": "localhost:8080" }), "not an HTTP or HTTPS URL"),
        (
            Some("compatible/m"),
            json!({ "key_env": "NO_SUCH_KEY" }),
            "needs an API key; set NO_SUCH_KEY",
        ),
        (Some("ollama/m"), json!({ "window": 0 }), "`window` and `max_output` must be above 0"),
        (Some("ollama/m"), json!({ "price": price(-1) }), "0 or more"),
        (
            Some("ollama/m"),
            json!({ "long_price": { "above": 9, "price": price(1) } }),
            "needs `price`",
        ),
    ] {
        assert_says(connect(model, &settings(fields)).err().unwrap(), advice);
    }
    assert_says(embedder("anthropic/m", &settings(json!({}))).err().unwrap(), "no embeddings");
}

#[test]
fn a_key_is_checked_and_is_neither_shown_nor_read_from_a_file() {
    let good = settings(json!({}));
    assert!(!format!("{good:?}").contains("sk-secret"));
    let bad = ModelSettings { key: Some("sk-\n".into()), ..good };
    assert_says(connect(Some("openai/m"), &bad).err().unwrap(), "characters that no key has");
    assert!(serde_json::from_value::<ModelSettings>(json!({ "key": "sk-secret" })).is_err());
}

#[test]
fn a_model_that_is_not_listed_has_no_price() {
    for model in
        ["anthropic/claude-sonnet-5-6-x", "openai/m", "gemini/m", "ollama/m", "compatible/gpt-5.6"]
    {
        assert!(profile(model, json!({})).cost(Tokens::default()).unpriced, "{model}");
    }
}

#[test]
fn a_long_request_has_its_own_price_unless_the_user_sets_one() {
    let cents = |fields, input| {
        let tokens = Tokens { input, cached: 50_000, written: 40_000, output: 10_000 };
        (profile("anthropic/claude-haiku-5-5", fields).cost(tokens).dollars * 1e4).round() / 100.0
    };
    assert_eq!((cents(json!({}), 100_000), cents(json!({}), 100_001)), (1.15, 5.75));
    assert_eq!(cents(json!({ "price": { "input": 1, "output": 0 } }), 200_000), 20.0);
}

#[test]
fn a_smaller_window_makes_replies_smaller_unless_the_user_sets_their_size() {
    let sizes = |fields| {
        let Profile { window, max_output, .. } = profile("anthropic/claude-sonnet-5-6", fields);
        (window, max_output)
    };
    assert_eq!(sizes(json!({})), (1_000_000, 32_000));
    assert_eq!(sizes(json!({ "window": 16_000 })), (16_000, 2000));
    assert_eq!(sizes(json!({ "window": 16_000, "max_output": 5000 })), (16_000, 5000));
}
