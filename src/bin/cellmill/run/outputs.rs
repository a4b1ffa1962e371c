//! The files of a run: frames and measures as it goes, and the rest at its end.

use std::io::{ErrorKind, stdout};

use cellmill::{
    Boundary, Builder, Error, EventLog, Frames, MeasureLog, Model, Output, Simulation, SpaceTime,
};

use super::files::{Files, Wanted, is_stdout};
use super::length::Look;
use crate::options::FieldFile;
use crate::{Outcome, note};

/// A picture of more cells than this takes seconds.
const MANY_CELLS: u64 = 1 << 28;

pub struct Outputs {
    frames: Vec<Frames>,
    /// Whether the run was resumed between two pauses, so that its start is not one.
    skips_start: bool,
    last: Vec<Output>,
    /// The pictures of a 1-D run, which show all of it.
    history: Option<(SpaceTime, Vec<Output>)>,
    log: Option<MeasureLog>,
    events: Option<EventLog>,
    /// Whether values have left by ports, with no file to go to.
    has_unwritten: bool,
    /// Whether a picture shows the box of the live cells, which may be far larger than they are many.
    draws_box: bool,
}

impl Outputs {
    /// Finds the mistakes in files of the last generation before a model's levels have run.
    pub fn check_ahead(files: &Files, builder: &Builder, model: &Model) -> Outcome {
        for it in files.wanted(model)?.iter().filter(|it| !is_series(it)) {
            let checked = builder.check_output(it.output.clone());
            checked.map_err(|error| with_hint(error, it.file, files, model))?;
        }
        Ok(())
    }

    /// Fails now if any file could not be written later. About `rows` records are to come. A world
    /// that was resumed, after so many intervals of `--every`, goes on with its frames and measures.
    pub fn new(
        files: &Files,
        sim: &mut Simulation,
        rows: u64,
        resumed: Option<f64>,
    ) -> Outcome<Self> {
        let intervals = resumed.unwrap_or(0.0);
        let wanted = files.wanted(sim.model())?;
        // A PNG holds the last generation, unless nothing else could be meant by --every.
        let is_spare =
            files.every.is_some() && files.measures.is_none() && !wanted.iter().any(is_series);
        let (mut frames, mut last, mut diagrams) = (Vec::new(), Vec::new(), Vec::new());
        for it in &wanted {
            let (output, is_picture) = (it.output.clone(), it.output.is_picture());
            let is_diagram = is_picture && sim.size().sides().len() == 1;
            let extension = it.file.path.extension().unwrap_or_default();
            let moves =
                is_spare && is_picture && !is_diagram && extension.eq_ignore_ascii_case("png");
            let started = if is_stdout(it.file) {
                Frames::stream(sim, output, stdout()).map(|it| frames.push(it))
            } else if is_series(it) || moves {
                Frames::new(sim, output.first_frame(intervals.ceil() as u64))
                    .map(|it| frames.push(it))
            } else {
                let list = if is_diagram { &mut diagrams } else { &mut last };
                list.push(output.clone());
                sim.check_output(output)
            };
            started.map_err(|error| with_hint(error, it.file, files, sim.model()))?;
        }
        let history = (!diagrams.is_empty()).then(|| SpaceTime::new(sim, rows));
        let history = history.transpose()?.map(|history| (history, diagrams));
        if let Some((history, outputs)) = &history {
            (outputs.iter()).try_for_each(|output| history.check_output(output.clone()))?;
        }
        let log = files.measures.as_ref();
        let log = log
            .map(|path| match resumed {
                Some(_) => MeasureLog::resume(path, sim),
                None => MeasureLog::create(path, sim),
            })
            .transpose()?;
        let outputs = Self {
            events: files.outputs.as_ref().map(EventLog::create).transpose()?,
            skips_start: intervals.fract() > 0.0,
            has_unwritten: false,
            draws_box: sim.boundary() == Boundary::Grow
                && files.region.is_none()
                && last.iter().any(Output::is_picture),
            frames,
            last,
            history,
            log,
        };
        if files.every.is_some() && !outputs.records() {
            note(
                "note: --every has no effect without an animation, a name with %05d, or --measures",
            );
        }
        Ok(outputs)
    }

    /// Whether anything is written at a pause.
    pub fn records(&self) -> bool {
        !self.frames.is_empty() || self.history.is_some() || self.log.is_some()
    }

