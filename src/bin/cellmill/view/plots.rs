//! The measures, each with a plot of its latest values.

use std::collections::VecDeque;

use cellmill::{MeasureInfo, Measurement, Model, Pending, Simulation};
use eframe::egui::{Align2, FontId, Id, Label, Rect, RichText, Sides, Ui, vec2};
use egui_plot::{HoverPosition, Line, Plot, PlotPoints};

use super::theme;

/// The most values that a plot keeps.
const HISTORY: usize = 1000;

#[derive(Default)]
pub struct Plots {
    series: Vec<Series>,
}

struct Series {
    measure: MeasureInfo,
    /// Each is a generation and a value.
    points: VecDeque<[f64; 2]>,
    latest: Option<Measurement>,
    /// One question at a time is on its way, with its generation.
    asked: Option<(u64, Pending<Measurement>)>,
    is_stale: bool,
}

impl Plots {
    /// Follows a new model. A measure that keeps its name keeps its past.
    pub fn suit(&mut self, model: &Model) {
        let mut old = std::mem::take(&mut self.series);
        for measure in model.measures() {
            let kept = old.iter_mut().find(|it| it.measure.name == measure.name);
            let points = kept.map(|it| std::mem::take(&mut it.points));
            self.series.push(Series {
                measure,
                points: points.unwrap_or_default(),
                latest: None,
                asked: None,
                is_stale: true,
            });
        }
    }

    pub fn is_empty(&self) -> bool {
        self.series.is_empty()
    }

    /// Collects the answers that have come, and asks again if the cells have changed since. It says
    /// whether another frame is needed to show all.
    pub fn update(&mut self, sim: &mut Simulation, has_changed: bool) -> cellmill::Result<bool> {
        let mut is_busy = false;
        for series in &mut self.series {
            series.is_stale |= has_changed;
            is_busy |= series.is_stale || series.asked.is_some();
            series.collect()?;
            if series.asked.is_none() && std::mem::take(&mut series.is_stale) {
                series.asked = Some((sim.generation(), sim.measure_later(&series.measure.name)?));
                series.collect()?;
            }
        }
        Ok(is_busy)
    }

    pub fn panel(&self, ui: &mut Ui) {
        let height = (ui.available_height() / self.series.len() as f32 - 40.0).clamp(64.0, 150.0);
        for (series, color) in self.series.iter().zip(theme::INKS.into_iter().cycle()) {
            let MeasureInfo { name, doc, .. } = &series.measure;
            let value = series.latest.map(|latest| match latest.as_i64() {
                Some(int) => theme::grouped(int),
                None => figure(latest.as_f64()),
            });
            let value = RichText::new(value.unwrap_or_default()).monospace();
            Sides::new().shrink_left().show(
                ui,
                |ui| theme::explain(ui.add(Label::new(name).truncate()), doc),
                |ui| ui.label(value.color(color)),
            );
            if series.points.len() < 2 {
                continue;
            }
            let points: PlotPoints = series.points.iter().copied().collect();
            let shown = Plot::new(name)
                .height(height)
                .allow_drag(false)
                .allow_zoom(false)
                .allow_scroll(false)
                .allow_boxed_zoom(false)
                .allow_axis_zoom_drag(false)
                .show_axes(false)
                .show_grid(false)
                .set_margin_fraction(vec2(0.02, 0.22))
                .link_cursor(Id::unique("plots"), [true, false])
                .label_formatter(|hover| match hover {
                    HoverPosition::NearDataPoint { position, .. } => Some(format!(
                        "{} at generation {}",
                        figure(position.y),
                        theme::grouped(position.x as i64)
                    )),
                    HoverPosition::Elsewhere { .. } => None,
                })
                .show(ui, |plot| {
                    plot.line(Line::new(name, points).color(color).width(1.5));
                });
            series.mark_ends(ui, shown.response.rect);
            ui.add_space(4.0);
        }
    }
}

impl Series {
    /// Writes the greatest and the least value in a plot's corners, since it has no room for axes.
    fn mark_ends(&self, ui: &Ui, plot: Rect) {
        let values = || self.points.iter().map(|point| point[1]);
        let (most, least) = (values().reduce(f64::max), values().reduce(f64::min));
        let (plot, color) = (plot.shrink2(vec2(5.0, 2.0)), ui.visuals().weak_text_color());
        for (end, corner) in [(most, Align2::LEFT_TOP), (least, Align2::LEFT_BOTTOM)] {
            if let Some(end) = end.filter(|_| most != least) {
                let (at, font) = (corner.pos_in_rect(&plot), FontId::proportional(10.0));
                ui.painter().text(at, corner, figure(end), font, color);
            }
        }
    }

    fn collect(&mut self) -> cellmill::Result<()> {
        let Some((generation, pending)) = &mut self.asked else {
            return Ok(());
        };
        let (generation, Some(answer)) = (*generation as f64, pending.try_take()) else {
            return Ok(());
        };
        self.asked = None;
        let value = self.latest.insert(answer?).as_f64();
        // An edit changes a generation that already has its point, and a rewind undoes later ones.
        while self.points.back().is_some_and(|last| last[0] >= generation) {
            self.points.pop_back();
        }
        if self.points.len() == HISTORY {
            self.points.pop_front();
        }
        self.points
            .extend(value.is_finite().then_some([generation, value]));
        Ok(())
    }
}

fn figure(value: f64) -> String {
    match value.abs() {
        size @ ..1e15 if size >= 1e4 || size.fract() == 0.0 => theme::grouped(value.round() as i64),
        _ => theme::number(value, 6),
    }
}
