//! From HTML to Markdown.
//!
//! `htmd` converts whatever it is given, recursively and with no limits. So a page is first parsed
//! within bounds (`parse`), narrowed to what a reader came for (`content`) and written out again as
//! small, shallow HTML (`simplify`).

mod content;
mod grid;
mod parse;
mod simplify;
#[cfg(test)]
mod tests;

use htmd::{
    Element, HtmlToMarkdown,
    element_handler::{HandlerResult, Handlers},
    options::{BulletListMarker, HrStyle, Options},
};
pub use parse::declared_charset;
use skillcell_sdk::Result;
use url::Url;

use crate::body::Document;

pub fn convert(source: String, url: &Url) -> Result<Document> {
    // Each form of the page is freed once the next exists, to stay within a call's memory.
    let (tree, is_cut) = parse::parse(&source);
    drop(source);
    let root = tree.root_element();
    let title = content::title(root);
    let simple = simplify::simplify(content::main(root), content::base(root, url));
    drop(tree);

    let text = converter().convert(simple.html.as_str())?;
    Ok(Document { title, text, is_cut: is_cut || simple.is_full() })
}

fn converter() -> HtmlToMarkdown {
    let options = Options {
        hr_style: HrStyle::Dashes,
        bullet_list_marker: BulletListMarker::Dash,
        ul_bullet_spacing: 1,
        ol_number_spacing: 1,
        pad_table_cells: false,
        ..Options::default()
    };
    HtmlToMarkdown::builder().options(options).add_handler(vec!["a", "img"], plain_link).build()
}

/// `htmd` escapes each `&` in a URL, and a model would copy the backslash into its next request.
fn plain_link(handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    Some(handlers.fallback(element)?.content.replace("\\&", "&").into())
}
