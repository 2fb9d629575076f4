//! Choosing a model.

use skillcell_agent::ModelSettings;

use crate::harness::assert_says;

const URL: Option<&str> = Some("http://127.0.0.1:8080/v1");

#[test]
fn a_models_name_may_hold_slashes() {
    assert_eq!(connect(Some("compatible/org/model:q8"), URL).unwrap().name(), "org/model:q8");
}

#[test]
fn a_missing_or_wrong_setting_says_what_to_set() {
    for (model, url, advice) in [
        (None, URL, "`--model PROVIDER/NAME` or set SKILLCELL_MODEL"),
        (Some(""), URL, "SKILLCELL_MODEL"),
        (Some("granite"), URL, "PROVIDER/NAME"),
        (Some("compatible/"), URL, "PROVIDER/NAME"),
        (Some("acme/granite"), URL, "no provider `acme`"),
        (Some("compatible/granite"), None, "`--base-url URL` or set SKILLCELL_BASE_URL"),
        (Some("compatible/granite"), Some("localhost:8080"), "not an HTTP or HTTPS URL"),
    ] {
        assert_says(connect(model, url).err().unwrap(), advice);
    }
}

fn connect(
    model: Option<&str>,
    url: Option<&str>,
) -> Result<std::sync::Arc<dyn skillcell_agent::Model>, skillcell_agent::SetupError> {
    skillcell_agent::connect(
        model,
        &ModelSettings { base_url: url.map(Into::into), ..ModelSettings::default() },
    )
}