    /// Whether any frames have yet to learn the range of their values.
    pub fn need_range(&self) -> bool {
        self.frames.iter().any(Frames::needs_range)
    }

    /// Whether any have yet to learn which part of a world with no edge to show.
    pub fn need_region(&self) -> bool {
        self.frames.iter().any(Frames::needs_region)
    }

    pub fn tell_of_survey(&self) {
        note(match self.need_range() {
            true => {
                "note: stepping twice, first to find the frames' range of values; --range spares that"
            }
            false => {
                "note: stepping twice, first to find the box that the frames show; --region spares that"
            }
        });
    }

    pub fn survey(&mut self, sim: &mut Simulation) -> Outcome {
        Ok(self.frames.iter_mut().try_for_each(|it| it.survey(sim))?)
    }

    /// Records what has left by ports, and at a pause this generation. It gives `false` once the
    /// reader of stdout has gone.
    pub fn record(&mut self, sim: &mut Simulation, look: Look) -> Outcome<bool> {
        match (&mut self.events, sim.take_outputs()) {
            (Some(log), events) => log.record(&events)?,
            (None, events) => self.has_unwritten |= !events.is_empty(),
        }
        if std::mem::take(&mut self.skips_start) || look == Look::Batch {
            return Ok(true);
        }
        let mut closed = None;
        for (index, frames) in self.frames.iter_mut().enumerate() {
            match frames.record(sim) {
                Err(error) if is_closed_pipe(&error) => closed = Some(index),
                recorded => recorded?,
            }
        }
        if let Some(index) = closed {
            self.frames.remove(index);
        }
        if let Some((history, _)) = &mut self.history {
            history.record(sim)?;
        }
        if let Some(log) = &mut self.log {
            log.record(sim)?;
        }
        Ok(closed.is_none())
    }

    /// Writes every file that it can, so that one failure does not lose the whole run.
    pub fn finish(self, sim: &mut Simulation) -> Outcome {
        if self.draws_box && sim.size().cells() > MANY_CELLS {
            note(format_args!(
                "note: drawing all of the {} box around the live cells; --region picks a part",
                sim.size()
            ));
        }
        let mut results: Vec<_> = self.last.into_iter().map(|it| sim.save(it)).collect();
        if let Some((history, outputs)) = self.history {
            results.extend(outputs.into_iter().map(|output| history.save(output)));
        }
        results.extend(self.log.map(MeasureLog::finish));
        results.extend(self.events.map(EventLog::finish));
        if self.has_unwritten {
            note("note: values left by the model's output ports; --outputs FILE writes them");
        }
        for frames in self.frames {
            match frames.finish() {
                Ok(notes) => notes
                    .iter()
                    .for_each(|text| note(format_args!("note: {text}"))),
                Err(error) if is_closed_pipe(&error) => {}
                Err(error) => results.push(Err(error)),
            }
        }
        Ok(results.into_iter().collect::<Result<(), _>>()?)
    }
}

fn is_series(it: &Wanted) -> bool {
    is_stdout(it.file) || it.output.is_numbered() || it.output.is_animation()
}

fn is_closed_pipe(error: &Error) -> bool {
    matches!(error, Error::Io { cause, .. } if cause.kind() == ErrorKind::BrokenPipe)
}

/// Adds to a failure what the command line could have said instead.
fn with_hint(error: Error, file: &FieldFile, files: &Files, model: &Model) -> String {
    let (path, message) = (file.path.display(), error.to_string());
    let is_field = |name: &str| model.fields().iter().any(|it| it.name == name);
    let extension = file
        .path
        .extension()
        .unwrap_or_default()
        .to_ascii_lowercase();
    let hint = match &file.field {
        Some(name) if !is_field(name) && !name.contains(',') => {
            format!("for a file with `=` in its name, write ./{name}={path}")
        }
        _ if files.slice.is_none() && message.contains("one slice") => {
            "--slice z=0 names a slice".into()
        }
        _ if ["mp4", "webm", "mov", "mkv", "avi"]
            .iter()
            .any(|it| extension == *it) =>
        {
            format!("for a video, end the command with `--out - | ffmpeg -i - {path}`")
        }
        _ => return message,
    };
    format!("{message}\n  {hint}")
}
