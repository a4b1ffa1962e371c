//! A simulation on a thread of its own, for a host that must never wait for it.

mod clock;
mod worker;

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use self::worker::{Order, Watcher, Worker};
use crate::{Edit, Edited, Error, Model, Pending, Result, Simulation, Value};

const STOPPED: &str = "the runner has stopped";

/// Steps a [`Simulation`] on its own thread. It starts paused.
///
/// Each method sends a message and returns at once. Messages take effect between generations, each
/// after the one before is done, and their replies may be kept or dropped.
///
/// ```
/// use std::time::Duration;
/// use cellmill::{Edit, Model, Runner, Simulation};
///
/// let sim = Simulation::builder(&Model::builtin("life")?).size([64, 64]).build()?;
/// let runner = Runner::new(sim)?;
/// let frames = runner.watch(Duration::from_millis(16), |sim| sim.picture());
/// runner.step(10);
/// let painted = runner.edit(Edit::disc([32, 32], 5).set("alive", true));
/// runner.pace(Duration::from_millis(100), 2.0);   // twenty generations a second
/// runner.run();
///
/// if let Some(picture) = frames.try_take() {
///     assert_eq!(picture?.width(), 64);
/// }
/// assert!(painted.wait()?.cells() > 0);
/// assert!(runner.stop()?.generation() >= 10);
/// # Ok::<(), cellmill::Error>(())
/// ```
pub struct Runner {
    orders: mpsc::Sender<Order>,
    /// Set to have the thread leave whatever it has yet to do.
    is_dropped: Arc<AtomicBool>,
    thread: Option<JoinHandle<Simulation>>,
}

/// The newest of the frames that a [`Runner`] makes. Dropping it ends them.
pub struct Feed<T>(Arc<Mutex<Option<Result<T>>>>);

impl<T> Feed<T> {
    /// The newest frame, unless it has been taken. Those before it are gone.
    pub fn try_take(&self) -> Option<Result<T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

impl Runner {
    /// Starts the thread.
    pub fn new(sim: Simulation) -> Result<Self> {
        let ((orders, inbox), is_dropped) = (mpsc::channel(), Arc::new(AtomicBool::new(false)));
        let worker = Worker::new(sim, is_dropped.clone());
        let thread = thread::Builder::new().name("cellmill runner".into());
        let thread = thread.spawn(move || worker.work(&inbox));
        let thread =
            thread.map_err(|why| Error::Stopped(format!("cannot start the runner: {why}")))?;
        Ok(Self {
            orders,
            is_dropped,
            thread: Some(thread),
        })
    }

    /// Steps on and on, at the [pace](Self::pace). The reply comes when the run ends: the generation
    /// at which it was paused, or the error that paused it.
    pub fn run(&self) -> Pending<u64> {
        self.send(Order::Run)
    }

    /// Ends a run. The reply is the generation.
    pub fn pause(&self) -> Pending<u64> {
        self.send(Order::Pause)
    }

    /// Runs this many generations at full speed, before any later message. The reply is the
    /// generation after them.
    pub fn step(&self, generations: u64) -> Pending<u64> {
        self.send(|reply| Order::Step(generations, reply))
    }

    /// Paces runs to a multiple of real time, in which a generation lasts `generation`. Zero, which
    /// is the default, is full speed. A run that falls behind does not make up for it later.
    pub fn pace(&self, generation: Duration, multiple: f64) -> Pending<()> {
        self.send(|reply| Order::Pace(generation, multiple, reply))
    }

    /// As [`Simulation::edit`].
    pub fn edit(&self, edit: Edit) -> Pending<Edited> {
        self.call(move |sim| sim.edit(&edit))
    }

    /// As [`Simulation::set`].
    pub fn set(&self, param: impl Into<String>, value: impl Into<Value>) -> Pending<()> {
        let (param, value) = (param.into(), value.into());
        self.call(move |sim| sim.set(&param, value))
    }

    /// As [`Simulation::swap_later`]. A run goes on under the old rule while the new one compiles,
    /// and later messages wait for it.
    pub fn swap(&self, model: impl FnOnce() -> Result<Model> + Send + 'static) -> Pending<()> {
        self.send(|reply| Order::Swap(Box::new(model), reply))
    }

    /// Does anything else with the simulation. If `job` panics, the runner stops.
    pub fn call<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Simulation) -> Result<T> + Send + 'static,
    ) -> Pending<T> {
        self.send(|reply| Order::Call(Box::new(move |sim| _ = reply.send(job(sim)))))
    }

    /// Has `frame` called now and whenever the world may have changed, but at most once in `interval`.
    /// It may take a picture or measures, or draw in a texture. The runner never waits for the host.
    pub fn watch<T: Send + 'static>(
        &self,
        interval: Duration,
        mut frame: impl FnMut(&mut Simulation) -> Result<T> + Send + 'static,
    ) -> Feed<T> {
        let feed = Feed(Arc::default());
        let slot = Arc::downgrade(&feed.0);
        let publish = move |sim: &mut Simulation| {
            let Some(slot) = slot.upgrade() else {
                return false;
            };
            let new = frame(sim);
            // The old frame is dropped once the lock is free.
            let _old = slot
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .replace(new);
            true
        };
        _ = (self.orders).send(Order::Watch(Watcher::new(interval, Box::new(publish))));
        feed
    }

    /// Waits for every message that was sent, and gives the simulation back. To drop a runner is
    /// to stop it without those, which waits only for the generation or the closure in hand.
    pub fn stop(mut self) -> Result<Simulation> {
        self.join()
            .ok_or_else(|| Error::Stopped(format!("{STOPPED}, since a closure panicked")))
    }

    fn join(&mut self) -> Option<Simulation> {
        _ = self.orders.send(Order::Stop);
        self.thread.take()?.join().ok()
    }

    fn send<T: Send + 'static>(
        &self,
        order: impl FnOnce(mpsc::Sender<Result<T>>) -> Order,
    ) -> Pending<T> {
        let (reply, pending) = Pending::channel(STOPPED);
        // If the thread has gone, so has `reply`, and the answer says so.
        _ = self.orders.send(order(reply));
        pending
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        self.is_dropped.store(true, Ordering::Relaxed);
        self.join();
    }
}

impl fmt::Debug for Runner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Runner").finish_non_exhaustive()
    }
}

impl<T> fmt::Debug for Feed<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Feed").finish_non_exhaustive()
    }
}
