//! Golly's command-line program.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use cellmill::EngineKind;

use crate::Result;
use crate::rules::Rule;
use crate::subject::{Job, Runner, SIDE};

pub const RULES: &str = "/usr/share/golly/Rules/";

const RULE: &str = "B34/S34";

pub fn is_installed() -> bool {
    Command::new("bgolly").output().is_ok()
}

/// The time of a whole run in one step, loading included.
pub fn time(pattern: &Path, algorithm: &str, generations: u64) -> Result<Duration> {
    let start = Instant::now();
    run(pattern, algorithm, generations, &["-q", "-q"])?;
    Ok(start.elapsed())
}

/// The last population. Counting takes time, so it has a run of its own.
pub fn population(pattern: &Path, algorithm: &str, generations: u64) -> Result<i64> {
    let printed = run(pattern, algorithm, generations, &[])?;
    let last = printed.trim().rsplit(' ').next().unwrap_or_default();
    Ok(last.replace(',', "").parse()?)
}

fn run(pattern: &Path, algorithm: &str, generations: u64, options: &[&str]) -> Result<String> {
    let [last, step] = [generations, generations.max(1)].map(|it| it.to_string());
    let mut command = Command::new("bgolly");
    command.args(["-a", algorithm, "-M", "2000", "-s", RULES]);
    command.args(["-m", &last, "-i", &step]).args(options);
    let output = command.arg(pattern).output()?;
    match output.status.success() {
        true => Ok(String::from_utf8(output.stdout)?),
        false => Err(format!("bgolly failed on {}", pattern.display()).into()),
    }
}

/// Each run starts from the soup that cellmill does. The time of a run of no generations is taken off.
pub fn start() -> Result<Runner> {
    let soup = Job::new(Rule::LifeLike(RULE), EngineKind::Cpu)
        .build()?
        .read::<bool>("alive")?;
    let mut pattern = format!("x = {SIDE}, y = {SIDE}, rule = {RULE}\n");
    for row in soup.values().chunks(SIDE) {
        for line in row.chunks(64) {
            pattern.extend(line.iter().map(|&alive| if alive { 'o' } else { 'b' }));
            pattern.push('\n');
        }
        writeln!(pattern, "$")?;
    }
    let file = tempfile::Builder::new().suffix(".rle").tempfile()?;
    std::fs::write(&file, pattern + "!\n")?;

    let run = move |generations| time(file.path(), "QuickLife", generations);
    let loading = run(0)?.min(run(0)?);
    Ok(Box::new(move |generations| {
        Ok(run(generations)?.saturating_sub(loading))
    }))
}
