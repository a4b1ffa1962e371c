//! What it costs to cut a world: into parts on one adapter, or over the ranks of an MPI job.

use cellmill::{EngineKind, Model, Simulation};

use crate::experiments::{median, seconds};
use crate::{Result, memory};

const ROUNDS: usize = 7;

fn parts(name: &str, steps: u64) -> Result<()> {
    let Some(adapter) = cellmill::adapters().into_iter().next() else {
        println!("skipped four parts: there is no GPU");
        return Ok(());
    };
    let builder = Simulation::builder(&Model::builtin(name)?)
        .size([8192, 8192])
        .tuning(false);
    let [one, four] =
        [1, 4].map(|count| builder.clone().adapters(vec![&adapter.name; count]).build());
    let mut sims = [one?, four?];
    let mut ratios = Vec::new();
    for round in 0..=ROUNDS {
        let [one, four] = sims
            .each_mut()
            .map(|sim| seconds(|| sim.step(steps).and(sim.finish())));
        ratios.extend(Some(four? / one?).filter(|_| round > 0));
    }
    println!(
        "{name} at 8192x8192 on {adapter}: four parts take {:.2} times as long as one (target 1.15)",
        median(ratios)
    );
    Ok(())
}

fn vast() -> Result<()> {
    let builder = Simulation::builder(&Model::builtin("life")?).size([131_072, 65_536]);
    let mut sim = builder.engine(EngineKind::Cpu).build()?;
    sim.step(16)?;
    sim.measure("population")?;
    memory::print_peak()
}

/// Prints the rows that have all these words.
pub fn report(words: &[String]) -> Result<()> {
    match Vec::from_iter(words.iter().map(String::as_str))[..] {
        ["vast-child"] => return vast(),
        #[cfg(feature = "mpi")]
        ["rank-child", name, size, steps] => {
            return ranks::child(name, size.parse()?, steps.parse()?);
        }
        _ => {}
    }
    let is_wanted = |row: &str| words.iter().all(|it| row.contains(it));
    for (name, steps) in [("life", 384), ("forest-fire", 96)] {
        if is_wanted(&format!("parts {name}")) {
            parts(name, steps)?;
        }
    }
    if is_wanted("vast") {
        let megabytes = memory::peak_of(&["cluster", "vast-child"])?;
        println!("life at 131072x65536 on cpu: {megabytes:.0} MB (target 2,500)");
    }
    #[cfg(not(feature = "mpi"))]
    println!("skipped ranks: it needs `--features mpi`");
    #[cfg(feature = "mpi")]
    ranks::report(is_wanted)?;
    Ok(())
}

#[cfg(feature = "mpi")]
mod ranks {
    use std::path::Path;
    use std::process::Command;

    use cellmill::{Output, Ranks, Size};

    use super::*;

    /// Life's rate on an H100 in cell updates a second, and the seconds of a write and a read-back there.
    const H100: (f64, f64) = (28.3e12, 0.2e-3);

    /// The bytes a second of a network, and the seconds that a message takes. Both are assumed.
    const NETWORK: (f64, f64) = (12.5e9, 5e-6);

    /// The rows of Life's halo, and the generations that it lasts, in a thin slab and in a thick one.
    const HALOS: (f64, f64) = (16.0, 192.0);

    /// Each rank prints its peak megabytes, and rank 0 the seconds of a generation too. `name` is a model of the
    /// catalogue, a model's file, or a picture or sheet for Life to start from.
    pub fn child(name: &str, size: Size, steps: u64) -> Result<()> {
        let (ranks, is_start) = (
            Ranks::join()?,
            name.ends_with(".png") || name.ends_with(".csv"),
        );
        let model = match name.ends_with(".ma") || name.ends_with(".rle") {
            true => Model::open(name),
            false => Model::builtin(if is_start { "life" } else { name }),
        };
        if ranks.index() > 0 {
            ranks.serve(model);
        } else {
            let mut builder = Simulation::builder(&model?)
                .size(size)
                .engine(EngineKind::Cpu);
            if is_start {
                builder = builder.start_file(None, name);
            }
            let mut sim = builder.threads(1).ranks(&ranks).build()?;
            sim.step(16)?;
            println!(
                "time {}",
                seconds(|| sim.step(steps).and(sim.finish()))? / steps as f64
            );
        }
        println!("peak {}", memory::own_peak()?);
        Ok(())
    }

    /// The seconds of a generation, and the megabytes of the largest rank.
    fn job(ranks: u32, name: &str, size: &str, steps: u64) -> Result<[f64; 2]> {
        let mut command = Command::new("mpirun");
        command.args([
            "--allow-run-as-root",
            "--oversubscribe",
            "-n",
            &ranks.to_string(),
        ]);
        command.arg(std::env::current_exe()?).args([
            "cluster",
            "rank-child",
            name,
            size,
            &steps.to_string(),
        ]);
        let output = command.output()?;
        let text = String::from_utf8(output.stdout)?;
        let figure = |key| {
            text.lines()
                .filter_map(|it| it.strip_prefix(key)?.parse().ok())
                .reduce(f64::max)
        };
        let figures = figure("time ").zip(figure("peak ")).map(Into::into);
        figures.ok_or_else(|| String::from_utf8_lossy(&output.stderr).into())
    }

