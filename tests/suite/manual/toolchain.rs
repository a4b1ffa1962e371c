//! The docs' commands that build something: cargo, pip, the C compiler and our scripts. Each set of
//! features is a release build of its own, so these take an hour or more, and CI leaves them out.

use std::process::Command;

use super::{ROOT, Runner, commands};
use crate::support::Folder;

/// Runs those that are wanted, each once, at the root of the checkout and in a home of their own. Those of a
/// page share a shell. What they print is shown.
fn run(is_wanted: fn(&str) -> bool) {
    let (home, mut done) = (Folder::new(), Vec::new());
    let start = r#"set -e
        export CARGO_HOME=${CARGO_HOME:-~/.cargo} RUSTUP_HOME=${RUSTUP_HOME:-~/.rustup} BROWSER=true
        export CARGO_INSTALL_ROOT=$0
        sudo() { "$@" --simulate; }
        pip() { python3 -m venv "$0/venv" && "$0/venv/bin/pip" "$@" && "$0/venv/bin/python" -I -c 'import cellmill'; }
        set -x"#;
    // What a command writes goes here, and not into the checkout.
    let work = home.path("checkout");
    std::fs::create_dir(&work).unwrap();
    for entry in std::fs::read_dir(ROOT).unwrap().map(Result::unwrap) {
        std::os::unix::fs::symlink(entry.path(), work.join(entry.file_name())).unwrap();
    }
    for mut lines in commands(Runner::Toolchain) {
        lines.retain(|it| is_wanted(it) && !done.contains(it));
        let script = Vec::from_iter(lines.iter().map(|it| shortened(it))).join("\n");
        let script = script.replace("~/", "\"$0\"/");
        let mut shell = Command::new("bash");
        shell
            .args(["-c", &format!("{start}\n{script}")])
            .arg(home.path("."));
        assert!(
            shell.current_dir(&work).status().unwrap().success(),
            "{script}"
        );
        done.extend(lines);
    }
    assert!(!done.is_empty());
}

/// The same command with less to do. Cargo is told where the checkout really is, so that it can use what it has built.
fn shortened(line: &str) -> String {
    match line {
        "cargo bench" => format!("(cd {ROOT:?} && {line} -- --test)"),
        // It writes into the checkout, where its page is known to be up to date.
        _ if line.ends_with("--example gallery") => shortened(&format!("{line} -- text")),
        _ if line.starts_with("fuzz/run") => format!("{ROOT:?}/fuzz/run 1"),
        _ if line.starts_with("cargo run") => line.replacen(
            "run",
            &format!("run --manifest-path {ROOT:?}/Cargo.toml"),
            1,
        ),
        _ if line.starts_with("cc ") || line.starts_with("export ") => line.into(),
        _ => format!("(cd {ROOT:?} && {line})"),
    }
}

fn is_benchmark(line: &str) -> bool {
    line.starts_with("cargo bench") || line.starts_with("scripts/bench")
}

fn is_test(line: &str) -> bool {
    line.starts_with("cargo test") || line.starts_with("fuzz/")
}

#[test]
#[ignore = "it makes five release builds"]
fn the_docs_install_and_their_examples_run() {
    run(|line| !is_benchmark(line) && !is_test(line));
}

#[test]
#[ignore = "it runs every benchmark, and shows their figures"]
fn the_docs_benchmarks_run() {
    run(is_benchmark);
}

#[test]
#[ignore = "it runs the slowest tests, and needs cargo-fuzz"]
fn the_docs_tests_and_fuzzers_run() {
    run(is_test);
}
