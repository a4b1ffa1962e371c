//! What can go wrong, in words that say where, why and how to go on.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure. Its `Display` is a whole message for a user, with no `error:` in front.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A model has a mistake. The message shows the line.
    #[error("{message}")]
    #[non_exhaustive]
    Model {
        /// The whole of it.
        message: String,
    },
    /// A name, size or value does not suit the model.
    #[error("{0}")]
    Argument(String),
    /// The grid or the rule is too large for the device or for memory.
    #[error("{0}")]
    TooLarge(String),
    /// There is no such GPU, or it failed.
    #[error("{0}")]
    Gpu(String),
    /// A run has gone wrong: a timed rule has failed at some cell, time has stopped passing, or a
    /// float is no longer a number.
    #[error("{0}")]
    Fault(String),
    /// The thread or the rank that was to answer has stopped.
    #[error("{0}")]
    Stopped(String),
    /// A file holds something that cannot be used.
    #[error("{}: {problem}", path.display())]
    #[non_exhaustive]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong, and where in the file.
        problem: String,
    },
    /// A file could not be read or written.
    #[error("cannot {action} {}: {cause}", path.display())]
    #[non_exhaustive]
    Io {
        /// "read" or "write".
        action: &'static str,
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
}

impl Error {
    pub(crate) fn model(message: String) -> Self {
        Self::Model { message }
    }

    pub(crate) fn file(path: &Path, problem: impl Display) -> Self {
        Self::File {
            path: path.into(),
            problem: problem.to_string(),
        }
    }

    pub(crate) fn reading(path: &Path, cause: io::Error) -> Self {
        Self::Io {
            action: "read",
            path: path.into(),
            cause,
        }
    }

    #[cfg(feature = "formats")]
    pub(crate) fn writing(path: &Path, cause: impl Into<io::Error>) -> Self {
        Self::Io {
            action: "write",
            path: path.into(),
            cause: cause.into(),
        }
    }
}

/// The place of `name` among `names`, or an error that offers the likeliest one or lists them all.
pub(crate) fn find_name<'a>(
    what: &str,
    name: &str,
    names: impl IntoIterator<Item = &'a str>,
) -> Result<usize> {
    let names: Vec<_> = names.into_iter().collect();
    if let Some(index) = names.iter().position(|known| *known == name) {
        return Ok(index);
    }
    let likeness = |known: &str| strsim::jaro_winkler(&known.to_lowercase(), &name.to_lowercase());
    let likeliest = names
        .iter()
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    let advice = match likeliest {
        None => "the model has none".to_owned(),
        Some(known) if likeness(known) > 0.8 => format!("did you mean `{known}`?"),
        Some(_) => format!("choose from {}", names.join(", ")),
    };
    Err(Error::Argument(format!(
        "there is no {what} `{name}`; {advice}"
    )))
}
