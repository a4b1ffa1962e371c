//! `cellmill describe`: what a user needs to know to run a model.

use std::io::{self, Write, stdout};

use cellmill::Variable;

use crate::Outcome;
use crate::models::Rules;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  cellmill describe daisy-world\n  \
    cellmill describe life --source > mine.ca")]
pub struct Args {
    /// A catalogue name (life), a .ca file, a rule string (B36/S23), a .rule file or a pattern
    model: String,
    #[command(flatten)]
    rules: Rules,
    /// Print the model's text instead, to start a model of your own from
    #[arg(long)]
    source: bool,
}

pub fn run(args: &Args) -> Outcome {
    let (model, mut out) = (args.rules.load(&args.model)?, stdout().lock());
    if args.source {
        return Ok(write!(out, "{}", model.source())?);
    }
    writeln!(out, "{}", model.name())?;
    for line in model.doc().lines() {
        writeln!(out, "  {line}")?;
    }
    let lattice = if model.is_hexagonal() { " hex" } else { "" };
    let size = match model.boundary().is_endless() {
        true => "endless".into(),
        false => model.size().to_string(),
    };
    writeln!(out, "\ngrid   {size}{lattice} {}", model.boundary())?;
    if let Some(steps) = model.steps() {
        writeln!(out, "steps  {steps}")?;
    }
    let exact = match model.is_exact() {
        true => "yes: every engine and device gives the same bits",
        false => "no: it computes with floats, which devices round differently",
    };
    writeln!(out, "exact  {exact}")?;

    let declared = |it: Variable| (it.to_string(), it.doc);
    let measures = model.measures().into_iter().map(|it| (it.name, it.doc));
    section(&mut out, "fields", model.fields().into_iter().map(declared))?;
    section(
        &mut out,
        "parameters",
        model.params().into_iter().map(declared),
    )?;
    for (title, ports) in [("inputs", model.inputs()), ("outputs", model.outputs())] {
        let ports = ports.into_iter().map(|name| (name, String::new()));
        section(&mut out, title, ports)?;
    }
    section(&mut out, "measures", measures)?;
    let names = Vec::from_iter(model.engines().iter().map(ToString::to_string));
    let engines = [
        (names.join(", "), model.describe_plan()),
        (
            "reference".into(),
            "one cell at a time, as the rule is written".into(),
        ),
    ];
    section(&mut out, "engines", engines.into_iter())?;
    Ok(())
}

/// A title, and each entry with its doc under it; nothing if there are no entries.
fn section(
    out: &mut impl Write,
    title: &str,
    entries: impl Iterator<Item = (String, String)>,
) -> io::Result<()> {
    for (index, (entry, doc)) in entries.enumerate() {
        if index == 0 {
            writeln!(out, "\n{title}")?;
        }
        writeln!(out, "  {entry}")?;
        doc.lines()
            .try_for_each(|line| writeln!(out, "      {line}"))?;
    }
    Ok(())
}
