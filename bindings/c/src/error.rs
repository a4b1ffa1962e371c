//! Turns errors and panics into a code, and a message that the calling thread can ask for.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use cellmill::Error;

pub(crate) use self::cellmill_status::*;
use crate::pointer::c_string;

/// How a call ended. Later versions may add codes.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum cellmill_status {
    /// It succeeded.
    CELLMILL_OK = 0,
    /// A pointer is NULL.
    CELLMILL_ERROR_NULL = 1,
    /// A buffer's length is not that of its cells.
    CELLMILL_ERROR_BUFFER = 2,
    /// A handle is of another kind, a dtype is unknown, or a measure is not an integer.
    CELLMILL_ERROR_TYPE = 3,
    /// A name, size or value does not suit the model.
    CELLMILL_ERROR_ARGUMENT = 4,
    /// A model has a mistake. The message shows the line.
    CELLMILL_ERROR_MODEL = 5,
    /// A grid, picture or rule is too large for the device or for memory.
    CELLMILL_ERROR_TOO_LARGE = 6,
    /// There is no such GPU, or it failed or was lost.
    CELLMILL_ERROR_GPU = 7,
    /// A file holds something that cannot be used, or its format is unknown.
    CELLMILL_ERROR_FILE = 8,
    /// A file could not be read or written.
    CELLMILL_ERROR_IO = 9,
    /// A bug in cellmill. The handle that met it can only be freed.
    CELLMILL_ERROR_INTERNAL = 10,
    /// A run has gone wrong: a timed rule has failed, or a float is no longer a number.
    CELLMILL_ERROR_FAULT = 11,
}

pub(crate) struct Failure(pub cellmill_status, pub String);

pub(crate) type Result<T = ()> = std::result::Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::Argument(_) => CELLMILL_ERROR_ARGUMENT,
            Error::Model { .. } => CELLMILL_ERROR_MODEL,
            Error::TooLarge(_) => CELLMILL_ERROR_TOO_LARGE,
            Error::Gpu(_) => CELLMILL_ERROR_GPU,
            Error::File { .. } => CELLMILL_ERROR_FILE,
            Error::Io { .. } => CELLMILL_ERROR_IO,
            Error::Fault(_) => CELLMILL_ERROR_FAULT,
            _ => CELLMILL_ERROR_INTERNAL,
        };
        Self(status, error.to_string())
    }
}

thread_local! {
    static MESSAGE: RefCell<CString> = RefCell::default();
}

/// Runs the body of an exported function.
pub(crate) fn guard(body: impl FnOnce() -> Result) -> cellmill_status {
    let Failure(status, message) = match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => return CELLMILL_OK,
        Ok(Err(failure)) => failure,
        Err(panic) => {
            let owned = panic.downcast_ref::<String>().map(String::as_str);
            let why = owned.or(panic.downcast_ref().copied()).unwrap_or("a panic");
            Failure(CELLMILL_ERROR_INTERNAL, format!("a bug in cellmill: {why}"))
        }
    };
    // A thread that is ending has no place for the message.
    _ = MESSAGE.try_with(|last| last.replace(c_string(&message)));
    status
}

/// What went wrong in this thread's last failed call, in words for a user; "" if none has failed.
///
/// The string lasts until another call fails on this thread.
#[unsafe(no_mangle)]
pub extern "C" fn cellmill_last_error() -> *const c_char {
    let message = MESSAGE.try_with(|last| last.borrow().as_ptr());
    message.unwrap_or(c"".as_ptr())
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;
    use crate::pointer::lock;

    fn message() -> String {
        MESSAGE.with_borrow(|last| last.to_str().unwrap().into())
    }

    #[test]
    fn a_panic_becomes_an_error_and_spoils_the_handle_that_it_held() {
        let handle = Mutex::new(7);
        let status = guard(|| {
            let held = lock(&handle)?;
            panic!("row {held} is\0missing")
        });
        assert_eq!(status, CELLMILL_ERROR_INTERNAL);
        assert_eq!(message(), "a bug in cellmill: row 7 is\u{fffd}missing");

        assert_eq!(guard(|| lock(&handle).map(drop)), CELLMILL_ERROR_INTERNAL);
        assert!(message().contains("free it"));
    }
}