    /// Writes a CD++ model of 2048x2048 doubles, and gives its path.
    fn heat(folder: &Path) -> Result<String> {
        let values = (0..2048 * 2048).map(|cell| format!("{}\n", cell % 997));
        std::fs::write(folder.join("heat.map"), String::from_iter(values))?;
        let heat = "[top]\ncomponents : heat\n[heat]\ntype : cell\ndim : (2048,2048)\ndelay : transport\n\
            border : wrapped\ndefaultDelayTime : 10\nneighbors : (-1,0) (0,0) (0,1)\ninitialValue : 0\n\
            initialMapValue : heat.map\nlocalTransition : mix\n[mix]\n\
            rule : { ((-1,0) + (0,0) + (0,1)) / 3 } 10 { t }\n";
        std::fs::write(folder.join("heat.ma"), heat)?;
        Ok(folder.join("heat.ma").display().to_string())
    }

    /// What the largest of four ranks takes of worlds whose start is as large as they are.
    fn starts() -> Result<()> {
        let folder = tempfile::tempdir()?;
        let path = |name| folder.path().join(name).display().to_string();
        let life = Simulation::builder(&Model::builtin("life")?)
            .engine(EngineKind::Cpu)
            .set("density", 0.001);
        for (name, side) in [
            ("soup.png", 32_768),
            ("soup.rle", 32_768),
            ("soup.csv", 8192),
        ] {
            let output = Output::new(path(name)).field("alive");
            life.clone().size([side; 2]).build()?.save(output)?;
        }
        let [_, idle] = job(4, "life", "256x256", 1)?;
        println!("a rank with next to no cells takes {idle:.0} MB");
        for (what, name, size) in [
            ("life from a PNG", path("soup.png"), "32768x32768"),
            ("a pattern", path("soup.rle"), "32768x32768"),
            ("life from a CSV file", path("soup.csv"), "8192x8192"),
            ("the levels of terrain", "terrain".into(), "2049x2049"),
            (
                "a CD++ model in doubles, from a .map",
                heat(folder.path())?,
                "2048x2048",
            ),
        ] {
            let ([_, one], [_, four]) = (job(1, &name, size, 1)?, job(4, &name, size, 1)?);
            println!(
                "{what} at {size}: the largest of four ranks takes {four:.0} MB, against {one:.0}"
            );
        }
        Ok(())
    }

    /// The seconds that a trade of Life's halos adds, on slabs of 64 rows.
    fn trade(width: u32, steps: u64) -> Result<f64> {
        let added = |_| {
            let [two, _] = job(2, "life", &format!("{width}x128"), steps)?;
            let [one, _] = job(
                1,
                "life",
                &format!("{width}x{}", 64.0 + 2.0 * HALOS.0),
                steps,
            )?;
            Ok((two - one).max(0.0) * HALOS.0)
        };
        Ok(median((0..ROUNDS).map(added).collect::<Result<_>>()?))
    }

    /// Life on a square torus, as it is projected on H100s.
    fn project(fixed: f64, per_byte: f64) {
        println!("projected: side, GPUs, rows each, P cell updates/s, efficiency");
        for (side, counts) in [
            (262_144.0, [1, 8, 64, 256, 1000]),
            (4_194_304.0, [64, 128, 256, 512, 1000]),
        ] {
            for gpus in counts.map(f64::from) {
                let rows = side / gpus;
                let lasting = [HALOS.1, 96.0, 48.0, HALOS.0]
                    .into_iter()
                    .find(|&it| it <= (rows / 256.0).max(32.0));
                let halo = lasting.unwrap_or(HALOS.0);
                let (stepping, bytes) = (
                    halo * side * (rows + 2.0 * halo) / H100.0,
                    2.0 * halo * side / 8.0,
                );
                let handling = 2.0 * H100.1 + fixed + bytes * per_byte;
                let round = stepping.max(NETWORK.1 + bytes / NETWORK.0) + handling;
                let rate = if gpus > 1.0 {
                    halo * side * side / round
                } else {
                    H100.0
                };
                println!(
                    "{side} {gpus} {rows:.0} {:.2} {:.2}",
                    rate / 1e15,
                    rate / gpus / H100.0
                );
            }
        }
    }

    pub fn report(is_wanted: impl Fn(&str) -> bool) -> Result<()> {
        let folder = tempfile::tempdir()?;
        for (name, size, steps) in [
            ("life", "32768x32768", 96),
            ("forest-fire", "16384x16384", 32),
            ("doubles", "2048x2048", 16),
        ] {
            if is_wanted(&format!("ranks {name}")) {
                let model = if name == "doubles" {
                    heat(folder.path())?
                } else {
                    name.into()
                };
                let pair = |_| Ok([job(1, &model, size, steps)?, job(2, &model, size, steps)?]);
                let pairs = (0..ROUNDS).map(pair).collect::<Result<Vec<_>>>()?;
                let speed = median(pairs.iter().map(|[one, two]| one[0] / two[0]).collect());
                let [[_, one], [_, two]] = pairs[0];
                println!(
                    "{name} at {size}: two ranks are {speed:.2} times as fast as one (target 1.6), with {two:.0} MB each against {one:.0}"
                );
            }
        }
        if is_wanted("starts") {
            starts()?;
        }
        if is_wanted("scaling") {
            let (fixed, width) = (trade(256, 96_000)?, 1 << 20);
            let per_byte = (trade(width, 192)? - fixed) / (2.0 * HALOS.0 * f64::from(width) / 8.0);
            println!(
                "a trade of halos: {:.1} µs, and {:.2} ns for each byte that a rank sends",
                fixed * 1e6,
                per_byte * 1e9
            );
            project(fixed, per_byte);
        }
        Ok(())
    }
}
