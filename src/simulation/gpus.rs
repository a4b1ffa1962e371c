//! A world on GPUs: a part for each adapter, and each of those in as many more as its textures need.

use std::sync::Arc;

use super::EngineKind;
use super::choice::{Chosen, Wishes};
use crate::engine::Engine;
use crate::engine::gpu::{self, Device, Shape, Tuning};
use crate::engine::parts::{Cut, Parts};
use crate::plan::Plan;
use crate::{Error, Result};

/// The text that names every adapter.
const ALL: &str = "all";

/// The devices that were asked for. There is at least one.
pub(super) fn devices(wishes: &Wishes) -> Result<Vec<Arc<Device>>> {
    let (texts, open) = (&wishes.adapters, |text, place| {
        Device::open(text, place, wishes.default_limits)
    });
    match (&wishes.device, &texts[..]) {
        (Some(device), _) => Ok(vec![device.clone()]),
        (None, []) => Ok(vec![open(None, wishes.turn)?]),
        (None, [text]) if text.eq_ignore_ascii_case(ALL) => (0..gpu::adapter::find(None)?.len())
            .map(|place| open(None, place))
            .collect(),
        (None, _) => {
            let place = |index: usize| {
                let count = |some: &[String]| {
                    some.iter()
                        .filter(|it| it.eq_ignore_ascii_case(&texts[index]))
                        .count()
                };
                wishes.turn * count(texts) + count(&texts[..index])
            };
            (0..texts.len())
                .map(|index| open(Some(&texts[index]), place(index)))
                .collect()
        }
    }
}

pub(super) fn on_gpu(mut plan: Plan, wishes: &Wishes, reason: &str) -> Result<Chosen> {
    let devices = devices(wishes)?;
    let mut opener = Opener {
        wishes,
        shapes: Vec::new(),
        parts: 0,
    };
    let (engine, used): (Box<dyn Engine>, _) =
        match Cut::even(&mut plan, None, devices.len()).filter(|_| devices.len() > 1) {
            Some(cut) => {
                let (used, open) = (cut.owns.len(), |index: usize, plan| {
                    opener.open(&devices[index], plan)
                });
                (
                    Box::new(Parts::new(plan.program, cut, None, None, open)?),
                    used,
                )
            }
            None => (opener.open(&devices[0], plan)?, 1),
        };
    let reason = match (opener.parts, used) {
        (1, _) if devices.len() > 1 => {
            format!("{reason}; the grid is too small to share with the others")
        }
        (1, _) => reason.into(),
        (parts, 1) => format!("{reason}; the grid is in {parts} parts, to fit its textures"),
        (parts, _) => format!("{reason}; the grid is in {parts} parts, on {used} devices"),
    };
    Ok(Chosen {
        engine,
        kind: EngineKind::Gpu,
        adapter: Some(devices[0].adapter()),
        reason,
    })
}

struct Opener<'a> {
    wishes: &'a Wishes,
    /// The shape for each adapter and kind of layout so far, which spares each part a trial of its own.
    shapes: Vec<((String, bool), Shape)>,
    parts: usize,
}

impl Opener<'_> {
    fn open(&mut self, device: &Arc<Device>, mut plan: Plan) -> Result<Box<dyn Engine>> {
        if let Some((axis, count)) = gpu::overflow(device, &plan.layout)? {
            let size = plan.layout.domain.size;
            let is_smaller = |cut: &Cut| {
                (0..cut.owns.len()).all(|it| 8 * cut.held(it).count() <= 7 * size.extent()[axis])
            };
            let cut = Cut::even(&mut plan, Some(axis), count).filter(is_smaller).ok_or_else(|| {
                let problem = "the rule reaches too far for it to be cut into parts; use the `cpu` engine";
                Error::TooLarge(format!("a {size} grid is too large for this GPU's textures, and {problem}"))
            })?;
            return Ok(Box::new(Parts::new(
                plan.program,
                cut,
                None,
                None,
                |_, plan| self.open(device, plan),
            )?));
        }
        let key = (device.adapter().name, plan.layout.sliced);
        let shape = match self.shapes.iter().find(|it| it.0 == key) {
            Some((_, shape)) => *shape,
            None if self.wishes.tuning => {
                gpu::choose_shape(device, &mut plan, Tuning::On(self.wishes.generations))
            }
            None => gpu::choose_shape(device, &mut plan, Tuning::Off),
        };
        self.shapes.push((key, shape));
        self.parts += 1;
        let mut engine = Box::new(gpu::open(device.clone(), plan, shape)?);
        if !self.wishes.sleeping {
            engine.set_sleep(gpu::Sleep::Never)?;
        }
        Ok(engine)
    }
}
