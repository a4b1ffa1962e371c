//! Frames of a run. The stepping thread only copies packed cells into a short queue; a thread for
//! each output draws, encodes and writes them.

use std::io::{BufWriter, Write};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::JoinHandle;
use std::{fmt, io};

use super::still::Still;
use super::{Format, Job, Output};
use crate::formats::export::{Animation, Image};
use crate::grid::{Domain, Rect, ensure_memory};
use crate::program::Program;
use crate::{Error, Result, Simulation};

/// The least and the most frames that may wait to be encoded; between these, as many as fit in
/// [`QUEUE_BYTES`]. One slow sync can last for several frames, and should not hold up stepping.
const QUEUE: [u64; 2] = [3, 16];
const QUEUE_BYTES: u64 = 16 << 20;

/// A frame and its range, or `None` after the last. A queue that closes before that was abandoned.
type Message = Option<(Still, [f64; 2])>;

/// Numbered files or an animation, which are encoded while the simulation goes on.
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// # std::env::set_current_dir(&folder).unwrap();
/// # use cellmill::{Frames, Model, Output, Simulation};
/// # let mut sim = Simulation::builder(&Model::builtin("life")?).size([32, 32]).build()?;
/// let mut frames = Frames::new(&mut sim, Output::new("life.gif").fps(20.0))?;
/// for _ in 0..100 {
///     frames.record(&mut sim)?;
///     sim.step(1)?;
/// }
/// frames.finish()?;
/// # Ok::<(), cellmill::Error>(())
/// ```
///
/// All frames share one range of values: that of [`Output::range`], or else one that covers every
/// [`Self::survey`] and the first frame. In a world with no edge they likewise share one box: that of
/// [`View::region`](crate::View::region), or else one around all the live cells that those saw.
///
/// A numbered file appears as soon as it is whole. An animation appears at [`Self::finish`]; until
/// then, and if this is dropped, any old file is untouched.
pub struct Frames {
    job: Arc<Job>,
    world: (Arc<Program>, (Domain, usize)),
    range: Option<[f64; 2]>,
    /// In a world with no edge, the box that they show; and whether live cells have been outside it.
    window: Option<Rect>,
    is_cropped: bool,
    recorded: u64,
    /// Until it has been finished or has failed.
    worker: Option<Worker>,
}

struct Worker {
    queue: SyncSender<Message>,
    /// It gives the range that the frames' values had, if that was not given.
    thread: JoinHandle<Result<Option<[f64; 2]>>>,
}

/// A world's grid, and the number of its fields with the hidden ones.
fn shape(simulation: &Simulation) -> (Domain, usize) {
    let setup = &simulation.setup;
    (setup.domain, setup.program.fields.len())
}

/// Whether each rank writes its own slab of a frame, so that none is copied for the queue.
fn is_written_by_ranks(job: &Job, simulation: &Simulation) -> bool {
    simulation.wishes.has_ranks()
        && simulation.setup.plane.is_none()
        && matches!(job.format, Format::Npy)
}

impl Frames {
    /// Starts a series of files in any format, if the name has a place for the
    /// number such as `%05d`; or else a `.gif`, `.y4m`, or animated `.apng` or `.png`.
    pub fn new(simulation: &mut Simulation, output: impl Into<Output>) -> Result<Self> {
        let output: Output = output.into();
        let first = output.frame_path(0);
        let format = match Format::of(&output.path)? {
            format if first.is_some() => format,
            format @ Format::Moving(_) => format,
            Format::Png => Format::Moving(Animation::Apng),
            _ => {
                let problem = "frames go to a .gif, .apng or .y4m, or to a name with %05d in it";
                return Err(Error::file(&output.path, problem));
            }
        };
        let is_numbered = first.is_some();
        let first = first.unwrap_or_else(|| output.path.clone());
        let window = simulation.window_of(output.view)?;
        let job = Job::new(format, output, &simulation.scene(window))?;
        job.check_place(&first)?;
        Self::start(simulation, job, move |job, frames| match format {
            Format::Moving(animation) if !is_numbered => {
                animation.save(&job.output.path, job.output.fps, images(frames))
            }
            _ => (0..).zip(frames).try_for_each(|(number, frame)| {
                let ((still, range), path) = (frame?, job.output.frame_path(number));
                (still.job).write(&mut still.scene(), range, &path.unwrap_or_default())
            }),
        })
    }

