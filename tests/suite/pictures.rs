//! What pictures show, judged by where known cells appear.

mod neighbors;

use cellmill::{Axis, EngineKind, Model, Simulation, View};
use image::RgbaImage;

use crate::support::Folder;

fn start(source: &str) -> Simulation {
    let model = Model::from_source(source).unwrap();
    Simulation::builder(&model)
        .engine(EngineKind::Reference)
        .build()
        .unwrap()
}

fn draw(source: &str, view: View) -> RgbaImage {
    let picture = start(source).picture_with(view).unwrap();
    RgbaImage::from_raw(picture.width(), picture.height(), picture.into_rgba()).unwrap()
}

/// The number of light pixels, and the middle of them.
fn light(picture: &RgbaImage) -> (f64, [f64; 2]) {
    let pixels = picture
        .enumerate_pixels()
        .filter(|(.., pixel)| pixel[0] > 100);
    let (count, x, y) = pixels.fold((0, 0, 0), |sum, (x, y, _)| {
        (sum.0 + 1, sum.1 + x, sum.2 + y)
    });
    (
        count.into(),
        [x, y].map(|sum| f64::from(sum) / f64::from(count)),
    )
}

fn one_cell(grid: &str, [x, y, z]: [i32; 3]) -> String {
    let z = if z > 0 {
        format!("&& cell.z == {z}")
    } else {
        String::new()
    };
    format!("grid {grid}\nfield on: bool\ninit {{ next on = cell.x == {x} && cell.y == {y} {z} }}")
}

#[test]
fn a_scale_makes_each_cell_a_square() {
    let picture = draw(&one_cell("5x4", [3, 1, 0]), View::default().scale(3));
    assert_eq!(
        (picture.dimensions(), light(&picture)),
        ((15, 12), (9.0, [10.0, 4.0]))
    );
}

#[test]
fn a_models_color_is_used_whether_its_fields_are_narrow_or_wide() {
    for ty in ["int(0..=3)", "int"] {
        let source = format!(
            "grid 3x1\nfield a: bool\nfield n: {ty}\ninit {{ next n = cell.x; next a = n == 0 }}
             color = if a && n == 1 {{ #ff8000 }} else {{ #0000ff }}"
        );
        let (blue, orange) = ([0, 0, 255, 255], [255, 128, 0, 255]);
        assert_eq!(
            draw(&source, View::default()).into_raw(),
            [blue, orange, blue].concat()
        );
    }
}

#[test]
fn the_six_neighbors_of_a_hexagon_are_one_cell_away() {
    let place = |[dx, dy]: [i32; 2]| {
        let source = one_cell("5x5 hex fixed", [2 + dx, 2 + dy, 0]);
        light(&draw(&source, View::default().scale(40)))
    };
    let (area, [x, y]) = place([0, 0]);
    assert!(
        (area / (1600.0 * 0.75f64.sqrt()) - 1.0).abs() < 0.03,
        "{area}"
    );
    for offset in [[-1, -1], [0, -1], [-1, 0], [1, 0], [0, 1], [1, 1]] {
        let (_, [u, v]) = place(offset);
        assert!(((u - x).hypot(v - y) - 40.0).abs() < 0.5, "{offset:?}");
    }
}

#[test]
fn a_slice_shows_its_own_cells_with_y_downward() {
    let source = one_cell("4x5x6", [1, 2, 3]);
    for (axis, at, size, place) in [
        (Axis::X, 1, (6, 5), [3.0, 2.0]),
        (Axis::Y, 2, (4, 6), [1.0, 3.0]),
        (Axis::Z, 3, (4, 5), [1.0, 2.0]),
    ] {
        let picture = draw(&source, View::default().slice(axis, at));
        assert_eq!(
            (picture.dimensions(), light(&picture)),
            (size, (1.0, place))
        );
        assert_eq!(light(&draw(&source, View::default().slice(axis, 0))).0, 0.0);
    }
}

#[test]
fn a_solid_shows_a_cell_through_the_empty_ones_and_lower_with_y() {
    let place = |y| {
        light(&draw(
            &one_cell("6x6x6", [2, y, 3]),
            View::default().scale(10),
        ))
    };
    let ((area, high), (_, low)) = (place(1), place(3));
    assert!((100.0..200.0).contains(&area), "{area}");
    assert!((high[0] - low[0]).abs() < 1.0 && low[1] - high[1] > 15.0);
}

#[test]
fn a_saved_picture_has_the_pixels_of_one_in_memory() {
    let folder = Folder::new();
    for (grid, ty) in [
        ("9x7", "int(0..=7)"),
        ("9x7 hex", "int"),
        ("5x4x3", "float"),
    ] {
        let source = format!("grid {grid}\nfield v: {ty}\ninit {{ next v = random_int(0, 7) }}");
        let mut sim = start(&source);
        sim.save(folder.path("a.png")).unwrap();
        let saved = image::open(folder.path("a.png")).unwrap().into_rgba8();
        assert!(*saved == sim.picture().unwrap().into_rgba(), "{grid}");
        let png = sim.picture().unwrap().to_png().unwrap();
        let decoded = image::load_from_memory(&png).unwrap().into_rgba8();
        assert!(saved == decoded, "{grid}");
    }
}

#[test]
fn the_middle_of_a_hex_grid_that_wraps_is_the_middle_of_its_picture() {
    let picture = draw(
        &one_cell("9x9 hex wrap", [4, 4, 0]),
        View::default().scale(20),
    );
    let (_, [x, y]) = light(&picture);
    let off = |at: f64, side: u32| (at - f64::from(side) / 2.0).abs();
    assert!(
        off(x, picture.width()) < 2.0 && off(y, picture.height()) < 2.0,
        "{x}, {y}"
    );
}

#[test]
fn empty_space_in_critters_has_one_color_in_every_generation() {
    let model = Model::builtin("critters").unwrap();
    let mut sim = Simulation::builder(&model).size([32, 32]).build().unwrap();
    let before = sim.picture().unwrap();
    sim.step(1).unwrap();
    assert_eq!(sim.picture().unwrap().rgba()[..4], before.rgba()[..4]);
}
