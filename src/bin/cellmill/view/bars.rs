//! What surrounds the canvas: the toolbar, the scrubber, the status line and a panel on each side.

use cellmill::EngineKind;
use eframe::egui::{
    Align, Button, Frame, Label, Layout, Margin, Panel, RichText, ScrollArea, Slider, Ui, vec2,
};

use super::keys::Action;
use super::live::Live;
use super::pace::SPEEDS;
use super::theme;

fn frame(across: i8, down: i8) -> Frame {
    (Frame::new().fill(theme::PANEL)).inner_margin(Margin::symmetric(across, down))
}

pub fn toolbar(ui: &mut Ui, live: Option<&mut Live>, actions: &mut Vec<Action>) {
    let mut button = |ui: &mut Ui, button: Button, action, tip: &str| {
        if ui.add(button).on_hover_text(tip).clicked() {
            actions.push(action);
        }
    };
    let content = |ui: &mut Ui| {
        let named = |name| Button::new(name);
        button(ui, named("Open"), Action::Catalogue, "Pick a model (O)");
        if let Some(live) = live {
            button(ui, named("Export"), Action::Export, "Write a file (E)");
            ui.separator();
            let run = named(if live.pace.is_running { "Pause" } else { "Run" });
            let run = run
                .selected(!live.pace.is_running)
                .min_size(vec2(58.0, 0.0));
            button(ui, run, Action::Run, "Space");
            button(ui, named("Step"), Action::Step, "One generation (N)");
            let tip = "Make the start again (R), or that of the next seed (Shift+R)";
            let again = match ui.input(|input| input.modifiers.shift) {
                true => Action::Reseed,
                false => Action::Restart,
            };
            button(ui, named("Restart"), again, tip);
            button(
                ui,
                named("Clear"),
                Action::Clear,
                "Give every field its default (C)",
            );
            ui.separator();
            let is_held = live.brush.is_held;
            let tip = "Drag to move, and click to inspect a cell (M)";
            button(
                ui,
                named("Move").selected(!is_held),
                Action::Paint(false),
                tip,
            );
            let tip = "Drag to paint, or with Shift to erase (B)";
            button(
                ui,
                named("Paint").selected(is_held),
                Action::Paint(true),
                tip,
            );
            button(ui, named("Fit"), Action::Fit, "Show the whole grid (F)");
            ui.separator();
            ui.weak("Speed");
            let speed = Slider::new(&mut live.pace.notch, 0..=SPEEDS.len() - 1);
            (ui.add(speed.show_value(false))).on_hover_text("Generations a second (, and .)");
            ui.label(match live.pace.speed() {
                f64::INFINITY => "fastest".into(),
                speed => format!("{} a second", theme::grouped(speed as u64)),
            });
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            button(ui, named("Keys"), Action::Help, "H");
        });
    };
    let panel = Panel::top("toolbar").frame(frame(12, 8));
    panel.show(ui, |ui| ui.horizontal(content));
}

/// `news` is what has just happened, if anything.
pub fn status(ui: &mut Ui, live: &Live, adapter: &str, news: Option<&str>) {
    let content = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.x = 18.0;
        ui.strong(format!("generation {}", theme::grouped(live.generation)));
        match live.pace.rate() {
            _ if !live.pace.is_running => ui.weak("paused"),
            Some(rate @ ..9.5) => ui.weak(format!("{} a second", theme::number(rate, 2))),
            Some(rate) => ui.weak(format!("{} a second", theme::grouped(rate.round() as u64))),
            None => ui.weak("running"),
        };
        if let Some(news) = news {
            ui.add(Label::new(RichText::new(news).color(theme::INKS[2])).truncate());
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.weak(match live.camera.zoom() {
                zoom @ 0.9.. => format!("zoom {}", theme::number(zoom, 2)),
                zoom => format!("zoom 1/{}", theme::number(1.0 / zoom, 2)),
            });
            ui.weak(format!("seed {}", live.seed));
            ui.weak(live.sheet.size.to_string());
            let engine = match live.engine {
                EngineKind::Gpu => format!("gpu on {adapter}"),
                engine => engine.to_string(),
            };
            ui.add(Label::new(RichText::new(engine).weak()).truncate());
        });
    };
    let panel = Panel::bottom("status").frame(frame(12, 2));
    panel.show(ui, |ui| ui.horizontal(content));
}

pub fn scrubber(ui: &mut Ui, live: &mut Live) {
    let panel = Panel::bottom("scrubber").frame(frame(12, 3));
    panel.show(ui, |ui| ui.horizontal(|ui| live.scrubber.show(ui)));
}

pub fn sides(ui: &mut Ui, live: &mut Live) {
    let side = |ui: &mut Ui, panel: Panel, content: &mut dyn FnMut(&mut Ui)| {
        panel.resizable(false).frame(frame(0, 0)).show(ui, |ui| {
            let area = ScrollArea::vertical().auto_shrink(false);
            area.content_margin(Margin::symmetric(12, 4))
                .show(ui, content);
        });
    };
    side(ui, Panel::left("model").exact_size(290.0), &mut |ui| {
        ui.add_space(8.0);
        let name = RichText::new(live.model.name()).heading().strong();
        ui.add(Label::new(name).truncate());
        let doc = live.model.doc().replace('\n', " ");
        if !doc.is_empty() {
            ui.weak(doc);
        }
        for note in &live.notes {
            ui.colored_label(theme::INKS[1], format!("Note: {note}."));
        }
        theme::section(ui, "View");
        live.look.panel(ui, &live.model, &mut live.sheet);
        theme::section(ui, "Brush");
        live.brush.panel(ui, &live.model);
        if !live.params.is_empty() {
            theme::section(ui, "Parameters");
            live.params.panel(ui);
            if live.params.differ_from_start && live.is_touched {
                ui.weak("One that shapes only the start needs a restart.");
            }
        }
    });
    side(ui, Panel::right("figures").exact_size(230.0), &mut |ui| {
        theme::section(ui, "Cell");
        let picked = ui.scope(|ui| {
            ui.spacing_mut().item_spacing.y = 2.0;
            ui.spacing_mut().button_padding.x = 2.0;
            live.inspector.panel(ui)
        });
        if let Some((field, value)) = picked.inner {
            live.brush.dip(field, value);
        }
        if !live.plots.is_empty() {
            theme::section(ui, "Measures");
            live.plots.panel(ui);
        }
    });
}
