//! The recording as a track to drag along, with a mark at each event.

use cellmill::scenario::{Entry, Origin, Session};
use eframe::egui::{Color32, Rangef, Rect, RichText, Sense, Ui, pos2, vec2};

use super::theme;

/// The most events that a tip lists.
const LISTED: usize = 6;

/// How near a mark the pointer must be, in points.
const NEAR: f32 = 4.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Leap {
    Back,
    Start,
    End,
    LastEvent,
    NextEvent,
}

#[derive(Default)]
pub struct Scrubber {
    /// The tick that the user has asked for, until the session is sent there.
    pub wanted: Option<u64>,
    /// The present, or the tick that it is on its way to.
    now: u64,
    first: u64,
    last: u64,
    clock: String,
    log: Vec<Entry>,
}

fn ink(origin: Origin) -> Color32 {
    match origin {
        Origin::Decision => theme::INKS[1],
        Origin::Plan => theme::INKS[2],
        _ => theme::INKS[3],
    }
}

impl Scrubber {
    /// Catches up with a session, whose log only ever changes at its end. `bound_for` is where a
    /// seek is about to take it, from which the next leap must count.
    pub fn follow(&mut self, session: &Session, bound_for: Option<u64>) {
        let log = session.log();
        self.log.truncate(log.len());
        while self
            .log
            .last()
            .is_some_and(|it| *it != log[self.log.len() - 1])
        {
            self.log.pop();
        }
        self.log.extend_from_slice(&log[self.log.len()..]);
        (self.first, self.last) = session.recorded().into_inner();
        self.now = self.wanted.or(bound_for).unwrap_or(session.now());
        let [now, last] = [self.now, self.last].map(|tick| match session.tick_length() {
            Some(_) => session.clock(tick),
            None => theme::grouped(tick),
        });
        self.clock = format!("{now:>width$} / {last}", width = last.chars().count());
    }

    fn seek(&mut self, tick: u64) {
        self.now = tick.clamp(self.first, self.last);
        self.wanted = Some(self.now);
    }

    pub fn leap(&mut self, leap: Leap) {
        let mut times = self.log.iter().map(|it| it.tick);
        self.seek(match leap {
            Leap::Back => self.now.saturating_sub(1),
            Leap::Start => self.first,
            Leap::End => self.last,
            Leap::LastEvent => times.rfind(|&it| it < self.now).unwrap_or(self.first),
            Leap::NextEvent => times.find(|&it| it > self.now).unwrap_or(self.last),
        });
    }

    pub fn show(&mut self, ui: &mut Ui) {
        ui.label(RichText::new(&self.clock).monospace().weak());
        let (rect, response) =
            ui.allocate_exact_size(vec2(ui.available_width(), 18.0), Sense::CLICK | Sense::DRAG);
        let (track, first) = (rect.shrink2(vec2(6.0, 7.0)), self.first);
        let ticks = (self.last - first).max(1) as f64;
        let place = |tick: u64| {
            track.left() + track.width() * (tick.saturating_sub(first) as f64 / ticks) as f32
        };
        let tick_at =
            |x: f32| first + (f64::from((x - track.left()) / track.width()) * ticks).round() as u64;
        if let Some(at) = response.interact_pointer_pos() {
            // A click lands on the event that it is near.
            let near = self
                .between(tick_at(at.x - NEAR), tick_at(at.x + NEAR))
                .first();
            let tick = near
                .filter(|_| response.clicked())
                .map_or(tick_at(at.x), |it| it.tick);
            if tick.min(self.last) != self.now {
                self.seek(tick);
            }
        }
        let (painter, now) = (ui.painter(), place(self.now));
        painter.rect_filled(track, 2, ui.visuals().widgets.inactive.bg_fill);
        painter.rect_filled(track.with_max_x(now), 2, theme::INKS[0]);
        let mut next = first;
        while let Some(entry) = self.between(next, self.last).first() {
            let x = place(entry.tick);
            painter.rect_filled(
                Rect::from_x_y_ranges(Rangef::point(x).expand(1.0), rect.y_range()),
                0,
                ink(entry.origin),
            );
            next = tick_at(x + 2.0).max(entry.tick + 1);
        }
        painter.circle_filled(pos2(now, rect.center().y), 5.0, Color32::WHITE);
        let Some(at) = response.hover_pos() else {
            return;
        };
        let near = self.between(tick_at(at.x - NEAR), tick_at(at.x + NEAR));
        response.on_hover_ui_at_pointer(|ui| {
            if near.is_empty() {
                ui.label("Drag to go back. A change there replaces what came after.");
            }
            for entry in near.iter().take(LISTED) {
                let who = if entry.name.is_empty() {
                    "you"
                } else {
                    &entry.name
                };
                ui.colored_label(
                    ink(entry.origin),
                    format!("{}  {who}: {}", theme::grouped(entry.tick), entry.text),
                );
            }
            if near.len() > LISTED {
                ui.weak(format!("and {} more", near.len() - LISTED));
            }
        });
    }

    /// The events from one tick to another, both included.
    fn between(&self, from: u64, to: u64) -> &[Entry] {
        let later = &self.log[self.log.partition_point(|it| it.tick < from)..];
        &later[..later.partition_point(|it| it.tick <= to)]
    }
}

#[cfg(test)]
mod tests {
    use cellmill::{Model, Simulation};

    use super::*;

    #[test]
    fn a_leap_counts_from_a_seek_that_is_still_under_way() {
        let model = Model::from_source("grid 1x1; field n: int; step { next n = n + 1 }").unwrap();
        let sim = Simulation::builder(&model).build().unwrap();
        let mut session = Session::builder(sim).start().unwrap();
        session.advance(3).unwrap();
        let mut scrubber = Scrubber::default();
        scrubber.follow(&session, None);
        scrubber.leap(Leap::Back);
        let bound_for = scrubber.wanted.take();
        scrubber.follow(&session, bound_for);
        scrubber.leap(Leap::Back);
        assert_eq!(scrubber.wanted, Some(1));
    }
}
