//! cellmill for C. `include/cellmill.h` is generated from these files, comments and all.
//!
//! # Safety
//!
//! Every function has the one contract at the top of the header: a pointer is null or valid. Each
//! runs inside `error::guard`, and reaches its caller's memory only through `pointer`.

#![allow(non_camel_case_types, clippy::missing_safety_doc)]

#[cfg(panic = "abort")]
compile_error!("a panic must unwind, or it would end the host's process");

mod error;
mod geometry;
mod pointer;

// The header has its functions in this order.
mod model;

mod builder;
mod simulation;

mod cells;
mod output;
mod paint;
mod snapshot;

/// The library's version, such as "0.1.0". The string is never freed.
#[unsafe(no_mangle)]
pub extern "C" fn cellmill_version() -> *const std::ffi::c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
