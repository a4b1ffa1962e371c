//! A report as files, and the reading of one that was saved.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use cellmill::plumbing::{check_file, inert, write_file};
use serde::Deserialize;

use super::chart;
use super::report::{FORMAT, Report, Spread, VERSION, sides};
use crate::Outcome;

/// Thousands of times the size of a long sweep's results.
const MAX_SAVED_BYTES: u64 = 64 << 20;

const COLUMNS: [&str; 22] = [
    "model",
    "boundary",
    "size",
    "cells",
    "engine",
    "threads",
    "cpu",
    "adapter",
    "adapter_is_software",
    "skipped",
    "cell_updates_per_second",
    "least_cell_updates_per_second",
    "most_cell_updates_per_second",
    "samples",
    "setup_seconds",
    "step_seconds",
    "read_back_seconds",
    "latency_seconds",
    "bytes_per_second",
    "copy_bytes_per_second",
    "saved_cell_updates_per_second",
    "timed_by",
];

/// A file to write, in the format that its extension names.
#[derive(Clone)]
pub struct Output {
    path: PathBuf,
    render: fn(&Report) -> Outcome<String>,
}

impl Output {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let path = PathBuf::from(text);
        let render = match path
            .extension()
            .unwrap_or_default()
            .to_ascii_lowercase()
            .to_str()
        {
            Some("json") => json,
            Some("csv") => csv,
            Some("svg") => chart::render,
            _ => return Err("the name must end in .json, .csv or .svg"),
        };
        Ok(Self { path, render })
    }

    /// Fails if the file could not be written, and leaves nothing behind.
    pub fn check(&self) -> Outcome {
        Ok(check_file(&self.path)?)
    }

    /// Writes the file whole or not at all, and makes any folder that is missing.
    pub fn write(&self, report: &Report) -> Outcome {
        Ok(write_file(&self.path, (self.render)(report)?.as_bytes())?)
    }
}

pub fn json(report: &Report) -> Outcome<String> {
    Ok(serde_json::to_string_pretty(report)? + "\n")
}

fn csv(report: &Report) -> Outcome<String> {
    fn cell(value: Option<impl ToString>) -> String {
        value.map(|value| value.to_string()).unwrap_or_default()
    }
    let text = |text: &String| inert(text);
    let (machine, mut writer) = (&report.machine, csv::Writer::from_writer(Vec::new()));
    writer.write_record(COLUMNS)?;
    for sweep in &report.models {
        for row in &sweep.rows {
            let (timing, rate) = (row.timing.as_ref(), row.rate());
            let record: [String; COLUMNS.len()] = [
                text(&sweep.model),
                sweep.boundary.clone(),
                sides(&row.size),
                row.cells().to_string(),
                row.engine.clone(),
                cell(row.threads),
                text(&machine.cpu),
                cell(machine.adapter.as_ref().map(text)),
                machine.adapter_is_software.to_string(),
                cell(row.skipped.as_ref().map(text)),
                cell(rate.map(|rate| rate.median)),
                cell(rate.map(|rate| rate.least)),
                cell(rate.map(|rate| rate.most)),
                cell(rate.map(|rate| rate.samples)),
                cell(timing.map(|it| it.setup_seconds)),
                cell(timing.map(|it| it.step_seconds)),
                cell(timing.and_then(|it| it.read_back_seconds)),
                cell(timing.and_then(|it| it.latency_seconds)),
                cell(timing.and_then(|it| it.bytes_per_second)),
                cell(timing.and_then(|it| it.copy_bytes_per_second)),
                cell(timing.and_then(|it| Some(it.saved_cell_updates_per_second?.median))),
                sweep.timed_by.name().into(),
            ];
            writer.write_record(record)?;
        }
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}

/// Reads a run that was saved as JSON.
pub fn load(path: &Path) -> Outcome<Report> {
    let mut text = String::new();
    let read =
        File::open(path).and_then(|file| file.take(MAX_SAVED_BYTES).read_to_string(&mut text));
    read.map_err(|cause| format!("cannot read {}: {cause}", path.display()))?;
    Ok(parse(&text).map_err(|problem| format!("{}: {problem}", path.display()))?)
}

fn parse(text: &str) -> Result<Report, String> {
    #[derive(Deserialize)]
    struct Heading {
        format: String,
        version: u32,
    }
    let not_a_run = |cause: &dyn std::fmt::Display| {
        format!("this is not a run saved by `cellmill bench --out FILE.json`: {cause}")
    };
    if text.len() as u64 >= MAX_SAVED_BYTES {
        return Err(not_a_run(&format!(
            "it is over {} MiB",
            MAX_SAVED_BYTES >> 20
        )));
    }
    let text = text.trim_start_matches('\u{feff}');
    let Heading { format, version } =
        serde_json::from_str(text).map_err(|cause| not_a_run(&cause))?;
    if format != FORMAT {
        return Err(not_a_run(&format!("its format is {format:?}")));
    }
    if version != VERSION {
        return Err(format!(
            "it is in version {version} of the format, and this program reads version {VERSION}"
        ));
    }
    let report: Report =
        serde_json::from_str(text).map_err(|cause| format!("the saved run is damaged: {cause}"))?;
    for sweep in &report.models {
        let sound =
            |rate: Spread| 0.0 < rate.least && (rate.least..=rate.most).contains(&rate.median);
        if let Some(row) = sweep.rows.iter().find(|row| !row.rate().is_none_or(sound)) {
            let (model, size) = (&sweep.model, sides(&row.size));
            return Err(format!(
                "the saved run is damaged: the rates of {model:?} at {size} are not positive and in order"
            ));
        }
    }
    Ok(report)
}
