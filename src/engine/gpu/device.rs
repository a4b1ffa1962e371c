//! A device whose every failure is an error, where wgpu by itself would panic.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};
use std::time::Duration;

use crate::engine::Adapter;
use crate::{Error, Result};

/// How often, and how long each time, to look for a callback that another thread may be running.
const LOOKS: u32 = 200;
const LOOK: Duration = Duration::from_millis(5);

/// The longest that a host's device is waited for at a time.
const HOSTS_WAIT: Duration = Duration::from_micros(500);

/// An open device: a host's, or one that all simulations on its adapter share.
pub(crate) struct Device {
    pub raw: wgpu::Device,
    pub(super) queue: wgpu::Queue,
    /// Where it was opened, unless it is a host's.
    adapter: Option<&'static wgpu::Adapter>,
    /// Which of that adapter's devices it is.
    round: usize,
    pub(super) info: wgpu::AdapterInfo,
    /// Whether it has only what every device has.
    pub(super) default_limits: bool,
    /// The first thing that went wrong outside [`Self::guarded`].
    fault: Arc<OnceLock<String>>,
}

static OPEN: Mutex<Vec<Weak<Device>>> = Mutex::new(Vec::new());

impl Device {
    /// The device of the adapter with this place among those that match. Past the last they come round
    /// again, each time with another device.
    pub(crate) fn open(
        adapter: Option<&str>,
        place: usize,
        default_limits: bool,
    ) -> Result<Arc<Self>> {
        let all = super::adapter::find(adapter)?;
        let (adapter, round) = (all[place % all.len()], place / all.len());
        let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
        open.retain(|device| device.strong_count() > 0);
        let suits = |device: &Arc<Self>| {
            device.adapter.is_some_and(|it| std::ptr::eq(it, adapter))
                && (device.round, device.default_limits) == (round, default_limits)
                && device.check().is_ok()
        };
        if let Some(device) = open.iter().filter_map(Weak::upgrade).find(suits) {
            return Ok(device);
        }
        let (info, mut descriptor) = (adapter.get_info(), wgpu::DeviceDescriptor::default());
        descriptor.label = Some("cellmill");
        descriptor.memory_hints = wgpu::MemoryHints::MemoryUsage;
        if !default_limits {
            descriptor.required_limits = adapter.limits();
            descriptor.required_features = adapter.features() & wgpu::Features::SUBGROUP;
        }
        let (raw, queue) = pollster::block_on(adapter.request_device(&descriptor))
            .map_err(|error| Error::Gpu(format!("cannot open {}: {error}", info.name)))?;
        let device = Arc::new(Self {
            adapter: Some(adapter),
            round,
            default_limits,
            ..Self::new(raw, queue)
        });
        let (raw, on_error, on_loss) = (&device.raw, device.fault.clone(), device.fault.clone());
        raw.on_uncaptured_error(Arc::new(move |error| _ = on_error.set(error.to_string())));
        raw.set_device_lost_callback(move |_, why| {
            _ = on_loss.set(format!("the device was lost. {why}"))
        });
        open.push(Arc::downgrade(&device));
        Ok(device)
    }

    /// A device as it is, with its callbacks left alone.
    pub(crate) fn new(raw: wgpu::Device, queue: wgpu::Queue) -> Self {
        Self {
            adapter: None,
            round: 0,
            info: raw.adapter_info(),
            default_limits: raw.limits() == wgpu::Limits::default(),
            fault: Arc::default(),
            raw,
            queue,
        }
    }

    pub(crate) fn adapter(&self) -> Adapter {
        super::adapter::describe_as(self.info.clone(), &self.raw.limits(), self.raw.features())
    }

    pub(crate) fn is_software(&self) -> bool {
        self.info.device_type == wgpu::DeviceType::Cpu
    }

    /// How many lanes can always shuffle with each other, if any can.
    pub(crate) fn subgroup_lanes(&self) -> Option<u32> {
        let lanes = self.info.subgroup_min_size.min(32);
        (self.raw.features().contains(wgpu::Features::SUBGROUP) && lanes >= 4).then_some(lanes)
    }

    pub(super) fn failed(&self, why: impl fmt::Display) -> Error {
        // Whatever fails on a lost device fails for that reason.
        let failure = || Error::Gpu(format!("{} failed: {why}", self.info.name));
        self.check().err().unwrap_or_else(failure)
    }

    pub(crate) fn check(&self) -> Result<()> {
        let is_lost = || self.adapter.is_none() && self.is_silent();
        let fault = self.fault.get().map(String::as_str);
        match fault.or_else(|| is_lost().then_some("the device was lost")) {
            Some(why) => Err(Error::Gpu(format!("{} failed: {why}", self.info.name))),
            None => Ok(()),
        }
    }

