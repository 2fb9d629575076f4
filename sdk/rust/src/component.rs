//! The `skillcell:skill` world: what a [`Skill`] becomes when it is built as a component.

#![allow(missing_docs, reason = "public only for the macros, and hidden from the documentation")]

use crate::{Attachment, Content, Failure, FailureKind, Outcome, Skill, Status};

pub mod bindings {
    wit_bindgen::generate!({ world: "skill", pub_export_macro: true });
}

pub use bindings::exports::skillcell::skill::tools as wit;

/// Exports a static [`Skill`]. The symbols must be defined in the crate that becomes the component.
#[doc(hidden)]
#[macro_export]
macro_rules! __export_skill {
    ($skill:ident) => {
        const _: () = {
            use ::std::{result::Result, string::String};
            use $crate::__private::{bindings, call, wit};

            struct Component;

            impl wit::Guest for Component {
                fn describe() -> String {
                    $skill.manifest().to_string()
                }

                fn call(tool: String, input: String) -> Result<wit::Outcome, wit::Failure> {
                    call(&$skill, &tool, &input)
                }
            }

    bindings::export!(Component with_types_in bindings);
        };
    };
}

pub fn call(skill: &Skill, tool: &str, input: &str) -> Result<wit::Outcome, wit::Failure> {
    enter_workspace();
    Ok(skill.call_text(tool, input)?.into())
}

/// wasi-libc starts in `/` whatever the host says, where `data/x.csv` would name the `/data` mount.
///
/// `set_current_dir` would open every mount just to check the path, which takes a fifth of a small
/// call's time. This sets the variable that it would set.
#[expect(unsafe_code, reason = "a variable of the C library")]
fn enter_workspace() {
    use std::ffi::{c_char, c_int};

    unsafe extern "C" {
        static mut __wasilibc_cwd: *const c_char;
        fn chdir(path: *const c_char) -> c_int;
    }
    // The C library heeds its working directory only in programs that link `chdir`.
    std::hint::black_box(chdir as *const ());
    // SAFETY: A guest has one thread. The text is static, and the library frees only what it has
    // put there itself, which it has not done in a fresh instance.
    unsafe { __wasilibc_cwd = c"/workspace".as_ptr() }
}

impl From<Outcome<String>> for wit::Outcome {
    fn from(Outcome { status, data, message, next, attachments }: Outcome<String>) -> Self {
        let status = match status {
            Status::Success => wit::Status::Success,
            Status::Partial => wit::Status::Partial,
        };
        let attachments = attachments.into_iter().map(Into::into).collect();
        Self { status, data, message, next, attachments }
    }
}

impl From<Attachment> for wit::Attachment {
    fn from(Attachment { media_type, content }: Attachment) -> Self {
        let content = match content {
            Content::Bytes(bytes) => wit::Content::Bytes(bytes),
            Content::Path(path) => wit::Content::Path(path),
        };
        Self { media_type, content }
    }
}

impl From<Failure> for wit::Failure {
    fn from(Failure { kind, message }: Failure) -> Self {
        let kind = match kind {
            FailureKind::InvalidInput => wit::FailureKind::InvalidInput,
            FailureKind::NotFound => wit::FailureKind::NotFound,
            FailureKind::Denied => wit::FailureKind::Denied,
            FailureKind::Failed => wit::FailureKind::Failed,
            FailureKind::TooLarge => wit::FailureKind::TooLarge,
            FailureKind::Unavailable => wit::FailureKind::Unavailable,
        };
        Self { kind, message }
    }
}
