//! What a run prints at its end, for a person or as JSON.

use std::io::Write;
use std::time::Duration;

use cellmill::devs::Time;
use cellmill::{Choice, Measurement, Part, Simulation};
use serde_json::json;

use super::length::End;
use super::pace;
use crate::Outcome;

fn measures(sim: &mut Simulation) -> cellmill::Result<Vec<(String, Measurement)>> {
    let names = sim.measures().into_iter().map(|measure| measure.name);
    names
        .map(|name| sim.measure(&name).map(|value| (name, value)))
        .collect()
}

pub fn measures_as_json(sim: &mut Simulation) -> Outcome<serde_json::Value> {
    let number = |it: Measurement| it.as_i64().map_or(json!(it.as_f64()), |int| json!(int));
    Ok(measures(sim)?
        .into_iter()
        .map(|(name, value)| (name, number(value)))
        .collect())
}

fn choice(choice: &Choice) -> serde_json::Value {
    let part = |Part {
                    engine,
                    rows,
                    cell_updates,
                    ..
                }: &Part| {
        json!({ "engine": engine.to_string(), "rows": [rows.start, rows.end], "cell_updates": cell_updates })
    };
    let parts: Vec<_> = choice.parts.iter().map(part).collect();
    json!({ "generation": choice.generation, "parts": parts, "reason": choice.reason })
}

/// `first` is the generation that the run began at.
pub fn report(
    sim: &mut Simulation,
    first: u64,
    end: &End,
    time: Duration,
    as_json: bool,
    out: &mut dyn Write,
) -> Outcome {
    let (generation, seconds) = (sim.generation(), time.as_secs_f64());
    let updates = match sim.time().is_some() || sim.boundary().is_endless() {
        true => sim.parts().iter().map(|it| it.cell_updates as f64).sum(),
        false => sim.size().cells() as f64 * (generation - first) as f64,
    };
    let rate = updates / seconds.max(1e-9);
    if as_json {
        let mut object = json!({
            "engine": sim.engine().to_string(),
            "adapter": sim.adapter().map(|adapter| &adapter.name),
            "size": sim.size().sides(),
            "generation": generation,
            "stopped": match end {
                End::Steps => "steps",
                End::Time => "time",
                End::Stable => "stable",
                End::Periodic(_) => "periodic",
                End::Interrupted | End::Unread => "interrupted",
                End::Memory(_) => "memory",
                End::Unfinite(_) => "not finite",
            },
            "choices": sim.choices().iter().map(choice).collect::<Vec<_>>(),
            "seconds": seconds,
            "cell_updates_per_second": rate,
            "measures": measures_as_json(sim)?,
        });
        if let Some(time) = sim.time() {
            object["time"] = json!(Time(time).to_string());
            object["time_ns"] = json!(time.as_nanos() as u64);
        }
        if sim.boundary().is_endless() {
            object["origin"] = json!(sim.region().origin());
        }
        if let End::Periodic(period) = end {
            object["period"] = json!(period.generations);
            object["displacement"] = json!(period.displacement);
            object["periodic_since"] = json!(period.since);
        }
        return Ok(writeln!(out, "{object}")?);
    }
    let stable = if *end == End::Stable {
        "stable at "
    } else {
        ""
    };
    let clock = sim.time().map(|it| format!("time {}, ", Time(it)));
    let clock = clock.unwrap_or_default();
    let measures = measures(sim)?;
    match generation - first {
        0 => writeln!(out, "{stable}{clock}generation {generation}")?,
        _ => writeln!(
            out,
            "{stable}{clock}generation {generation} ({seconds:.2} s, {})",
            pace::rate(rate)
        )?,
    }
    if let End::Periodic(period) = end {
        writeln!(out, "{period}")?;
    }
    for (name, value) in measures {
        writeln!(out, "{name} = {value}")?;
    }
    Ok(())
}
