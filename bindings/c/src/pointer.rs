//! The passage of handles, strings and results to and from C.
//!
//! Each unsafe function here needs a pointer that is null, or valid for the lifetime that it gives.
//! `name` is the argument's name in the header.

use std::ffi::{CStr, CString, c_char};
use std::mem::MaybeUninit;
use std::path::Path;
use std::sync::{Mutex, MutexGuard};

use crate::error::*;

/// What C holds by an opaque pointer.
pub(crate) trait Handle: Send + Sync {
    const KIND: Kind;
}

#[derive(Clone, Copy)]
#[repr(u32)]
pub(crate) enum Kind {
    Model = 0xce11_0001,
    Builder,
    Simulation,
    Picture,
    Snapshot,
}

/// What such a pointer points to. Languages that pass every handle as `void *` can mix them up.
#[repr(C)]
struct Tagged<T> {
    kind: u32,
    value: T,
}

pub(crate) fn ensure_not_null<T: ?Sized>(pointer: *const T, name: &str) -> Result {
    match pointer.is_null() {
        true => Err(Failure(CELLMILL_ERROR_NULL, format!("`{name}` is NULL"))),
        false => Ok(()),
    }
}

/// Stores a new handle, or null if it cannot be made.
pub(crate) unsafe fn create<T: Handle>(
    out: *mut *mut T,
    name: &str,
    make: impl FnOnce() -> Result<T>,
) -> Result {
    let out = unsafe { result(out, name) }?.write(std::ptr::null_mut());
    let (kind, value) = (T::KIND as u32, make()?);
    *out = Box::into_raw(Box::new(Tagged { kind, value })).cast();
    Ok(())
}

pub(crate) unsafe fn handle<'a, T: Handle>(pointer: *const T, name: &str) -> Result<&'a T> {
    ensure_not_null(pointer, name)?;
    // Every handle starts with its kind, whichever it is.
    if unsafe { pointer.cast::<u32>().read() } != T::KIND as u32 {
        let problem = format!("`{name}` is another kind of handle");
        return Err(Failure(CELLMILL_ERROR_TYPE, problem));
    }
    Ok(unsafe { &(*pointer.cast::<Tagged<T>>()).value })
}

pub(crate) unsafe fn free<T: Handle>(pointer: *mut T) {
    if !pointer.is_null() {
        guard(|| unsafe {
            handle(pointer, "handle")?;
            drop(Box::from_raw(pointer.cast::<Tagged<T>>()));
            Ok(())
        });
    }
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> Result<MutexGuard<'_, T>> {
    let problem = "an earlier bug has spoiled this handle; free it";
    (mutex.lock()).map_err(|_| Failure(CELLMILL_ERROR_INTERNAL, problem.into()))
}

/// The place for a result, which C need not have initialized.
pub(crate) unsafe fn result<'a, T>(pointer: *mut T, name: &str) -> Result<&'a mut MaybeUninit<T>> {
    ensure_not_null(pointer, name)?;
    Ok(unsafe { &mut *pointer.cast() })
}

pub(crate) unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<&'a str> {
    ensure_not_null(pointer, name)?;
    unsafe { CStr::from_ptr(pointer) }
        .to_str()
        .map_err(|cause| {
            let problem = format!("`{name}` is not UTF-8 at byte {}", cause.valid_up_to());
            Failure(CELLMILL_ERROR_ARGUMENT, problem)
        })
}

/// On Unix a path is any bytes.
pub(crate) unsafe fn file<'a>(pointer: *const c_char, name: &str) -> Result<&'a Path> {
    #[cfg(unix)]
    {
        use std::os::unix::ffi::OsStrExt;
        ensure_not_null(pointer, name)?;
        let bytes = unsafe { CStr::from_ptr(pointer) }.to_bytes();
        Ok(std::ffi::OsStr::from_bytes(bytes).as_ref())
    }
    #[cfg(not(unix))]
    unsafe { text(pointer, name) }.map(Path::new)
}

/// A model's file may have zero bytes in its comments, and so in messages.
pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{fffd}")).unwrap_or_default()
}