    /// Starts a Y4M stream, such as ffmpeg reads from a pipe. The output's path is only the name
    /// that errors call it by.
    pub fn stream(
        simulation: &mut Simulation,
        output: impl Into<Output>,
        writer: impl Write + Send + 'static,
    ) -> Result<Self> {
        let (output, format): (Output, _) = (output.into(), Format::Moving(Animation::Y4m));
        let window = simulation.window_of(output.view)?;
        let job = Job::new(format, output, &simulation.scene(window))?;
        Self::start(simulation, job, |job, frames| {
            let (output, mut writer) = (&job.output, BufWriter::new(writer));
            Animation::Y4m.encode(&output.path, &mut writer, output.fps, images(frames))
        })
    }

    fn start(
        simulation: &mut Simulation,
        job: Job,
        write: impl FnOnce(&Job, &mut Arrivals) -> Result<()> + Send + 'static,
    ) -> Result<Self> {
        let window = simulation.window_of(job.output.view)?;
        let scene = simulation.scene(window);
        let (bytes, window) = (Still::bytes(&job, &scene), scene.window.map(|it| it.1));
        drop(scene);
        let bytes = if is_written_by_ranks(&job, simulation) {
            0
        } else {
            bytes / simulation.wishes.store().shares()
        };
        let places = (QUEUE_BYTES / bytes.max(1)).clamp(QUEUE[0], QUEUE[1]);
        ensure_queue(&job, places, bytes)?;
        let (job, (queue, messages)) = (Arc::new(job), sync_channel(places as usize));
        let mut arrivals = Arrivals {
            job: job.clone(),
            messages,
            seen: None,
        };
        let thread = std::thread::Builder::new().name("cellmill frames".into());
        let thread = thread
            .spawn(move || write(&arrivals.job.clone(), &mut arrivals).map(|()| arrivals.seen));
        let thread = thread.map_err(|cause| Error::writing(&job.output.path, cause))?;
        Ok(Self {
            world: (simulation.model.program().clone(), shape(simulation)),
            range: job.known_range,
            window,
            is_cropped: false,
            recorded: 0,
            worker: Some(Worker { queue, thread }),
            job,
        })
    }

    /// Whether the range of values is still open: the frames depend on one, none was given, and
    /// none has been recorded.
    pub fn needs_range(&self) -> bool {
        self.job.needs_range && self.recorded == 0
    }

    /// Whether the box that they show is still open: the world has no edge, no region was given, and
    /// no frame has been recorded.
    pub fn needs_region(&self) -> bool {
        self.follows_cells() && self.recorded == 0
    }

    fn follows_cells(&self) -> bool {
        self.window.is_some() && self.job.output.view.region.is_none()
    }

    /// Widens the range and the box to hold the cells as they are now, if those are still open.
    /// Within [`Simulation::rehearse`], or on a twin of the world, this finds those of frames to come.
    pub fn survey(&mut self, simulation: &mut Simulation) -> Result<()> {
        let (program, own) = &self.world;
        if !Arc::ptr_eq(program, simulation.model.program()) || *own != shape(simulation) {
            return Err(Error::Argument(
                "these frames are of another model or grid".into(),
            ));
        }
        let live = self
            .follows_cells()
            .then(|| simulation.chosen.engine.bounds());
        let wider = live.flatten().zip(self.window).map(|it| it.0.hull(it.1));
        match wider.filter(|_| wider != self.window) {
            Some(_) if self.recorded > 0 => self.is_cropped = true,
            Some(_) => {
                let scene = simulation.scene(wider);
                let job = Job::new(self.job.format, self.job.output.clone(), &scene)?;
                ensure_queue(&job, QUEUE[1], Still::bytes(&job, &scene))?;
                (self.job, self.window) = (job.into(), wider);
            }
            None => {}
        }
        if self.needs_range() {
            let own = self.job.range(&mut simulation.scene(self.window))?;
            self.range = union(self.range, own);
        }
        Ok(())
    }

