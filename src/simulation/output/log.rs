//! Measures over time, as CSV.

use std::path::PathBuf;

use crate::formats::atomic::AtomicFile;
use crate::{Error, Model, Result, Simulation};

/// A CSV file with a column for the generation, one for the seconds if the model is timed, and one
/// for each of its measures.
///
/// The file appears when [`Self::finish`] is called; until then any old one is untouched.
#[derive(Debug)]
pub struct MeasureLog {
    path: PathBuf,
    names: Vec<String>,
    writer: csv::Writer<AtomicFile>,
}

impl MeasureLog {
    /// Starts the file, with a column for each of [`Simulation::measures`].
    pub fn create(path: impl Into<PathBuf>, simulation: &Simulation) -> Result<Self> {
        let (path, model, measures) = (path.into(), simulation.model(), simulation.measures());
        if !path
            .extension()
            .is_some_and(|it| it.eq_ignore_ascii_case("csv"))
        {
            return Err(Error::file(&path, "measures are written to a .csv file"));
        }
        let names: Vec<_> = measures.into_iter().map(|it| it.name).collect();
        if names.is_empty() {
            return Err(Error::file(&path, "the model has no measures to write"));
        }
        let mut writer = csv::Writer::from_writer(AtomicFile::create(&path)?);
        writer
            .write_record(header(model, &names))
            .map_err(|cause| Error::writing(&path, cause))?;
        Ok(Self {
            path,
            names,
            writer,
        })
    }

    /// As [`Self::create`], for a world that was resumed. If the file that is there has the
    /// same columns, its rows of earlier generations are kept.
    pub fn resume(path: impl Into<PathBuf>, simulation: &Simulation) -> Result<Self> {
        let mut log = Self::create(path, simulation)?;
        let Ok(mut old) = csv::Reader::from_path(&log.path) else {
            return Ok(log);
        };
        let columns = header(simulation.model(), &log.names);
        if old.headers().is_ok_and(|it| it.iter().eq(columns)) {
            for row in old.records() {
                let row = row.map_err(|cause| Error::file(&log.path, cause.to_string()))?;
                if row[0]
                    .parse()
                    .is_ok_and(|it: u64| it < simulation.generation())
                {
                    let written = log.writer.write_record(&row);
                    written.map_err(|cause| Error::writing(&log.path, cause))?;
                }
            }
        }
        Ok(log)
    }

    /// Takes every measure, and adds them as a row.
    pub fn record(&mut self, simulation: &mut Simulation) -> Result<()> {
        let mut row = vec![simulation.generation().to_string()];
        row.extend(simulation.time().map(|time| time.as_secs_f64().to_string()));
        for name in &self.names {
            row.push(simulation.measure(name)?.to_string());
        }
        self.writer
            .write_record(row)
            .map_err(|cause| Error::writing(&self.path, cause))
    }

    /// Puts the file in its place.
    pub fn finish(self) -> Result<()> {
        let file = self.writer.into_inner();
        file.map_err(|cause| Error::writing(&self.path, cause.into_error()))?
            .commit()
    }
}

fn header<'a>(model: &Model, names: &'a [String]) -> impl Iterator<Item = &'a str> + use<'a> {
    let clock = std::iter::once("generation").chain(model.is_timed().then_some("seconds"));
    clock.chain(names.iter().map(String::as_str))
}
