//! Small plots side by side, as one SVG image.

use std::error::Error;
use std::ops::Range;

use plotters::coord::Shift;
use plotters::prelude::*;

use super::table::Item;

const SIZE: (u32, u32) = (380, 250);
const FONT: &str = "sans-serif";
const INK: RGBColor = RGBColor(0, 114, 178);

/// The most characters of a label on an axis.
const LABEL: usize = 18;

#[derive(Default)]
pub(super) struct Plot {
    pub title: String,
    /// What runs across it.
    pub across: String,
    pub points: Vec<[f64; 2]>,
    /// For each point, the ends of a bar; or nothing.
    pub bars: Vec<[f64; 2]>,
    /// The names of the places 0, 1 and so on, if it is not numbers that run across.
    pub names: Vec<String>,
}

pub(super) fn svg(plots: &[Plot], columns: usize) -> String {
    let (mut svg, columns) = (String::new(), columns.min(plots.len()).max(1));
    let rows = plots.len().div_ceil(columns).max(1);
    let size = (SIZE.0 * columns as u32, SIZE.1 * rows as u32);
    let mut draw = || {
        let whole = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        whole.fill(&WHITE)?;
        let areas = whole.split_evenly((rows, columns));
        (plots.iter().zip(areas)).try_for_each(|(plot, area)| plot.draw(&area))?;
        Ok::<_, Box<dyn Error>>(whole.present()?)
    };
    draw().expect("a string takes any drawing");
    svg
}

/// A range around some numbers, with this share of it to spare at each end.
fn span(numbers: impl Iterator<Item = f64>, spare: f64) -> Range<f64> {
    let ends = numbers.fold(None, |ends: Option<[f64; 2]>, it| {
        Some(ends.map_or([it; 2], |[least, most]| [least.min(it), most.max(it)]))
    });
    match ends.unwrap_or_default() {
        [least, most] if most - least > 1e-9 * most.abs().max(1e-200) => {
            least - spare * (most - least)..most + spare * (most - least)
        }
        [least, _] => least - (least.abs() / 10.0).max(1.0)..least + (least.abs() / 10.0).max(1.0),
    }
}

impl Plot {
    fn draw(&self, area: &DrawingArea<SVGBackend, Shift>) -> Result<(), Box<dyn Error>> {
        let is_sane = |pair: &[f64; 2]| pair.iter().all(|it| it.abs() < 1e100);
        let points = || {
            self.points
                .iter()
                .copied()
                .filter(is_sane)
                .map(|[x, y]| (x, y))
        };
        let bars = || {
            let bars = self.points.iter().zip(&self.bars);
            bars.filter(|(point, bar)| is_sane(point) && is_sane(bar))
        };
        let across = match self.names.len() {
            0 => span(
                points().map(|it| it.0),
                if self.bars.is_empty() { 0.0 } else { 0.05 },
            ),
            count => -0.5..count as f64 - 0.5,
        };
        let up = span(
            points().map(|it| it.1).chain(bars().flat_map(|it| *it.1)),
            0.05,
        );
        let mut chart = ChartBuilder::on(area)
            .caption(&self.title, (FONT, 18))
            .margin(10)
            .margin_right(20)
            .x_label_area_size(38)
            .y_label_area_size(62)
            .build_cartesian_2d(across, up)?;
        let number = |&number: &f64| Item::Number(number + 0.0).to_string();
        let place = |at: &f64| match self.names.get(at.round() as usize) {
            Some(name) if (at - at.round()).abs() < 1e-6 => name.chars().take(LABEL).collect(),
            _ if self.names.is_empty() => number(at),
            _ => String::new(),
        };
        (chart.configure_mesh())
            .x_desc(&self.across)
            .x_labels(6)
            .y_labels(6)
            .x_label_formatter(&place)
            .y_label_formatter(&number)
            .label_style((FONT, 14))
            .light_line_style(TRANSPARENT)
            .bold_line_style(BLACK.mix(0.08))
            .draw()?;
        if self.names.is_empty() {
            chart.draw_series(LineSeries::new(points(), INK.stroke_width(2)))?;
        }
        if !self.bars.is_empty() {
            chart.draw_series(points().map(|point| Circle::new(point, 3, INK.filled())))?;
        }
        let bar = |([x, _], [low, high]): (&[f64; 2], &[f64; 2])| {
            PathElement::new([(*x, *low), (*x, *high)], INK)
        };
        chart.draw_series(bars().map(bar))?;
        Ok(())
    }
}
