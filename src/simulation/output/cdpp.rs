//! The files in which CD++ tells of a run, and which its viewers read.

use std::io::{self, BufWriter, Stdout, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{fmt, mem};

use rustc_hash::FxHashMap;

use crate::devs::{Publication, Time};
use crate::formats::atomic::AtomicFile;
use crate::grid::Rect;
use crate::import::cdpp::Facade;
use crate::import::cdpp::ast::{Space, cell_at, index_of, tuple};
use crate::import::cdpp::facade::indices;
use crate::import::cdpp::text::shortest;
use crate::{Error, Result, Simulation};

/// What a file of a [`CdppLog`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CdppFormat {
    /// The values that leave `[top]`, as CD++'s `-o` has them.
    Outputs,
    /// Each value that a cell publishes, as a `Mensaje Y` line of version 2's `.log`.
    Log,
    /// Version 3's log: an index, and beside it a file for each cell space, which starts with the
    /// initial values.
    IndexedLog,
    /// The grid's start and each of its publications, in tab-separated columns and with every digit.
    Table,
}

/// Writes CD++'s files while a CD++ model runs. They appear when [`Self::finish`] is called.
///
/// Any format but [`CdppFormat::Outputs`] takes the place of [`Simulation::on_publication`]'s observer.
pub struct CdppLog(Arc<Mutex<Files>>);

struct Files {
    facade: Arc<Facade>,
    /// By the name of each space: its index, and its number among CD++'s processors, less one for
    /// version 2. Its cells have the numbers after it.
    spaces: FxHashMap<String, (usize, usize)>,
    /// The width of a value, and its decimals.
    digits: [usize; 2],
    open: Vec<File>,
    /// The first one, which an observer cannot return.
    failure: Option<Error>,
}

struct File {
    format: CdppFormat,
    /// The one space whose cells it has, if it does not have all.
    space: Option<usize>,
    path: PathBuf,
    sink: Sink,
}

enum Sink {
    File(AtomicFile),
    Stdout(BufWriter<Stdout>),
}

impl File {
    fn create(format: CdppFormat, space: Option<usize>, path: &Path) -> Result<Self> {
        let sink = match path == Path::new("-") {
            true => Sink::Stdout(BufWriter::new(io::stdout())),
            false => Sink::File(AtomicFile::create(path)?),
        };
        Ok(Self {
            format,
            space,
            path: path.into(),
            sink,
        })
    }

    fn line(&mut self, text: fmt::Arguments) -> Result<()> {
        let written = match &mut self.sink {
            Sink::File(file) => writeln!(file, "{text}"),
            Sink::Stdout(out) => writeln!(out, "{text}"),
        };
        written.map_err(|cause| Error::writing(&self.path, cause))
    }

    fn commit(self) -> Result<()> {
        match self.sink {
            Sink::File(file) => file.commit(),
            Sink::Stdout(mut out) => out
                .flush()
                .map_err(|cause| Error::writing(&self.path, cause)),
        }
    }
}

fn lock(files: &Mutex<Files>) -> MutexGuard<'_, Files> {
    files.lock().unwrap_or_else(PoisonError::into_inner)
}

impl CdppLog {
    /// Starts these files for a simulation that has not yet run. The path `-` is standard output.
    /// In CD++ a value has a `width` of 12, with 5 `decimals`.
    pub fn create(
        simulation: &mut Simulation,
        files: &[(CdppFormat, PathBuf)],
        width: u8,
        decimals: u8,
    ) -> Result<Self> {
        let facade = simulation.setup.cdpp.clone().ok_or_else(|| {
            Error::Argument(format!(
                "`{}` is not a CD++ model, so it has no such log",
                simulation.model.name()
            ))
        })?;
        let (mut spaces, mut number) = (FxHashMap::default(), 1);
        for (index, space) in facade.system.spaces.iter().enumerate() {
            spaces.insert(space.name.clone(), (index, number));
            number += 1 + space.dim.iter().product::<usize>();
        }
        let mut all = Files {
            facade,
            spaces,
            digits: [width, decimals].map(usize::from),
            open: Vec::new(),
            failure: None,
        };
        for (format, path) in files {
            all.start(simulation, *format, path)?;
        }
        let log = Self(Arc::new(Mutex::new(all)));
        if files
            .iter()
            .any(|(format, _)| *format != CdppFormat::Outputs)
        {
            let files = log.0.clone();
            simulation.on_publication(move |publication| lock(&files).publish(publication))?;
        }
        Ok(log)
    }

    /// Takes the simulation's outputs, and fails if any file could not be written. In a long run,
    /// call it from time to time.
    pub fn record(&mut self, simulation: &mut Simulation) -> Result<()> {
        let (events, mut files) = (simulation.take_outputs(), lock(&self.0));
        let digits = files.digits;
        for file in files
            .open
            .iter_mut()
            .filter(|it| it.format == CdppFormat::Outputs)
        {
            for event in &events {
                let (time, value) = (split(event.time).0, Column(event.value, digits));
                file.line(format_args!("{time} {} {value}", event.port))?;
            }
        }
        files.failure.take().map_or(Ok(()), Err)
    }

    /// Records what is left, and puts the files in their places.
    pub fn finish(mut self, simulation: &mut Simulation) -> Result<()> {
        self.record(simulation)?;
        let open = mem::take(&mut lock(&self.0).open);
        open.into_iter().try_for_each(File::commit)
    }
}

/// A simulation keeps its observer, and must not keep unfinished files too.
impl Drop for CdppLog {
    fn drop(&mut self) {
        lock(&self.0).open.clear();
    }
}

impl fmt::Debug for CdppLog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CdppLog").finish_non_exhaustive()
    }
}

