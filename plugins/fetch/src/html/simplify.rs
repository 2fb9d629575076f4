//! Writing content out as HTML that holds only what Markdown can say.

use html_escape::{encode_double_quoted_attribute_to_string, encode_text_to_string};
use scraper::{ElementRef, Node};
use url::Url;

use super::{
    content::{is_chrome, is_in_heading, is_section, named},
    grid,
};

/// Below this, only text is kept. The converter recurses, and copies the text at each level.
const MAX_DEPTH: usize = 64;
/// With [`MAX_TAGS`], this bounds a page that absolute links or padded rows have made larger.
const MAX_BYTES: usize = 24 << 20;
const MAX_TAGS: usize = 250_000;

pub struct Simple {
    pub html: String,
    tags: usize,
    base: Url,
}

/// Where an element lies.
#[derive(Clone, Copy, Default)]
struct Place {
    depth: usize,
    in_section: bool,
}

pub fn simplify(root: ElementRef, base: Url) -> Simple {
    let mut simple = Simple { html: String::new(), tags: 0, base };
    simple.element(root, Place::default());
    simple
}

impl Simple {
    pub fn is_full(&self) -> bool {
        self.html.len() >= MAX_BYTES || self.tags >= MAX_TAGS
    }

    fn element(&mut self, element: ElementRef, place: Place) {
        if is_chrome(&element, place.in_section) {
            return;
        }
        let place =
            Place { depth: place.depth + 1, in_section: place.in_section || is_section(&element) };
        let name = match element.value().name() {
            _ if place.depth > MAX_DEPTH => return self.flatten(element),
            "a" => return self.link(element, place),
            "img" => return self.image(element),
            "pre" => return self.code_block(element),
            "table" if grid::is_grid(element) => return self.table(element, place),
            name @ ("br" | "hr") => return self.open(name, &[]),
            name @ ("h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "p" | "blockquote") => name,
            name @ ("ul" | "ol" | "li" | "b" | "strong" | "i" | "em") => name,
            "code" | "kbd" | "samp" | "tt" => "code",
            "div" | "main" | "article" | "section" | "header" | "footer" | "aside" | "address"
            | "center" | "figure" | "figcaption" | "details" | "summary" | "form" | "fieldset"
            | "dl" | "dt" | "dd" | "table" | "caption" | "tr" | "th" | "td" => "div",
            _ => return self.children(element, place),
        };
        let start = element.attr("start").map(|number| ("start", number));
        self.wrap(name, start.as_slice(), |simple| simple.children(element, place));
    }

    fn children(&mut self, parent: ElementRef, place: Place) {
        for child in parent.children() {
            match (child.value(), ElementRef::wrap(child)) {
                _ if self.is_full() => break,
                (Node::Text(text), _) => self.text(text),
                (_, Some(element)) => self.element(element, place),
                _ => {}
            }
        }
    }

    fn flatten(&mut self, element: ElementRef) {
        for node in element.descendants() {
            let parent = node.parent().and_then(ElementRef::wrap);
            match node.value() {
                Node::Text(text) if !parent.is_some_and(|it| is_chrome(&it, true)) => {
                    self.text(text)
                }
                _ => self.text(" "),
            }
        }
    }

    fn link(&mut self, link: ElementRef, place: Place) {
        let label = String::from_iter(link.text().map(str::trim));
        let is_wordless = matches!(&*label, "" | "#" | "¶" | "§" | "\u{200b}");
        if is_wordless && link.attr("href").is_some() && named(link, "img").next().is_none() {
            return;
        }
        // Many headings link to themselves.
        let href =
            link.attr("href").filter(|href| !(href.starts_with('#') && is_in_heading(&link)));
        match self.absolute(href) {
            Some(url) => {
                self.wrap("a", &[("href", url.as_str())], |simple| simple.children(link, place));
            }
            None => self.children(link, place),
        }
    }

    fn image(&mut self, image: ElementRef) {
        let alt = image.attr("alt").unwrap_or_default();
        match self.absolute(image.attr("src")) {
            Some(url) => self.open("img", &[("src", url.as_str()), ("alt", alt)]),
            None => self.text(alt),
        }
    }

    /// Scripts and inline data lead nowhere, and may be very long.
    fn absolute(&self, reference: Option<&str>) -> Option<Url> {
        let url = self.base.join(reference?).ok()?;
        (!matches!(url.scheme(), "javascript" | "data" | "blob")).then_some(url)
    }

    fn code_block(&mut self, pre: ElementRef) {
        let mut classes = pre.descendent_elements().filter_map(|element| element.attr("class"));
        let language = classes.find(|class| class.contains("language-")).map(|it| ("class", it));
        self.open("pre", &[]);
        self.wrap("code", language.as_slice(), |simple| {
            for node in pre.descendants() {
                match node.value() {
                    Node::Text(text) => simple.text(text),
                    Node::Element(element) if element.name() == "br" => simple.text("\n"),
                    _ => {}
                }
            }
        });
        self.close("pre");
    }

    /// The first row becomes the header, since a Markdown table has exactly one.
    fn table(&mut self, table: ElementRef, place: Place) {
        for caption in table.child_elements().filter(|child| child.value().name() == "caption") {
            self.element(caption, place);
        }
        self.open("table", &[]);
        for (index, row) in grid::rows(table).enumerate() {
            if self.is_full() {
                break;
            }
            self.wrap("tr", &[], |simple| {
                for cell in row {
                    simple.wrap(if index == 0 { "th" } else { "td" }, &[], |simple| {
                        cell.into_iter().for_each(|cell| simple.children(cell, place));
                    });
                }
            });
        }
        self.close("table");
    }

    fn wrap(&mut self, name: &str, attributes: &[(&str, &str)], inside: impl FnOnce(&mut Self)) {
        self.open(name, attributes);
        inside(self);
        self.close(name);
    }

    fn open(&mut self, name: &str, attributes: &[(&str, &str)]) {
        self.tags += 1;
        self.html.extend(["<", name]);
        for (key, value) in attributes {
            self.html.extend([" ", key, "=\""]);
            encode_double_quoted_attribute_to_string(value, &mut self.html);
            self.html.push('"');
        }
        self.html.push('>');
    }

    fn close(&mut self, name: &str) {
        // The converter would leave it at the end of a line.
        if matches!(name, "p" | "div") {
            self.html.truncate(self.html.trim_ascii_end().len());
        }
        self.html.extend(["</", name, ">"]);
    }

    fn text(&mut self, text: &str) {
        encode_text_to_string(text, &mut self.html);
    }
}