    /// Adds the cells as they are now. It waits only while the queue is full, and reports a failure
    /// to write an earlier frame, after which no more are taken.
    pub fn record(&mut self, simulation: &mut Simulation) -> Result<()> {
        self.survey(simulation)?;
        simulation.note_unfinite()?;
        if is_written_by_ranks(&self.job, simulation) {
            let path = self
                .job
                .output
                .frame_path(self.recorded)
                .unwrap_or_default();
            self.recorded += 1;
            return self.job.write(&mut simulation.scene(None), [0.0; 2], &path);
        }
        let frame = (
            Still::take(&self.job, simulation, self.window)?,
            self.range.unwrap_or_default(),
        );
        self.recorded += 1;
        match &self.worker {
            Some(worker) if worker.queue.send(Some(frame)).is_ok() => Ok(()),
            _ => self.join().map(drop),
        }
    }

    /// Waits for every frame to be written. It gives what may surprise a person, a clause each:
    /// values that left a range which was not given, and files left from a longer run.
    pub fn finish(mut self) -> Result<Vec<String>> {
        if let Some(worker) = &self.worker {
            // If the thread has ended, joining it tells why.
            let _ = worker.queue.send(None);
        }
        let (seen, path) = (self.join()?, &self.job.output.path);
        let [low, high] = self.range.unwrap_or_default();
        let beyond = seen.filter(|&[least, most]| least < low || most > high);
        let clipped = beyond.map(|[least, most]| {
            format!(
                "the frames of {} have the range {low}..{high}, but their values ran from {least} to {most}",
                path.display()
            )
        });
        let stale = self
            .job
            .output
            .frame_path(self.recorded)
            .filter(|next| next.exists());
        let stale = stale.map(|next| {
            format!(
                "{} and any frames after it are left from an earlier run",
                next.display()
            )
        });
        let cropped = self.is_cropped.then(|| {
            let path = path.display();
            format!("live cells went outside the box that the frames of {path} show")
        });
        Ok(clipped.into_iter().chain(cropped).chain(stale).collect())
    }

    fn join(&mut self) -> Result<Option<[f64; 2]>> {
        let Some(Worker { queue, thread }) = self.worker.take() else {
            return Err(Error::file(
                &self.job.output.path,
                "an earlier frame could not be written",
            ));
        };
        drop(queue);
        (thread.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

/// Waits for the thread, so that no temporary file outlives the program.
impl Drop for Frames {
    fn drop(&mut self) {
        if let Some(Worker { queue, thread }) = self.worker.take() {
            drop(queue);
            let _ = thread.join();
        }
    }
}

impl fmt::Debug for Frames {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Frames")
            .field("output", &self.job.output)
            .field("recorded", &self.recorded)
            .finish_non_exhaustive()
    }
}

/// The far end of the queue.
struct Arrivals {
    job: Arc<Job>,
    messages: Receiver<Message>,
    seen: Option<[f64; 2]>,
}

impl Iterator for Arrivals {
    type Item = Result<(Still, [f64; 2])>;

    fn next(&mut self) -> Option<Self::Item> {
        let job = &self.job;
        let Ok(message) = self.messages.recv() else {
            return Some(Err(Error::writing(
                &job.output.path,
                io::ErrorKind::Interrupted,
            )));
        };
        let (still, range) = message?;
        let own = job
            .needs_range
            .then(|| still.scene().range(job.field, still.job.rect));
        Some(own.transpose().map(|own| {
            self.seen = union(self.seen, own.flatten());
            (still, range)
        }))
    }
}

fn images(frames: &mut Arrivals) -> impl Iterator<Item = Result<Image>> {
    frames.map(|frame| frame.and_then(|(it, range)| it.job.image(&mut it.scene(), range)))
}

/// Fails unless there is memory for a queue of this many frames, of so many bytes each.
fn ensure_queue(job: &Job, places: u64, bytes: u64) -> Result<()> {
    let what = format!("the queue of frames for {}", job.output.path.display());
    // One more is being taken, and one encoded.
    ensure_memory(bytes.saturating_mul(places + 2), &what)
}

fn union(a: Option<[f64; 2]>, b: Option<[f64; 2]>) -> Option<[f64; 2]> {
    (a.into_iter().chain(b)).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
}
