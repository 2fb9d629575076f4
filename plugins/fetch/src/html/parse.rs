//! Parsing as a browser does, in bounded memory and in time that does not grow with nesting.

use std::cell::Cell;

use encoding_rs::Encoding;
use html5ever::{
    TokenizerResult,
    buffer_queue::BufferQueue,
    tokenizer::{StartTag, Tag, Token, TokenSink, TokenSinkResult, Tokenizer},
    tree_builder::{Tracer, TreeBuilder, TreeSink},
};
use scraper::{Html, HtmlTreeSink};

/// The parser searches its open elements at most tags, which is quadratic if they pile up.
const MAX_OPEN_ELEMENTS: usize = 128;
/// About 90 MB of nodes, in a call's default 256 MiB.
const MAX_NODES: usize = 1_000_000;
/// The standard asks for 1024, but pages overstep it.
const CHARSET_WITHIN_BYTES: usize = 8 << 10;

type NodeId = <HtmlTreeSink as TreeSink>::Handle;

/// Gives the tree, and whether the end of the page was left out of it.
pub fn parse(source: &str) -> (Html, bool) {
    let (tokenizer, input) = start(source);
    while !matches!(tokenizer.feed(&input), TokenizerResult::Done) {}
    tokenizer.end();
    let is_cut = tokenizer.sink.is_full();
    (tokenizer.sink.builder.sink.finish(), is_cut)
}

/// The charset that a `<meta>` names.
pub fn declared_charset(bytes: &[u8]) -> Option<&'static Encoding> {
    let head = &bytes[..bytes.len().min(CHARSET_WITHIN_BYTES)];
    let (tokenizer, input) = start(&String::from_utf8_lossy(head));
    loop {
        match tokenizer.feed(&input) {
            TokenizerResult::Done => return None,
            TokenizerResult::Script(_) => {}
            TokenizerResult::EncodingIndicator(label) => {
                // A tag that could be read as ASCII is not in UTF-16, whatever it says.
                return Encoding::for_label(label.as_bytes()).map(Encoding::output_encoding);
            }
        }
    }
}

fn start(source: &str) -> (Tokenizer<Guard>, BufferQueue) {
    let builder = TreeBuilder::new(HtmlTreeSink::new(Html::new_document()), Default::default());
    let input = BufferQueue::default();
    input.push_back(source.into());
    (Tokenizer::new(Guard { builder, attributes: Cell::new(0) }, Default::default()), input)
}

/// Keeps from the tree builder whatever would take it past the limits.
struct Guard {
    builder: TreeBuilder<NodeId, HtmlTreeSink>,
    attributes: Cell<usize>,
}

impl Guard {
    fn is_full(&self) -> bool {
        self.builder.sink.0.borrow().tree.values().len() + self.attributes.get() >= MAX_NODES
    }

    fn has_room_for(&self, tag: &Tag) -> bool {
        let open = Counter::default();
        self.builder.trace_handles(&open);
        // Without its start tag, a script would show as text.
        let is_code = matches!(&*tag.name, "script" | "style");
        open.0.get() < if is_code { 2 * MAX_OPEN_ELEMENTS } else { MAX_OPEN_ELEMENTS }
    }

    fn drop_unused_attributes(&self, tag: &mut Tag) {
        tag.attrs.retain(|attribute| match &*attribute.name.local {
            "href" | "src" | "alt" | "start" | "colspan" | "rowspan" => true,
            "role" | "hidden" | "aria-hidden" | "aria-expanded" => true,
            "charset" | "http-equiv" | "content" => &*tag.name == "meta",
            "class" => matches!(&*tag.name, "pre" | "code"),
            _ => false,
        });
        tag.attrs.shrink_to_fit();
        self.attributes.update(|count| count + tag.attrs.len());
    }
}

impl TokenSink for Guard {
    type Handle = NodeId;

    fn process_token(&self, mut token: Token, line: u64) -> TokenSinkResult<NodeId> {
        match &mut token {
            _ if self.is_full() => return TokenSinkResult::Continue,
            Token::TagToken(tag) if tag.kind == StartTag => match self.has_room_for(tag) {
                true => self.drop_unused_attributes(tag),
                false => token = Token::CharacterTokens(" ".into()),
            },
            _ => {}
        }
        self.builder.process_token(token, line)
    }

    fn end(&self) {
        self.builder.end();
    }

    fn adjusted_current_node_present_but_not_in_html_namespace(&self) -> bool {
        self.builder.adjusted_current_node_present_but_not_in_html_namespace()
    }
}

/// The tree builder shows its open elements only to a tracer.
#[derive(Default)]
struct Counter(Cell<usize>);

impl Tracer for Counter {
    type Handle = NodeId;

    fn trace_handle(&self, _: &NodeId) {
        self.0.update(|count| count + 1);
    }
}
