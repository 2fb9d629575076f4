//! Turns what a guest returned, none of which can be trusted, into an outcome.

use serde_json::Value;
use skillcell_core::{Attachment, Content, ErrorKind, Failure, Outcome, Status};
use skillcell_workspace::{Kind, Mount, Transaction};

use crate::wit::tools;
use crate::{Cell, fault};

pub(crate) fn outcome(
    returned: Result<tools::Outcome, tools::Failure>,
    cell: &Cell,
    transaction: &mut Transaction,
) -> Result<Outcome, Failure> {
    if size(&returned) as u64 > cell.limits.result {
        return Err(fault::result_too_large(&cell.limits));
    }
    let tools::Outcome { status, data, message, next, attachments } = returned.map_err(failure)?;
    if outgrows(&data, cell.limits.memory) {
        return Err(fault::out_of_memory(cell.limits.memory));
    }
    let data: Value = serde_json::from_str(&data)
        .map_err(|error| Failure::failed(format!("the skill's result is not JSON: {error}")))?;
    let status = match status {
        tools::Status::Success => Status::Success,
        tools::Status::Partial => Status::Partial,
    };
    let own_tools = &cell.program.manifest().tools;
    let qualify = |tool: String| match own_tools.iter().any(|own| own.name == tool) {
        true => cell.name.qualify(&tool),
        false => tool,
    };
    let next = next.into_iter().map(qualify).collect();
    let attachments = attachments.into_iter().map(|one| attachment(one, transaction));
    let attachments = attachments.collect::<Result<_, _>>()?;
    Ok(Outcome { status, message, next, attachments, ..Outcome::success(data) })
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
fn attachment(
    one: tools::Attachment,
    transaction: &mut Transaction,
) -> Result<Attachment, Failure> {
    let content = match one.content {
        tools::Content::Bytes(bytes) => Content::Bytes(bytes),
        tools::Content::Path(path) => {
            let relative = path.strip_prefix("/workspace/").unwrap_or(&path);
            match transaction.stat(&Mount::Workspace.root(), relative, true) {
                Ok((at, found)) if found.kind == Kind::File => Content::Path(at.to_string()),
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