impl Files {
    fn start(
        &mut self,
        simulation: &mut Simulation,
        format: CdppFormat,
        path: &Path,
    ) -> Result<()> {
        let facade = self.facade.clone();
        match format {
            CdppFormat::Outputs | CdppFormat::Log => {
                self.open.push(File::create(format, None, path)?)
            }
            CdppFormat::Table => {
                let (mut file, space) = (
                    File::create(format, Some(facade.shown), path)?,
                    facade.space(),
                );
                file.line(format_args!("time_ms\tcell\tvalue"))?;
                initial_values(simulation, &facade, (facade.shown, 0), |cell, value| {
                    if value.to_bits() == space.start.value.to_bits() {
                        return Ok(());
                    }
                    let cell = bare(&cell_at(cell, &space.dim));
                    file.line(format_args!("-1\t{cell}\t{}", shortest(value)))
                })?;
                self.open.push(file);
            }
            CdppFormat::IndexedLog => {
                let name = path.file_name().filter(|_| path != Path::new("-"));
                let name = name
                    .ok_or_else(|| Error::file(path, "a log with an index needs a file's name"))?;
                let mut index = File::create(format, Some(usize::MAX), path)?;
                index.line(format_args!("[logfiles]"))?;
                for (at, space) in facade.system.spaces.iter().enumerate() {
                    let number = self.spaces[&space.name].1;
                    let name = format!("{}{number:02}", name.display());
                    index.line(format_args!("{} : {name}", space.name))?;
                    let mut file = File::create(format, Some(at), &path.with_file_name(name))?;
                    for (port, field) in space.ports.iter().enumerate() {
                        initial_values(simulation, &facade, (at, port), |cell, value| {
                            let (time, cell) = (Duration::ZERO, &cell_at(cell, &space.dim));
                            let publication = Publication {
                                time,
                                space: &space.name,
                                cell,
                                field,
                                value,
                            };
                            file.publish(&publication, space, number, self.digits)
                        })?;
                    }
                    self.open.push(file);
                }
                self.open.push(index);
            }
        }
        Ok(())
    }

    fn publish(&mut self, publication: &Publication) {
        let (index, number) = self.spaces[publication.space];
        let space = &self.facade.system.spaces[index];
        let mut files = self
            .open
            .iter_mut()
            .filter(|file| file.space.is_none_or(|it| it == index));
        if self.failure.is_none() {
            self.failure = files
                .try_for_each(|file| file.publish(publication, space, number, self.digits))
                .err();
        }
    }
}

impl File {
    fn publish(
        &mut self,
        publication: &Publication,
        space: &Space,
        number: usize,
        digits: [usize; 2],
    ) -> Result<()> {
        let Publication {
            time,
            space: name,
            cell,
            field,
            value,
        } = *publication;
        let port = |prefix: &str| {
            if field == "out" {
                String::new()
            } else {
                format!("{prefix}{field}")
            }
        };
        let ((clock, fraction), column) = (split(time), Column(value, digits));
        let own = number + 1 + index_of(cell, &space.dim);
        match self.format {
            CdppFormat::Outputs => Ok(()),
            CdppFormat::Log => self.line(format_args!(
                "Mensaje Y / {clock} / {name}{}({:02}) / out{} / {column} para {name}({:02})",
                tuple(cell),
                own + 1,
                port("_"),
                number + 1
            )),
            CdppFormat::IndexedLog => self.line(format_args!(
                "0 / L / Y / {clock}:{fraction} / {name}{}({own:02}) / out{} / {column} \
                 / {name}({number:02})",
                tuple(cell),
                port("_")
            )),
            CdppFormat::Table => {
                let decimals = if fraction == 0.0 {
                    ""
                } else {
                    &format!("{fraction:.6}")[1..]
                };
                let whole = time.as_millis();
                self.line(format_args!(
                    "{whole}{decimals}\t{}{}\t{}",
                    bare(cell),
                    port("~"),
                    shortest(value)
                ))
            }
        }
    }
}

/// Gives one port's values at the start, in cell order. The grid's may have come from the caller.
fn initial_values(
    simulation: &mut Simulation,
    facade: &Facade,
    (index, port): (usize, usize),
    mut take: impl FnMut(usize, f64) -> Result<()>,
) -> Result<()> {
    let space = &facade.system.spaces[index];
    if index != facade.shown {
        let cells = space.dim.iter().product();
        crate::grid::ensure_memory(8 * cells as u64, "a log's initial values")?;
        let mut values = vec![space.start.value; cells];
        space.each_start(|cell, value| values[cell] = value)?;
        return (0..)
            .zip(values)
            .try_for_each(|(cell, value)| take(cell, value));
    }
    for band in Rect::whole(simulation.size()).slices(1) {
        let patch = simulation.chosen.engine.read(port, band)?;
        let mut cells = Vec::from_iter(indices(&space.dim, band).zip(patch.doubles()));
        cells.sort_by_key(|it| it.0);
        cells
            .into_iter()
            .try_for_each(|(cell, value)| take(cell, value))?;
    }
    Ok(())
}

/// Coordinates with no brackets.
fn bare(cell: &[usize]) -> String {
    tuple(cell).trim_matches(['(', ')']).into()
}

/// A time's whole milliseconds, and the fraction of one that is left.
fn split(time: Duration) -> (Time, f64) {
    let rest = time.subsec_nanos() % 1_000_000;
    (
        Time(time - Duration::from_nanos(rest.into())),
        f64::from(rest) / 1e6,
    )
}

/// A value, with its width and its decimals.
struct Column(f64, [usize; 2]);

impl fmt::Display for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self(value, [width, _]) if value.is_nan() => write!(f, "{:>width$}", "?"),
            Self(value, [width, decimals]) => write!(f, "{value:width$.decimals$}"),
        }
    }
}
