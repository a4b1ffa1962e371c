//! Skips a test in plain sight when the machine lacks something.

use std::io::Write;

/// Whether a test may go on. If `what` is missing it says so, and in CI it fails the test.
pub fn require(present: bool, what: &str) -> bool {
    if !present {
        assert!(std::env::var_os("CI").is_none(), "CI needs {what}");
        tell(what);
    }
    present
}

/// Says that this test is skipped for want of something.
pub fn tell(what: &str) {
    let thread = std::thread::current();
    let test = thread.name().unwrap_or("a test");
    // The harness hides `eprintln!` in a test that passes, but not the stream itself.
    let line = format!("SKIPPED {test}: it needs {what}\n");
    std::io::stderr().write_all(line.as_bytes()).unwrap();
}
