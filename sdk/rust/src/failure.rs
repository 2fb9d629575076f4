//! How a call fails.

use std::{error::Error, fmt, io, iter, path::Path};

/// What a tool that can fail returns.
pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// A call that did not work. Its writes vanish.
///
/// `?` makes one from any [`Error`], which is why it cannot be an `Error` itself. An [`io::Error`]
/// among the causes decides the kind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// What the caller can do about it.
    pub kind: FailureKind,
    /// What happened, to what, and what to do next.
    pub message: String,
}

/// The ways in which a call can fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureKind {
    /// The caller should change the input.
    InvalidInput,
    /// Something that the input names does not exist.
    NotFound,
    /// The skill lacks a grant.
    Denied,
    /// No other kind fits.
    Failed,
    /// The job passes a limit.
    TooLarge,
    /// A later try may work.
    Unavailable,
}

macro_rules! constructors {
    ($($name:ident => $kind:ident),*) => {$(
        #[doc = concat!("A failure of the kind [`FailureKind::", stringify!($kind), "`].")]
        pub fn $name(message: impl fmt::Display) -> Self {
            Self { kind: FailureKind::$kind, message: message.to_string() }
        }
    )*};
}

impl Failure {
    constructors! {
        invalid_input => InvalidInput,
        not_found => NotFound,
        denied => Denied,
        failed => Failed,
        too_large => TooLarge,
        unavailable => Unavailable
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl<E: Error + 'static> From<E> for Failure {
    fn from(error: E) -> Self {
        let mut failure = Self::failed(&error);
        for cause in iter::successors(Some(&error as &dyn Error), |&error| error.source()) {
            // Some errors print their cause and others leave that to us.
            let text = cause.to_string();
            if !failure.message.contains(&text) {
                failure.message = format!("{failure}: {text}");
            }
            if let Some(error) = cause.downcast_ref::<io::Error>() {
                failure.kind = error.kind().into();
            }
        }
        if let Some(message) = without_error_number(&failure.message) {
            failure.message = message;
        }
        failure
    }
}

/// Drops the `(os error 2)` that `std` prints, since WASI's numbers are not the familiar ones.
///
/// This goes by the text, as an error may print an [`io::Error`] and not give it as its source.
fn without_error_number(message: &str) -> Option<String> {
    /// How the host refuses what no grant allows. `std` gives it the same kind as a missing grant.
    const WASI_EPERM: &str = "63";

    let (before, rest) = message.rsplit_once(" (os error ")?;
    let (number, after) = rest.split_once(')')?;
    let reason = if cfg!(target_os = "wasi") && number == WASI_EPERM {
        "; whatever its grants, no skill may make or move a link, move a folder that holds one, \
         or open a pipe or device"
    } else {
        ""
    };
    Some([before, reason, after].concat())
}

impl From<io::ErrorKind> for FailureKind {
    fn from(kind: io::ErrorKind) -> Self {
        use io::ErrorKind::*;
        match kind {
            NotFound => Self::NotFound,
            PermissionDenied | ReadOnlyFilesystem => Self::Denied,
            InvalidInput | InvalidFilename | IsADirectory | NotADirectory => Self::InvalidInput,
            FileTooLarge | OutOfMemory | QuotaExceeded | StorageFull => Self::TooLarge,
            ConnectionRefused | ConnectionReset | ResourceBusy | TimedOut => Self::Unavailable,
            _ => Self::Failed,
        }
    }
}

/// Says what an error happened to.
pub trait Context<T> {
    /// Puts a path or some text before the error's message, and keeps its kind.
    fn context(self, subject: impl AsRef<Path>) -> Result<T>;
}

impl<T, E: Into<Failure>> Context<T> for Result<T, E> {
    fn context(self, subject: impl AsRef<Path>) -> Result<T> {
        self.map_err(|error| {
            let Failure { kind, message } = error.into();
            Failure { kind, message: format!("{}: {message}", subject.as_ref().display()) }
        })
    }
}
