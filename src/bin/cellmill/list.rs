//! `cellmill list`: the catalogue, a line for each model and each scenario.

use std::io::{Write, stdout};

use cellmill::Model;
use cellmill::scenario::Scenario;

use crate::Outcome;

pub fn run() -> Outcome {
    let width = Model::catalogue().map(str::len).max().unwrap_or(0);
    for name in Model::catalogue() {
        let doc = Model::builtin(name)?.doc().replace('\n', " ");
        let sentence = doc.split_inclusive(". ").next().unwrap_or("");
        writeln!(stdout(), "{name:width$}  {}", sentence.trim_end())?;
    }
    writeln!(stdout(), "\nScenarios, for `cellmill play`:")?;
    for name in Scenario::catalogue() {
        writeln!(
            stdout(),
            "{name:width$}  {}",
            Scenario::builtin(name)?.title()
        )?;
    }
    Ok(())
}