    /// Whether a mistake goes unreported, as all do on a lost device. A host's callback for a loss is
    /// its own, and wgpu has no other way to ask.
    fn is_silent(&self) -> bool {
        let scope = self.raw.push_error_scope(wgpu::ErrorFilter::Validation);
        _ = self.raw.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: 0,
            usage: wgpu::BufferUsages::empty(),
            mapped_at_creation: false,
        });
        pollster::block_on(scope.pop()).is_none()
    }

    /// Does something with the device. `what` is the subject of a message that memory ran out.
    pub(crate) fn guarded<T>(&self, what: &str, work: impl FnOnce() -> T) -> Result<T> {
        self.check()?;
        let scopes = push_scopes(&self.raw);
        // Some calls panic if the device is lost while they run.
        let result = catch_unwind(AssertUnwindSafe(work));
        let error = pop_scopes(scopes);
        self.check()?;
        match error {
            Some(wgpu::Error::OutOfMemory { .. }) => Err(Error::TooLarge(format!(
                "{what} does not fit in the memory of {}; use a smaller grid, or the `cpu` engine",
                self.info.name
            ))),
            Some(error) => Err(self.failed(error)),
            None => result.map_err(|_| self.failed("the device was lost")),
        }
    }

    /// Runs the callbacks of the work that is done, and waits for none.
    pub(super) fn poll(&self) -> Result<()> {
        let polled = self.guarded("the work", || self.raw.poll(wgpu::PollType::Poll))?;
        polled.map(drop).map_err(|error| self.failed(error))
    }

    /// Waits for a submission, or for all.
    pub(super) fn wait(&self, submission_index: Option<wgpu::SubmissionIndex>) -> Result<()> {
        let polled = self.guarded("the work", || {
            // A wait holds a lock that a host needs to present a frame, so there it is cut short.
            let timeout = self.adapter.is_none().then_some(HOSTS_WAIT);
            let latest = || timeout.map(|_| self.queue.submit([]));
            let wait = wgpu::PollType::Wait {
                submission_index: submission_index.or_else(latest),
                timeout,
            };
            loop {
                match self.raw.poll(wait.clone()) {
                    Err(wgpu::PollError::Timeout) => {}
                    polled => return polled,
                }
            }
        })?;
        polled.map(drop).map_err(|error| self.failed(error))
    }

    pub(super) fn buffer(&self, bytes: usize, usage: wgpu::BufferUsages) -> Result<wgpu::Buffer> {
        let is_read = usage.contains(wgpu::BufferUsages::MAP_READ);
        let descriptor = wgpu::BufferDescriptor {
            label: Some(if is_read {
                "cellmill read-back"
            } else {
                "cellmill"
            }),
            size: bytes as u64,
            usage,
            mapped_at_creation: false,
        };
        self.guarded("a buffer", || self.raw.create_buffer(&descriptor))
    }

    /// A buffer of zeros, for kernels to read and write.
    pub(super) fn storage(&self, bytes: usize) -> Result<wgpu::Buffer> {
        use wgpu::BufferUsages as Usages;
        self.buffer(bytes, Usages::STORAGE | Usages::COPY_SRC | Usages::COPY_DST)
    }

    /// A buffer that holds these words.
    pub(super) fn buffer_of(
        &self,
        words: &[u32],
        usage: wgpu::BufferUsages,
    ) -> Result<wgpu::Buffer> {
        let descriptor = wgpu::BufferDescriptor {
            label: None,
            size: size_of_val(words) as u64,
            usage,
            mapped_at_creation: true,
        };
        // `create_buffer_init` would panic on a lost device.
        let made = self.guarded("a buffer", || {
            let buffer = self.raw.create_buffer(&descriptor);
            let view = buffer.get_mapped_range_mut(..);
            view.map(|mut view| view.copy_from_slice(bytemuck::cast_slice(words)))?;
            buffer.unmap();
            Ok(buffer)
        })?;
        made.map_err(|error: wgpu::MapRangeError| self.failed(error))
    }

    /// Waits for what a callback sends once some work is done, or gives `None` if the work was
    /// dropped. If the work is in a host's encoder, it may not have been submitted.
    pub(super) fn expect<T>(&self, callback: &Receiver<T>, is_hosts: bool) -> Result<Option<T>> {
        if let Ok(sent) = callback.try_recv() {
            return Ok(Some(sent));
        }
        for _ in 0..if is_hosts { LOOKS } else { u32::MAX } {
            self.wait(None)?;
            match callback.recv_timeout(LOOK) {
                Err(RecvTimeoutError::Timeout) => {}
                received => return Ok(received.ok()),
            }
        }
        Err(Error::Argument(
            "the encoder that `record` filled has not been submitted; submit it first".into(),
        ))
    }
}

fn push_scopes(device: &wgpu::Device) -> [wgpu::ErrorScopeGuard; 3] {
    use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
    [Internal, Validation, OutOfMemory].map(|filter| device.push_error_scope(filter))
}

/// The error of the last scope that has one.
fn pop_scopes(scopes: [wgpu::ErrorScopeGuard; 3]) -> Option<wgpu::Error> {
    let errors = scopes.into_iter().rev();
    errors.fold(None, |error, scope| {
        error.or(pollster::block_on(scope.pop()))
    })
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.info.name).finish()
    }
}
