//! Golly's rules beside `bgolly`, one thread against one, on a soup that fills a torus.
//!
//! Both start from the same cells and run the same generations, and must end with the same
//! population. `bgolly` is timed as a whole, less a run that only loads the pattern.

use std::path::Path;
use std::time::Instant;

use cellmill::{EngineKind, Model, Simulation};

use crate::Result;
use crate::baselines::golly::{self, RULES};
use crate::subject::SIDE;

/// Each time is the best of this many.
const ROUNDS: usize = 2;

struct Row {
    title: &'static str,
    /// A rule string, or a file in [`RULES`].
    rule: &'static str,
    /// Each of Golly's algorithms that can run it, with its name for the rule.
    rivals: &'static [(&'static str, &'static str)],
    /// Enough for `bgolly` to take longer over them than over loading.
    generations: u64,
    target: f64,
}

const BOSCO: &str = "R5,C0,M1,S34..58,B34..45,NM";

const ROWS: [Row; 5] = [
    Row {
        title: "Life",
        rule: "B3/S23",
        rivals: &[("QuickLife", "B3/S23")],
        generations: 512,
        target: 10.0,
    },
    Row {
        title: "Brian's Brain",
        rule: "/2/3",
        rivals: &[
            ("Generations", "/2/3"),
            ("RuleLoader", "BriansBrain"),
            ("Larger than Life", "R1,C3,M1,S0..0,B2..2,NM"),
        ],
        generations: 32,
        target: 20.0,
    },
    Row {
        title: "Bosco's rule",
        rule: BOSCO,
        rivals: &[("Larger than Life", BOSCO)],
        generations: 64,
        target: 3.0,
    },
    Row {
        title: "WireWorld.rule",
        rule: "WireWorld.rule",
        rivals: &[("RuleLoader", "WireWorld")],
        generations: 32,
        target: 100.0,
    },
    Row {
        title: "Codd.rule",
        rule: "Codd.rule",
        rivals: &[("RuleLoader", "Codd")],
        generations: 16,
        target: 0.0,
    },
];

/// Prints the rows whose titles have every one of `filters`.
pub fn report(filters: &[String]) -> Result<()> {
    if !golly::is_installed() {
        return Err("this needs `bgolly`, from the golly package".into());
    }
    println!("G cell updates a second, on one thread and a {SIDE}x{SIDE} torus.\n");
    println!(
        "{:<16} {:>11} {:>9} {:>9} {:>7}  {:<7} algorithm",
        "rule", "generations", "cellmill", "bgolly", "ratio", "target"
    );
    let is_wanted = |row: &&Row| {
        filters
            .iter()
            .all(|it| row.title.to_lowercase().contains(&it.to_lowercase()))
    };
    ROWS.iter().filter(is_wanted).try_for_each(compare)
}

fn compare(row: &Row) -> Result<()> {
    let model = match row.rule.ends_with(".rule") {
        true => Model::open(Path::new(RULES).join(row.rule))?,
        false => Model::from_rule(row.rule)?,
    };
    let builder = Simulation::builder(&model)
        .size([SIDE; 2])
        .engine(EngineKind::Cpu)
        .threads(1);
    let (mut simulation, field) = (builder.build()?, model.fields().remove(0).name);
    let soup = simulation.read::<i32>(&field)?;
    // Making the kernels is loading too.
    let (mut ours, mut population) = (f64::MAX, 0.0);
    for _ in 0..=ROUNDS {
        simulation.write(&field, [0, 0], &soup)?;
        let start = Instant::now();
        simulation.step(row.generations)?;
        simulation.finish()?;
        ours = ours.min(start.elapsed().as_secs_f64());
        population = simulation.measure("population")?.as_f64();
    }
    let mut best = (f64::MAX, "");
    for &(algorithm, rule) in row.rivals {
        let (seconds, theirs) = bgolly(algorithm, rule, soup.values(), row.generations)?;
        if theirs != population {
            return Err(format!(
                "{}: {population} cells, but {algorithm} has {theirs}",
                row.title
            )
            .into());
        }
        best = if seconds < best.0 {
            (seconds, algorithm)
        } else {
            best
        };
    }
    let (updates, ratio) = (
        (SIDE * SIDE) as f64 * row.generations as f64 / 1e9,
        best.0 / ours,
    );
    let target = if row.target > 0.0 {
        format!(">= {}", row.target)
    } else {
        String::new()
    };
    println!(
        "{:<16} {:>11} {:>9.2} {:>9.4} {ratio:>7.1}  {target:<7} {}{}",
        row.title,
        row.generations,
        updates / ours,
        updates / best.0,
        best.1,
        if ratio < row.target { "  MISSED" } else { "" }
    );
    Ok(())
}

/// The seconds that `bgolly` steps for, and its last population.
fn bgolly(algorithm: &str, rule: &str, soup: &[i32], generations: u64) -> Result<(f64, f64)> {
    let corner = SIDE / 2;
    let mut pattern = format!(
        "#CXRLE Pos=-{corner},-{corner}\nx = {SIDE}, y = {SIDE}, rule = {rule}:T{SIDE},{SIDE}\n"
    );
    for row in soup.chunks(SIDE) {
        for line in row.chunks(64) {
            pattern.extend(
                line.iter()
                    .map(|&state| b".ABCDEFG"[state as usize] as char),
            );
            pattern.push('\n');
        }
        pattern.push('$');
    }
    let file = tempfile::Builder::new().suffix(".rle").tempfile()?;
    std::fs::write(&file, pattern + "!\n")?;

    let seconds = |steps| golly::time(file.path(), algorithm, steps).map(|it| it.as_secs_f64());
    let (mut loading, mut whole) = (f64::MAX, f64::MAX);
    for _ in 0..ROUNDS {
        loading = loading.min(seconds(0)?);
        whole = whole.min(seconds(generations)?);
    }
    let population = golly::population(file.path(), algorithm, generations)?;
    Ok((whole - loading, population as f64))
}
