//! `cellmill check`: every engine against the reference.

use std::io::{Write, stdout};

use cellmill::{Boundary, EngineKind, Error, Model, Size};

use crate::Outcome;
use crate::options::World;

/// About as many cell updates as the reference does in a second.
const UPDATES: u64 = 1 << 20;

#[derive(clap::Args)]
#[command(
    mut_arg("size", |it| it.help("The grid, width first [default: a small one, or the start's]")),
    mut_arg("engine", |it| it.help("Check only this engine: gpu, cpu or events; auto checks all")),
    mut_arg("resume", |it| it.hide(true)),
    after_help = "Examples:\n  cellmill check my-rule.ca\n  \
                  cellmill check life --engine gpu --size 1009x65 --steps 300"
)]
pub struct Args {
    #[command(flatten)]
    world: World,
    /// Generations to compare [default: up to 100, fewer on a large grid or for a long rule]
    #[arg(long, value_name = "N")]
    steps: Option<u64>,
}

pub fn run(args: &Args) -> Outcome {
    args.world.check_usage()?;
    let (world, model) = (&args.world, args.world.load()?);
    let mut builder = world
        .bounded_builder(&model)
        .expected_generations(args.steps.unwrap_or(100));
    // A timed model's ports and zones are at cells that a smaller grid may lack.
    let is_surface = matches!(model.boundary(), Boundary::Surface(_));
    let has_size = model.has_pattern() || model.is_timed() || is_surface;
    if world.size.is_none() && world.init.is_empty() && !has_size {
        builder = builder.size(small(model.size()));
    }
    let dense = builder.clone().engine(match model.is_timed() {
        true => EngineKind::Reference,
        false => EngineKind::Cpu,
    });
    let dense = dense.build().map_err(blame_reference)?;
    let (size, boundary) = (dense.size(), dense.boundary());
    drop(dense);
    let usual = (UPDATES / size.cells()).clamp(12, 100);
    let steps = args.steps.unwrap_or(usual.min(affordable(&model, size)));
    let how = if model.is_exact() || model.is_timed() {
        "bit for bit"
    } else {
        "pass by pass, within rounding"
    };
    let mut report = format!(
        "{} compiles; {size} for {steps} generations, {how}\n",
        model.name()
    );

    let mut differing = Vec::new();
    let engines = match world.engine {
        EngineKind::Auto if world.adapter.is_empty() && cellmill::adapters().is_empty() => {
            report += "gpu: not checked, since no GPU driver was found\n";
            vec![EngineKind::Cpu, EngineKind::Events]
        }
        EngineKind::Auto => vec![EngineKind::Gpu, EngineKind::Cpu, EngineKind::Events],
        named => vec![named],
    };
    for engine in engines {
        // `events` runs every timed model and every surface, and the others only some.
        let is_special = model.is_timed() || matches!(boundary, Boundary::Surface(_));
        let may_refuse = is_special && ![world.engine, EngineKind::Events].contains(&engine);
        let comparison = match builder.clone().engine(engine).check(steps) {
            Err(Error::Argument(why) | Error::TooLarge(why)) if may_refuse => {
                report += &format!("{engine}: not checked: {why}\n");
                continue;
            }
            comparison => comparison.map_err(blame_reference)?,
        };
        let adapter = comparison.adapter.map(|it| format!(" on {}", it.name));
        let verdict = match (comparison.difference, comparison.excused) {
            (Some(difference), _) => {
                differing.push(format!("the {engine} engine differs {difference}"));
                format!("DIFFERS {difference}")
            }
            (None, 0) => "agrees with the reference".into(),
            (None, excused) => format!(
                "agrees with the reference; {excused} of {} values were too near a threshold to tell",
                comparison.compared
            ),
        };
        report += &format!("{engine}{}: {verdict}\n", adapter.unwrap_or_default());
    }
    // A difference decides the exit status even if nobody reads the report.
    let written = write!(stdout(), "{report}");
    match differing.is_empty() {
        true => Ok(written?),
        false => Err(differing.join("; ").into()),
    }
}

/// The generations that the reference runs in a few seconds, or else one of each parity.
pub fn affordable(model: &Model, size: Size) -> u64 {
    // Floats are several times slower, since each carries a bound on its error.
    let operations: u64 = if model.is_exact() { 1 << 30 } else { 1 << 28 };
    (operations / size.cells() / model.operations().max(1)).max(2)
}

/// Replaces the advice in a want of memory, since no other engine would help here.
fn blame_reference(error: Error) -> Error {
    match error {
        Error::TooLarge(why) if why.contains("of memory") => Error::TooLarge(format!(
            "{}; the reference stores every cell, so check with a smaller --size",
            why.split_once(';').map_or(&why[..], |(need, _)| need)
        )),
        other => other,
    }
}

/// The model's size if the reference can afford it, else one that ends in the middle of a word.
fn small(size: Size) -> Size {
    let small: Size = match size.sides().len() {
        1 => [4106].into(),
        2 => [166, 70].into(),
        _ => [38, 18, 14].into(),
    };
    if size.cells() <= small.cells() {
        size
    } else {
        small
    }
}
