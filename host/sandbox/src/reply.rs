//! Turns what a guest returned, none of which can be trusted, into an outcome.

use serde_json::Value;
use skillcell_core::{Attachment, Content, Context, ErrorKind, Failure, Outcome, Status, ToolSpec};
use skillcell_workspace::{Kind, Location, Mount, OpenOptions, Transaction};

use crate::wit::tools;
use crate::{Cell, Limits, fault};

pub(crate) fn outcome(
    returned: Result<tools::Outcome, tools::Failure>,
    own_tools: &[ToolSpec],
    cell: &Cell,
    transaction: &mut Transaction,
    cx: &Context,
) -> Result<Outcome, Failure> {
    let room = cell.limits.result.checked_sub(size(&returned) as u64);
    let room = room.ok_or_else(|| fault::result_too_large(&cell.limits))?;
    let tools::Outcome { status, data, message, next, attachments } = returned.map_err(failure)?;
    let data = self::data(&data, &cell.limits)?;
    let status = match status {
        tools::Status::Success => Status::Success,
        tools::Status::Partial => Status::Partial,
    };
    let qualify = |tool: String| match own_tools.iter().any(|own| own.name == tool) {
        true => cell.name.qualify(&tool),
        false => tool,
    };
    let next = next.into_iter().map(qualify).collect();
    let mut room = cx.embed_media.then_some(room);
    let attachments = attachments.into_iter().map(|one| attachment(one, transaction, &mut room));
    let attachments = attachments.collect::<Result<_, _>>()?;
    Ok(Outcome { status, message, next, attachments, ..Outcome::success(data) })
}

/// Parses a guest's result, if it is within the limits.
pub(crate) fn data(json: &str, limits: &Limits) -> Result<Value, Failure> {
    if json.len() as u64 > limits.result {
        return Err(fault::result_too_large(limits));
    } else if outgrows(json, limits.memory) {
        return Err(fault::out_of_memory(limits.memory));
    }
    serde_json::from_str(json)
        .map_err(|error| Failure::failed(format!("the skill's result is not JSON: {error}")))
}

fn size(returned: &Result<tools::Outcome, tools::Failure>) -> usize {
    let attachment = |one: &tools::Attachment| match &one.content {
        tools::Content::Bytes(bytes) => one.media_type.len() + bytes.len(),
        tools::Content::Path(path) => one.media_type.len() + path.len(),
    };
    match returned {
        Ok(outcome) => {
            let texts = outcome.next.iter().chain([&outcome.data, &outcome.message]);
            texts.map(String::len).chain(outcome.attachments.iter().map(attachment)).sum()
        }
        Err(failure) => failure.message.len(),
    }
}

/// Whether `json` would take more than `limit` bytes once parsed, as `[[0],[0],…]` does at a hundred
/// times its length.
fn outgrows(json: &str, limit: u64) -> bool {
    const CONTAINER: u64 = 400;
    const ITEM: u64 = 100;
    if json.len() as u64 * CONTAINER <= limit {
        return false;
    }
    let (mut size, mut in_text, mut bytes) = (0, false, json.bytes());
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => in_text = !in_text,
            b'\\' => drop(bytes.next()),
            b'[' | b'{' if !in_text => size += CONTAINER,
            b',' if !in_text => size += ITEM,
            _ => {}
        }
    }
    size > limit
}

fn failure(tools::Failure { kind, message }: tools::Failure) -> Failure {
    let kind = match kind {
        tools::FailureKind::InvalidInput => ErrorKind::InvalidInput,
        tools::FailureKind::NotFound => ErrorKind::NotFound,
        tools::FailureKind::Denied => ErrorKind::Denied,
        tools::FailureKind::Failed => ErrorKind::Failed,
        tools::FailureKind::TooLarge => ErrorKind::TooLarge,
        tools::FailureKind::Unavailable => ErrorKind::Unavailable,
    };
    Failure::new(kind, message)
}

/// Whoever gets an attached path will open it, so the skill must be able to read it itself.
/// Images and sounds come as bytes instead while there is `room` for them.
fn attachment(
    one: tools::Attachment,
    transaction: &mut Transaction,
    room: &mut Option<u64>,
) -> Result<Attachment, Failure> {
    let content = match one.content {
        tools::Content::Bytes(bytes) => Content::Bytes(bytes),
        tools::Content::Path(path) => {
            let relative = path.strip_prefix("/workspace/").unwrap_or(&path);
            match transaction.stat(&Mount::Workspace.root(), relative, true) {
                Ok((at, found)) if found.kind == Kind::File => {
                    let room = room
                        .as_mut()
                        .filter(|room| found.size <= **room && is_media(&one.media_type));
                    let bytes = room.and_then(|room| {
                        *room -= found.size;
                        read(&at, found.size, transaction)
                    });
                    bytes.map_or_else(|| Content::Path(at.to_string()), Content::Bytes)
                }
                _ => {
                    return Err(Failure::failed(format!(
                        "the skill attached `{path:.200}`, which is not a workspace file that it can read"
                    )));
                }
            }
        }
    };
    Ok(Attachment { media_type: one.media_type, content })
}

fn is_media(media_type: &str) -> bool {
    let family = media_type.split_once('/').map_or("", |(family, _)| family);
    family.eq_ignore_ascii_case("image") || family.eq_ignore_ascii_case("audio")
}

/// The `size` bytes of a file as the call leaves it.
fn read(at: &Location, size: u64, transaction: &mut Transaction) -> Option<Vec<u8>> {
    let how = OpenOptions { read: true, ..OpenOptions::default() };
    let file = transaction.open(&Mount::Workspace.root(), at.path.as_str(), how).ok()?.file?;
    let mut bytes = Vec::with_capacity(size as usize);
    while let done = bytes.len() as u64
        && done < size
    {
        bytes.extend(file.read_at(done, size - done).ok().filter(|part| !part.is_empty())?);
    }
    Some(bytes)
}

#[cfg(test)]
mod tests {
    use super::outgrows;

    #[test]
    fn only_structure_counts_against_memory() {
        let nested = format!("[{}0]", "[0],".repeat(1000));
        assert!(outgrows(&nested, 400_000));
        assert!(!outgrows(&nested, 600_000));
        assert!(!outgrows(&format!(r#""\"{nested}""#), 400_000));
    }
}
