//! What a response holds, going by its `Content-Type`.

use encoding_rs::{Encoding, UTF_8};
use mime::Mime;
use skillcell_sdk::{
    Failure, Result,
    http::{Response, header},
};
use url::Url;

use crate::html;

/// Leaves room for the image to grow by a third as base64, within the default limit on a result.
const MAX_IMAGE_BYTES: usize = 10 << 20;
/// Subtypes and suffixes that are text, although their type is not `text`.
const TEXT_FORMATS: [&str; 7] = ["json", "x-ndjson", "xml", "yaml", "x-yaml", "toml", "javascript"];

pub enum Body {
    Text(Document),
    Image(Vec<u8>),
}

#[derive(Default)]
pub struct Document {
    pub title: Option<String>,
    pub text: String,
    /// Whether the end is missing, because the page was too large to convert.
    pub is_cut: bool,
}

pub fn read(url: &Url, response: Response<Vec<u8>>) -> Result<(Mime, Body)> {
    let media_type = match response.headers().get(header::CONTENT_TYPE) {
        None => mime::TEXT_PLAIN,
        Some(value) => String::from_utf8_lossy(value.as_bytes())
            .parse()
            .map_err(|_| Failure::failed(format!("its Content-Type {value:?} is not valid")))?,
    };
    let charset = media_type
        .get_param(mime::CHARSET)
        .and_then(|label| Encoding::for_label(label.as_str().as_bytes()));
    let bytes = response.into_body();
    let size = bytes.len();

    let body = match media_type.essence_str() {
        "text/html" | "application/xhtml+xml" => {
            let charset = charset.or_else(|| html::declared_charset(&bytes));
            Body::Text(html::convert(decode(bytes, charset), url)?)
        }
        _ if is_text(&media_type) => {
            Body::Text(Document { text: decode(bytes, charset), ..Document::default() })
        }
        other if media_type.type_() != mime::IMAGE => {
            return Err(Failure::invalid_input(format!(
                "this is {size} bytes of {other}; `page` reads HTML, text and images"
            )));
        }
        _ if size > MAX_IMAGE_BYTES => {
            return Err(Failure::too_large(format!(
                "this image has {size} bytes, and the most is {MAX_IMAGE_BYTES}"
            )));
        }
        _ => Body::Image(bytes),
    };
    Ok((media_type, body))
}

fn is_text(media_type: &Mime) -> bool {
    let format = media_type.suffix().unwrap_or(media_type.subtype());
    media_type.type_() == mime::TEXT || TEXT_FORMATS.contains(&format.as_str())
}

fn decode(bytes: Vec<u8>, charset: Option<&'static Encoding>) -> String {
    charset.unwrap_or(UTF_8).decode(&bytes).0.into()
}

#[cfg(test)]
mod tests {
    use skillcell_sdk::FailureKind;

    use super::*;
    use crate::testing::response;

    fn text(content_type: &str, bytes: &[u8]) -> Result<String> {
        let response = response(200, (header::CONTENT_TYPE, content_type), bytes);
        match read(&"http://a.test".parse()?, response)? {
            (_, Body::Text(document)) => Ok(document.text),
            (media_type, Body::Image(_)) => panic!("{media_type} was taken for an image"),
        }
    }

    #[test]
    fn text_that_is_not_html_is_unchanged() {
        for content_type in ["text/markdown", "application/json", "application/ld+json"] {
            assert_eq!(text(content_type, b"<b>*a*</b>\r\n").unwrap(), "<b>*a*</b>\r\n");
        }
    }

    #[test]
    fn the_charset_is_the_headers_or_else_the_pages() {
        let equivalent =
            b"<meta http-equiv=Content-Type content='text/html; charset=sjis'>\x93\xfa";
        assert_eq!(text("text/html", equivalent).unwrap(), "日");
        assert_eq!(text("text/html", b"<meta charset=latin1>caf\xe9").unwrap(), "café");
        assert_eq!(
            text("Text/HTML; Charset=\"latin1\"", b"<meta charset=utf-8>\xe9").unwrap(),
            "é"
        );
        assert_eq!(text("text/html", "<meta charset=utf-16>é".as_bytes()).unwrap(), "é");
        assert_eq!(text("text/plain", "é".as_bytes()).unwrap(), "é");
    }

    #[test]
    fn other_types_and_huge_images_are_refused() {
        let message = "this is 4 bytes of application/pdf; `page` reads HTML, text and images";
        assert_eq!(text("application/pdf", b"%PDF"), Err(Failure::invalid_input(message)));
        let huge = vec![0; MAX_IMAGE_BYTES + 1];
        assert_eq!(text("image/png", &huge).unwrap_err().kind, FailureKind::TooLarge);
    }
}
