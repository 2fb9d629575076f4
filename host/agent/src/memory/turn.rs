//! The pieces in which a history is kept or dropped. No cut can fall between a call and its result.

use crate::history::{Block, Message, Said, ToolCall, ToolResult, calls_of};
use crate::weight;

pub(super) enum Turn {
    /// With the notice that came just before, which tells the time.
    User(Option<String>, Said),
    Step(Step),
}

/// A reply, the results of its calls, and what the loop had to add.
pub(super) struct Step {
    pub blocks: Vec<Block>,
    pub results: Vec<ToolResult>,
    pub notices: Vec<String>,
}

impl Turn {
    /// Leaves out an earlier recap, and reasoning, which is void once what came before it changes.
    pub(super) fn all_of(history: &[Message]) -> Vec<Self> {
        let is_recap = |message: &&Message| matches!(message, Message::Notice(text) if super::recap::is_one(text));
        let mut messages = history.iter().skip_while(is_recap).cloned().peekable();
        let (mut turns, mut preface) = (Vec::new(), None);
        while let Some(message) = messages.next() {
            match (message, turns.last_mut()) {
                (Message::User(said), _) => turns.push(Self::User(preface.take(), said)),
                (Message::Assistant(mut blocks), _) => {
                    blocks.retain(|block| !matches!(block, Block::Opaque(_)));
                    turns.push(Self::Step(Step { blocks, results: vec![], notices: vec![] }));
                }
                (Message::Notice(text), _) if matches!(messages.peek(), Some(Message::User(_))) => {
                    preface = Some(text);
                }
                (Message::Notice(text), Some(Self::Step(step))) => step.notices.push(text),
                (Message::Results(results), Some(Self::Step(step))) => step.results = results,
                (Message::Notice(_) | Message::Results(_), _) => {}
            }
        }
        turns
    }

    pub(super) fn messages(&self) -> Vec<Message> {
        let notice = |text: &String| Message::Notice(text.clone());
        match self {
            Self::User(preface, said) => {
                preface.iter().map(notice).chain([Message::User(said.clone())]).collect()
            }
            Self::Step(Step { blocks, results, notices }) => {
                let results = (!results.is_empty()).then(|| Message::Results(results.clone()));
                let reply = [Message::Assistant(blocks.clone())].into_iter();
                reply.chain(results).chain(notices.iter().map(notice)).collect()
            }
        }
    }

    pub(super) fn weight(&self) -> u64 {
        weight::of_history(&self.messages())
    }

    pub(super) fn as_step(&self) -> Option<&Step> {
        match self {
            Self::Step(step) => Some(step),
            Self::User(..) => None,
        }
    }
}

impl Step {
    pub(super) fn calls(&self) -> impl Iterator<Item = (&ToolCall, &ToolResult)> {
        calls_of(&self.blocks).zip(&self.results)
    }
}

/// The tool that a call reaches, by itself or through the call tool.
pub(super) fn tool_of(call: &ToolCall) -> String {
    let inner = (call.name == skillcell_core::directory::CALL)
        .then(|| serde_json::from_str::<serde_json::Value>(&call.arguments).ok())
        .flatten();
    inner.as_ref().and_then(|input| input["name"].as_str()).unwrap_or(&call.name).into()
}
