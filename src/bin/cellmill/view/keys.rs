//! What the user can ask for by a button or a key, and the table of those keys.

use eframe::egui::{Context, Event, Grid, Key, RichText, Ui};

use super::scrubber::Leap;
use super::theme;

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Run,
    Step,
    Seek(Leap),
    Restart,
    Reseed,
    Clear,
    Speed(isize),
    Zoom(f64),
    Pan([f64; 2]),
    Fit,
    Paint(bool),
    Radius(i32),
    NextField,
    Slice(isize),
    Catalogue,
    Export,
    Panels,
    Help,
    Quit,
}

const HELP: [(&str, &str); 22] = [
    ("Space", "Run or pause"),
    ("N", "Step one generation"),
    ("Z", "Go back one"),
    ("J  K", "Go to the last event, or to the next"),
    ("Home  End", "Go to either end of the recording"),
    (",  .", "Slower, faster"),
    ("R", "Restart; with Shift, from the next seed"),
    ("C", "Clear the grid"),
    ("M  B", "Move or paint with the left button"),
    ("Shift, painting", "Erase"),
    ("[  ]", "A smaller or larger brush"),
    ("Right button", "Drag to move; click to inspect a cell"),
    ("Arrows", "Move"),
    ("Wheel  +  -", "Zoom"),
    ("F", "Fit the grid to the window"),
    ("V", "Show the next field"),
    ("Page Up, Down", "Move the slice of a 3-D grid"),
    ("O", "Open a model"),
    ("E", "Export"),
    ("P", "Hide or show the panels"),
    ("H", "Show these keys"),
    ("Ctrl+Q", "Quit"),
];

/// How far an arrow moves the view, in pixels.
const NUDGE: f64 = 60.0;

fn action(key: Key, is_shifted: bool) -> Option<Action> {
    Some(match key {
        Key::Space => Action::Run,
        Key::N => Action::Step,
        Key::Z => Action::Seek(Leap::Back),
        Key::J => Action::Seek(Leap::LastEvent),
        Key::K => Action::Seek(Leap::NextEvent),
        Key::Home => Action::Seek(Leap::Start),
        Key::End => Action::Seek(Leap::End),
        Key::Comma => Action::Speed(-1),
        Key::Period => Action::Speed(1),
        Key::R if is_shifted => Action::Reseed,
        Key::R => Action::Restart,
        Key::C => Action::Clear,
        Key::M => Action::Paint(false),
        Key::B => Action::Paint(true),
        Key::OpenBracket => Action::Radius(-1),
        Key::CloseBracket => Action::Radius(1),
        Key::ArrowLeft => Action::Pan([NUDGE, 0.0]),
        Key::ArrowRight => Action::Pan([-NUDGE, 0.0]),
        Key::ArrowUp => Action::Pan([0.0, NUDGE]),
        Key::ArrowDown => Action::Pan([0.0, -NUDGE]),
        Key::Plus | Key::Equals => Action::Zoom(2.0),
        Key::Minus => Action::Zoom(0.5),
        Key::F => Action::Fit,
        Key::V => Action::NextField,
        Key::PageUp => Action::Slice(-1),
        Key::PageDown => Action::Slice(1),
        Key::O => Action::Catalogue,
        Key::E => Action::Export,
        Key::P => Action::Panels,
        Key::H | Key::F1 | Key::Questionmark => Action::Help,
        _ => return None,
    })
}

/// Takes this frame's shortcuts out of the input, in the order in which they were pressed. While a
/// control has the focus or a dialog `is_open`, keys are theirs.
pub fn take(context: &Context, is_open: bool) -> Vec<Action> {
    let are_ours = !is_open && !context.egui_wants_keyboard_input();
    let mut actions = Vec::new();
    context.input_mut(|input| {
        input.events.retain(|event| {
            let found = match *event {
                Event::Key {
                    key,
                    pressed: true,
                    modifiers,
                    ..
                } => match key {
                    Key::Q if modifiers.command => Some(Action::Quit),
                    _ if modifiers.command || !are_ours => None,
                    _ => action(key, modifiers.shift),
                },
                // The letter that opens a dialog is not typed into it.
                Event::Text(_) => return !are_ours,
                _ => None,
            };
            actions.extend(found);
            found.is_none()
        });
    });
    actions
}

pub fn help(ui: &mut Ui) {
    ui.heading("Keys");
    ui.add_space(6.0);
    Grid::new("keys").spacing([24.0, 2.0]).show(ui, |ui| {
        for (keys, effect) in HELP {
            ui.label(RichText::new(keys).monospace().color(theme::INKS[0]));
            ui.label(effect);
            ui.end_row();
        }
    });
}
