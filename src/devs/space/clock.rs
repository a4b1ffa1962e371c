//! Copies out what a space is waiting for, and puts it into a new one, whichever ledger each keeps.

use super::{Delay, Due, Rule, Space};
use crate::devs::{Clock, Nanos, SpaceClock};
use crate::{Error, Result};

impl<R: Rule> Space<R> {
    /// What its cells show is left out if it `is_grid`, since a snapshot has that already.
    pub fn clock(&mut self, is_grid: bool) -> SpaceClock {
        self.ledger.take_woken(&mut self.roused);
        self.roused.sort_unstable();
        self.roused.dedup();
        let bits = |values: &Vec<R::Value>| values.iter().map(|&it| R::bits(it)).collect();
        let mut clock = SpaceClock {
            values: self.values.iter().filter(|_| !is_grid).map(bits).collect(),
            roused: self.roused.clone(),
            is_all_awake: self.is_all_awake,
            is_stirred: self.is_stirred,
            instant: (self.instant.time, self.instant.rounds),
            private: self.rule.private(),
            ..SpaceClock::default()
        };
        for (layer, (results, values)) in self.results.iter().zip(&self.values).enumerate() {
            let pairs = results.iter().zip(values).enumerate();
            let unlike = pairs.filter(|(_, (result, value))| R::bits(**result) != R::bits(**value));
            (clock.results).extend(unlike.map(|(cell, (it, _))| (cell, layer, R::bits(*it))));
        }
        for cell in 0..self.lattice().cells() {
            self.ledger.visit(cell, &mut |time, due| match due {
                Due::Value(layer, value) => clock.queued.push((cell, layer, time, R::bits(value))),
                Due::Timer(timer) => clock.timers.push((cell, timer, time)),
            });
        }
        clock
    }

    /// Makes a space that has not run wait for the same as one did at the time `now`.
    pub fn set_clock(&mut self, clock: &SpaceClock, now: Nanos) -> Result<()> {
        let (cells, layers) = (self.lattice().cells(), &self.layout.layers);
        let ensure = |holds: bool| holds.then_some(()).ok_or_else(Clock::misfit);
        let value = |layer: usize, bits: u64| {
            ensure(layer < layers.len())?;
            self.rule.value(layer, bits).ok_or_else(Clock::misfit)
        };
        let is_ahead = |cell: usize, time: Nanos| cell < cells && (now..Nanos::MAX).contains(&time);
        for (layer, all) in clock.values.iter().enumerate() {
            ensure(all.len() == cells)?;
            let all = all.iter().map(|&bits| value(layer, bits));
            self.values[layer] = all.collect::<Result<_, Error>>()?;
        }
        for (results, values) in self.results.iter_mut().zip(&self.values) {
            results
                .iter_mut()
                .zip(values)
                .for_each(|(to, it)| *to = *it);
        }
        for &(cell, layer, bits) in &clock.results {
            let result = value(layer, bits)?;
            *self.results[layer]
                .get_mut(cell)
                .ok_or_else(Clock::misfit)? = result;
        }
        for &(cell, layer, time, bits) in &clock.queued {
            let queued = value(layer, bits)?;
            ensure(is_ahead(cell, time) && !matches!(layers[layer].delay, Delay::Inertial(_)))?;
            self.ledger.queue(cell, layer, queued, time)?;
        }
        for &(cell, timer, time) in &clock.timers {
            let is_known = layers.iter().any(|it| it.delay == Delay::Inertial(timer));
            ensure(is_ahead(cell, time) && is_known)?;
            self.ledger.set_timer(cell, timer, time);
        }
        self.ledger.tidy();
        ensure(clock.roused.iter().all(|&cell| (cell as usize) < cells))?;
        ensure(clock.instant.1 <= super::MAX_ROUNDS && self.rule.recall(&clock.private))?;
        self.roused.clone_from(&clock.roused);
        (self.is_all_awake, self.is_stirred) = (clock.is_all_awake, clock.is_stirred);
        (self.instant.time, self.instant.rounds) = clock.instant;
        Ok(())
    }
}
