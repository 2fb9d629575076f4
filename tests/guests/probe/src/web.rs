//! HTTP requests.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use skillcell_sdk::http::{self, Request};
use skillcell_sdk::{Result, tool};

/// Sends a request some `times`, and gives the last response. `$NAME` stands for that environment
/// variable. With `count`, it adds one to that file, around the requests.
#[tool]
pub(crate) fn request(
    url: &str,
    #[default("GET".into())] method: String,
    #[default] headers: BTreeMap<String, String>,
    #[default] body: String,
    #[default(1)] times: u32,
    #[default] ignore_errors: bool,
    count: Option<String>,
) -> Result<Value> {
    let expand = |text: &str| {
        std::env::vars()
            .fold(text.to_owned(), |text, (name, value)| text.replace(&format!("${name}"), &value))
    };
    if let Some(path) = count {
        crate::increment(&path)?;
    }
    let mut last = Value::Null;
    for _ in 0..times {
        let request = Request::builder().method(method.as_str()).uri(expand(url));
        let request = headers
            .iter()
            .fold(request, |request, (name, value)| request.header(name, expand(value)));
        let response = match http::send(request.body(expand(&body))?) {
            Err(_) if ignore_errors => continue,
            response => response?,
        };
        let headers = response
            .headers()
            .iter()
            .map(|(name, value)| (name.as_str(), String::from_utf8_lossy(value.as_bytes())));
        let body = String::from_utf8_lossy(&response.body()[..response.body().len().min(1000)]);
        last = json!({ "status": response.status().as_u16(), "headers": Value::from_iter(headers), "body": body });
    }
    Ok(last)
}
