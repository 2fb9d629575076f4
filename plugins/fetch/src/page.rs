//! `page`: part of a page's text, or an image.

use std::{fs, io};

use skillcell_sdk::{Context, Failure, Outcome, Result, data, http, tool};
use tree::WorkspacePath;

use crate::{
    body::{self, Body, Document},
    download::{Transport, download},
};

#[data]
#[derive(Default)]
pub struct Page {
    /// Where the page is, after any redirects.
    url: String,
    /// The HTTP status.
    status: u16,
    /// What the server sent, such as `text/html`.
    media_type: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<String>,
    /// The text from `start` on. Empty for an image.
    content: String,
    /// The length of the whole text.
    total_chars: usize,
    /// Whether the page goes on after `content`.
    truncated: bool,
    /// The `start` that reads on from the cut.
    #[serde(skip_serializing_if = "Option::is_none")]
    next_start: Option<usize>,
    /// The file that was written.
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<String>,
}

/// Gets a web page and gives its main content as Markdown. Plain text and JSON come as they are,
/// and an image as an attachment.
#[tool(idempotent)]
pub fn page(
    /// The whole URL, starting with http:// or https://.
    url: &str,
    /// The most characters to return. The result says how to get the rest.
    #[default(20_000)]
    #[schemars(range(min = 1))]
    max_chars: usize,
    /// Characters to leave out from the top, to read on.
    #[default]
    start: usize,
    /// A workspace file to write the whole text or the image to, replacing what it held.
    output: Option<String>,
) -> Result<Outcome<Page>> {
    fetch(url, start, max_chars, output.as_deref(), &http::send)
}

fn fetch(
    url: &str,
    start: usize,
    max_chars: usize,
    output: Option<&str>,
    send: Transport,
) -> Result<Outcome<Page>> {
    let output = output.map(WorkspacePath::new).transpose()?;
    let (url, response) = download(url, send)?;
    let status = response.status().as_u16();
    let (media_type, body) = body::read(&url, response).context(url.as_str())?;
    if let Some(path) = &output {
        save(path, &body).context(path)?;
    }
    let media_type = media_type.essence_str();
    let page = Page {
        url: url.into(),
        status,
        media_type: media_type.into(),
        output: output.map(|path| path.to_string()),
        ..Page::default()
    };
    match body {
        Body::Text(document) => excerpt(document, start, max_chars, page),
        Body::Image(bytes) => Ok(Outcome::success(page)
            .message(format!("The image is attached as {media_type}."))
            .attach_bytes(media_type, bytes)),
    }
}

fn save(path: &WorkspacePath, body: &Body) -> io::Result<()> {
    let bytes = match body {
        Body::Text(document) => document.text.as_bytes(),
        Body::Image(bytes) => bytes,
    };
    if let Some(folder) = path.parent().filter(|folder| !folder.is_root()) {
        fs::create_dir_all(folder)?;
    }
    fs::write(path, bytes)
}

fn excerpt(
    document: Document,
    start: usize,
    max_chars: usize,
    page: Page,
) -> Result<Outcome<Page>> {
    let Document { title, text, is_cut } = document;
    let total_chars = text.chars().count();
    if start > 0 && start >= total_chars {
        return Err(Failure::invalid_input(format!(
            "`start` {start} is past the end; the text has {total_chars} characters"
        )));
    }
    let content = text.chars().skip(start).take(max_chars).collect();
    let next_start = start.checked_add(max_chars).filter(|&end| end < total_chars);
    let truncated = is_cut || next_start.is_some();
    let page = Page { title, content, total_chars, truncated, next_start, ..page };

    Ok(match (next_start, page.output.clone()) {
        (Some(next), None) => {
            let message = format!("The text stops at `max_chars`. Read on with `start` {next}.");
            Outcome::partial(page, message).next("page")
        }
        _ if is_cut => Outcome::partial(page, "The page is too large, so its end is missing."),
        (_, Some(path)) => Outcome::success(page).message(format!("The whole text is in {path}.")),
        (None, None) => Outcome::success(page),
    })
}

#[cfg(test)]
mod tests {
    use skillcell_sdk::{Content, FailureKind, Status, http::header, serde_json::json};
    use tree::testing::workspace;

    use super::*;
    use crate::testing::response;

    fn read(start: usize, max_chars: usize, output: Option<&str>) -> Result<Outcome<Page>> {
        let html = "<title>Greek</title><p>αβγδε".as_bytes();
        let send: Transport = &|_| Ok(response(200, (header::CONTENT_TYPE, "text/html"), html));
        fetch("http://a.test", start, max_chars, output, send)
    }

    #[test]
    fn a_long_text_is_read_in_parts() {
        let first = read(0, 3, None).unwrap();
        assert_eq!(first.status, Status::Partial);
        assert_eq!(
            json!(first.data),
            json!({
                "url": "http://a.test/", "status": 200, "media_type": "text/html", "title": "Greek",
                "content": "αβγ", "total_chars": 5, "truncated": true, "next_start": 3,
            })
        );
        for max_chars in [2, usize::MAX] {
            let Outcome { status, data, .. } = read(3, max_chars, None).unwrap();
            assert_eq!((status, &*data.content, data.truncated), (Status::Success, "δε", false));
        }
        assert_eq!(read(5, 3, None).err().unwrap().kind, FailureKind::InvalidInput);
    }

    #[test]
    fn the_output_file_gets_the_whole_text() {
        let _workspace = workspace(&[]);
        let outcome = read(0, 2, Some("pages/greek.md")).unwrap();
        assert_eq!((outcome.status, &*outcome.data.content), (Status::Success, "αβ"));
        assert_eq!(fs::read_to_string("pages/greek.md").unwrap(), "αβγδε");
        assert_eq!(read(0, 2, Some("../greek.md")).err().unwrap().kind, FailureKind::Denied);
    }

    #[test]
    fn an_image_is_attached() {
        let send: Transport =
            &|_| Ok(response(200, (header::CONTENT_TYPE, "image/png"), b"\x89PNG"));
        let image = &fetch("http://a.test", 0, 1, None, send).unwrap().attachments[0];
        assert_eq!(image.media_type, "image/png");
        assert_eq!(image.content, Content::Bytes(b"\x89PNG".into()));
    }
}
