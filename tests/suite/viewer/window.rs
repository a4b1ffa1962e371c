//! What a user does in the window, and what the screen and the exported files then hold.

use std::collections::BTreeSet;

use cellmill::{EngineKind, Model, Simulation};

use super::desktop::{Desktop, Shot};
use crate::manual::{Runner, commands, users_folder};
use crate::support::{Folder, assert_has};

/// Colors that nothing else in the window has: of an empty cell, and of a full one.
const BLUE: [u32; 2] = [0x00_3377, 0xff_aa00];
const GREEN: [u32; 2] = [0x00_5522, 0xff_00cc];

const SIDES: [usize; 2] = [24, 16];

type Cells = BTreeSet<[usize; 2]>;

/// A model in which each cell takes the value of the one at an offset.
fn drift(grid: &str, start: &str, from: &str, [empty, full]: [u32; 2]) -> String {
    format!(
        "grid {grid} wrap
         field on: bool
         init {{ next on = {start} }}
         step {{ next on = at({from}).on }}
         measure population = count(on)
         color = if on {{ #{full:06x} }} else {{ #{empty:06x} }}"
    )
}

/// The pixel at the center of a cell, in a grid of [`SIDES`] that is wholly in sight.
fn center([first, last]: [[usize; 2]; 2], cell: [usize; 2]) -> [usize; 2] {
    [0, 1].map(|way| first[way] + (last[way] - first[way]) * (2 * cell[way] + 1) / (2 * SIDES[way]))
}

fn all_cells() -> impl Iterator<Item = [usize; 2]> {
    (0..SIDES[0]).flat_map(|x| (0..SIDES[1]).map(move |y| [x, y]))
}

/// The full cells on the screen, if it has these colors.
fn shown(shot: &Shot, colors: [u32; 2]) -> Option<Cells> {
    let bounds = shot.find(&colors)?;
    let is_full = |&cell: &[usize; 2]| {
        let [x, y] = center(bounds, cell);
        shot.0[y][x] == colors[1]
    };
    Some(all_cells().filter(is_full).collect())
}

#[track_caller]
fn await_cells(desktop: &mut Desktop, colors: [u32; 2], cells: &Cells) {
    desktop.await_eq(Some(cells.clone()), |it| shown(&it.shot(), colors));
}

fn moved(cells: &Cells, [right, down]: [usize; 2]) -> Cells {
    cells.iter().map(|[x, y]| [x + right, y + down]).collect()
}

fn exported(folder: &Folder, name: &str) -> Cells {
    let model = Model::from_source("field on: bool").unwrap();
    let builder = Simulation::builder(&model).engine(EngineKind::Reference);
    let mut sim = builder.start_file(None, folder.path(name)).build().unwrap();
    assert_eq!(sim.size().sides(), SIDES);
    let grid = sim.read::<bool>("on").unwrap();
    all_cells().filter(|&cell| grid[cell]).collect()
}

fn paints_steps_reloads_and_exports(engine: &str) {
    let Some(mut desktop) = Desktop::new() else {
        return;
    };
    let start = "cell.x == 2 && cell.y == 1";
    (desktop.folder).write("drift.ca", drift("24x16", start, "-1, 0", BLUE));
    let arguments = format!("view drift.ca --paused --no-tuning --engine {engine}");
    desktop.open(&arguments, "drift (paused at 0)");
    let mut cells = Cells::from([[2, 1]]);
    await_cells(&mut desktop, BLUE, &cells);

    // The pointer jumps from corner to corner, and the stroke must have every cell between.
    let bounds = desktop.shot().find(&BLUE).unwrap();
    let [from, by, to] = [[3, 5], [12, 5], [12, 9]].map(|cell| {
        let [x, y] = center(bounds, cell);
        format!("mousemove {x} {y}")
    });
    desktop.xdotool("key b bracketleft");
    desktop.xdotool(&format!("{from} mousedown 1 {by} {to} mouseup 1"));
    cells.extend((3..=12).map(|x| [x, 5]).chain((5..=9).map(|y| [12, y])));
    await_cells(&mut desktop, BLUE, &cells);

    desktop.xdotool("key n n n");
    desktop.await_title("drift (paused at 3)");
    let painted = cells;
    cells = moved(&painted, [3, 0]);
    await_cells(&mut desktop, BLUE, &cells);

    // The recording has the stroke, and gives it again on the way back.
    desktop.xdotool("key z z");
    desktop.await_title("drift (paused at 1)");
    await_cells(&mut desktop, BLUE, &moved(&painted, [1, 0]));
    desktop.xdotool("key End");
    desktop.await_title("drift (paused at 3)");
    await_cells(&mut desktop, BLUE, &cells);

    // With a mistake in the file, the old rule goes on.
    desktop.folder.write("drift.ca", "field on: bool\nstep {");
    desktop.await_title("drift (paused at 3, error)");
    desktop.xdotool("key n");
    desktop.await_title("drift (paused at 4, error)");
    cells = moved(&cells, [1, 0]);

    // Many editors save by renaming. The new rule takes the cells as they are.
    let saved = (desktop.folder).write("drift.ca~", drift("24x16", start, "0, -1", GREEN));
    std::fs::rename(saved, desktop.folder.path("drift.ca")).unwrap();
    desktop.await_title("drift (paused at 4)");
    await_cells(&mut desktop, GREEN, &cells);
    desktop.xdotool("key n n");
    desktop.await_title("drift (paused at 6)");
    cells = moved(&cells, [0, 2]);
    await_cells(&mut desktop, GREEN, &cells);

    desktop.folder.write("old.npy", "precious");
    for (name, outcome) in [
        ("cells.mp4", ", export failed"),
        ("old.npy", ", export: the file exists"),
        ("cells.npy", ""),
    ] {
        desktop.xdotool("key e");
        desktop.await_title("drift (paused at 6, export)");
        desktop.enter(name);
        desktop.await_title(&format!("drift (paused at 6{outcome})"));
        desktop.xdotool("key Escape");
        desktop.await_title("drift (paused at 6)");
    }
    assert_eq!(exported(&desktop.folder, "cells.npy"), cells);
    assert_eq!(desktop.folder.text("old.npy"), "precious");

    desktop.xdotool("key r");
    desktop.await_title("drift (paused at 0)");
    await_cells(&mut desktop, GREEN, &[[2, 1]].into());
    desktop.quit();
}

#[test]
fn a_world_on_the_windows_device_is_painted_stepped_reloaded_and_exported() {
    paints_steps_reloads_and_exports("auto");
}

#[test]
fn a_world_on_the_cpu_is_painted_stepped_reloaded_and_exported() {
    paints_steps_reloads_and_exports("cpu");
}

#[test]
fn the_slices_of_a_solid_grid_are_shown_in_turn() {
    let Some(mut desktop) = Desktop::new() else {
        return;
    };
    let model = drift(
        "24x16x8",
        "cell.x == cell.z && cell.y == 3",
        "0, 0, 0",
        BLUE,
    );
    desktop.folder.write("rod.ca", model);
    desktop.open("view rod.ca --paused --no-tuning", "rod (paused at 0)");
    await_cells(&mut desktop, BLUE, &[[4, 3]].into());
    desktop.xdotool("key Next Next");
    await_cells(&mut desktop, BLUE, &[[6, 3]].into());
    desktop.quit();
}

#[test]
fn one_cell_of_a_grid_far_wider_than_a_texture_is_found_by_zooming() {
    let Some(mut desktop) = Desktop::new() else {
        return;
    };
    let start = "cell.x == 50000000 && cell.y == 50000000";
    let model = drift("100000000x100000000", start, "0, 0", BLUE);
    desktop.folder.write("vast.ca", model);
    desktop.open(
        "view vast.ca --paused --engine events",
        "vast (paused at 0)",
    );
    desktop.xdotool("key --repeat 30 equal");
    // At the closest a cell is 160 pixels wide, of which one is the line between cells.
    desktop.await_eq(Some([159, 159]), |it| {
        let [first, last] = it.shot().find(&BLUE[1..])?;
        Some([0, 1].map(|way| last[way] + 1 - first[way]))
    });
    desktop.quit();
}

#[test]
fn a_model_is_opened_from_the_dialog_and_a_broken_one_starts_once_mended() {
    let Some(mut desktop) = Desktop::new() else {
        return;
    };
    desktop.folder.write("late.ca", "field on: boool");
    desktop.open("view --no-tuning", "Open a model");
    desktop.enter("late.ca");
    desktop.await_title("late (error)");
    let model = drift("24x16", "cell.x == 7 && cell.y == 9", "0, 0", BLUE);
    desktop.folder.write("late.ca", model);
    desktop.await_title("late (running)");
    await_cells(&mut desktop, BLUE, &[[7, 9]].into());
    desktop.quit();
}

#[track_caller]
fn assert_fails(command: &mut std::process::Command, status: i32, cause: &str) {
    let output = command.output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(status), "{said}");
    assert_eq!(said.matches("error: ").count(), 1, "{said}");
    assert_has(&said, cause);
}

#[test]
fn with_no_display_or_no_such_model_there_is_one_error() {
    let folder = Folder::new();
    for (arguments, status, cause) in [
        ("view life", 1, "cannot open a window"),
        ("view lief", 1, "did you mean `life`?"),
        ("view --size 64x64", 2, "need a MODEL"),
    ] {
        let mut command = folder.command(arguments);
        for name in ["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"] {
            command.env_remove(name);
        }
        assert_fails(&mut command, status, cause);
    }
}

#[test]
fn with_no_adapter_or_a_bad_option_there_is_one_error() {
    let Some(desktop) = Desktop::new() else {
        return;
    };
    let mut driverless = desktop.command("view life");
    for name in ["VK_ICD_FILENAMES", "VK_DRIVER_FILES"] {
        driverless.env(name, desktop.folder.path("none.json"));
    }
    assert_fails(&mut driverless, 1, "no GPU driver");
    let mut unknown = desktop.command("view life --adapter abacus");
    assert_fails(&mut unknown, 1, "matches `abacus`");
    let mut misspelt = desktop.command("view life --set densty=0.1");
    assert_fails(&mut misspelt, 1, "did you mean `density`?");
}

#[test]
fn every_command_that_is_shown_opens_its_window() {
    let mut lines = commands(Runner::Viewer).concat();
    lines.sort();
    lines.dedup();
    assert!(lines.len() > 4, "{lines:?}");
    for line in lines {
        let Some(mut desktop) = Desktop::new() else {
            return;
        };
        desktop.folder = users_folder();
        desktop.open_until(&line["cellmill ".len()..], |title| {
            let is_going = title.ends_with("(running)") || title.contains("(paused at ");
            title == "Open a model" || (is_going && !title.contains("error"))
        });
        desktop.quit();
    }
}
