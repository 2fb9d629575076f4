//! Which parts of a page a reader came for.

use html5ever::ns;
use scraper::ElementRef;
use url::Url;

/// The title is returned whatever `max_chars` is.
const MAX_TITLE_CHARS: usize = 300;

pub fn title(root: ElementRef) -> Option<String> {
    // A drawing has titles too.
    let element = named(root, "title").find(|title| title.value().name.ns == ns!(html))?;
    let words = element.text().flat_map(str::split_whitespace).take(MAX_TITLE_CHARS);
    let title = String::from_iter(Vec::from_iter(words).join(" ").chars().take(MAX_TITLE_CHARS));
    (!title.is_empty()).then_some(title)
}

/// What the page's links are relative to.
pub fn base(root: ElementRef, url: &Url) -> Url {
    let href = named(root, "base").find_map(|base| base.attr("href"));
    href.and_then(|href| url.join(href).ok()).unwrap_or_else(|| url.clone())
}

/// The page's `main`, or else its only `article`, or else all of it.
pub fn main(root: ElementRef<'_>) -> ElementRef<'_> {
    let mut mains = root.descendent_elements().filter(is_main).filter(stands_alone);
    let mut articles = named(root, "article").filter(stands_alone);
    mains.next().or_else(|| articles.next().filter(|_| articles.next().is_none())).unwrap_or(root)
}

/// Whether an element has text to show, and is not within an article or beside the content.
fn stands_alone(element: &ElementRef) -> bool {
    let mut ancestors = element.ancestors().filter_map(ElementRef::wrap);
    !is_chrome(element, false)
        && !ancestors.any(|outer| is_chrome(&outer, false) || outer.value().name() == "article")
        && element.text().any(|text| !text.trim().is_empty())
}

fn is_main(element: &ElementRef) -> bool {
    element.value().name() == "main" || element.attr("role") == Some("main")
}

/// Whether a header, footer or aside within this element is about it, and not about the site.
pub fn is_section(element: &ElementRef) -> bool {
    is_main(element) || matches!(element.value().name(), "article" | "section")
}

/// Whether an element is unseen, a control, or a way around the site.
pub fn is_chrome(element: &ElementRef, in_section: bool) -> bool {
    let by_name = match element.value().name() {
        "head" | "title" | "script" | "style" | "noscript" | "template" => true,
        "svg" | "canvas" | "iframe" | "audio" | "video" | "noembed" | "noframes" => true,
        "nav" | "search" | "dialog" | "select" | "textarea" => true,
        // The question in a list of answers that fold away is often a button in a heading.
        "button" => !(is_in_heading(element) && element.attr("aria-expanded").is_some()),
        "header" | "footer" | "aside" => !in_section,
        _ => false,
    };
    let by_role = matches!(
        element.attr("role"),
        Some("navigation" | "banner" | "contentinfo" | "complementary" | "search" | "dialog")
    );
    let is_hidden = element.attr("hidden").is_some_and(|value| value != "until-found")
        || element.attr("aria-hidden") == Some("true");
    by_name || by_role || is_hidden
}

pub fn is_in_heading(element: &ElementRef) -> bool {
    let parent = element.parent().and_then(ElementRef::wrap);
    parent.is_some_and(|parent| matches!(parent.value().name().as_bytes(), [b'h', b'1'..=b'6']))
}

/// The elements of one name, from `root` down.
pub fn named<'a>(root: ElementRef<'a>, name: &str) -> impl Iterator<Item = ElementRef<'a>> {
    root.descendent_elements().filter(move |element| element.value().name() == name)
}
