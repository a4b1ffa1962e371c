//! Files in and out. Inputs are built byte by byte or by `image`, and outputs read the same ways.

use std::path::Path;

use cellmill::{Builder, EngineKind, Grid, Model, Output, Simulation};
use image::{GrayImage, Luma, Rgb, RgbImage};

use crate::support::{Folder, assert_has, message};

/// A model with the one field `v`.
fn builder(grid: &str, ty: &str) -> Builder {
    let source = format!("grid {grid}\nenum E {{ a, b, c }}\nfield v: {ty}");
    Simulation::builder(&Model::from_source(&source).unwrap()).engine(EngineKind::Reference)
}

fn load(grid: &str, ty: &str, path: &Path) -> cellmill::Result<Grid<f64>> {
    builder(grid, ty).start_file(None, path).build()?.read("v")
}

fn holding(ty: &str, values: &[f64]) -> Simulation {
    let grid = Grid::new([3, 2], values.into()).unwrap();
    builder("3x2", ty).start("v", grid).build().unwrap()
}

/// A `.npy` file as the format's description lays it out.
fn npy(descr: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': {descr}, 'fortran_order': {fortran}, 'shape': {shape}, }}");
    let header = format!("{header:117}\n");
    let length = (header.len() as u16).to_le_bytes();
    [b"\x93NUMPY\x01\x00", &length[..], header.as_bytes(), data].concat()
}

#[test]
fn npy_is_written_in_the_promised_types_with_height_first() {
    let folder = Folder::new();
    for (ty, value, descr, bytes) in [
        ("bool", 1.0, "|b1", &[1][..]),
        ("E", 2.0, "|u1", &[2]),
        ("int(-2..=1)", -2.0, "<i4", &(-2i32).to_le_bytes()),
        ("float", 1.5, "<f4", &1.5f32.to_le_bytes()),
        ("fixed", -0.25, "<f8", &(-0.25f64).to_le_bytes()),
    ] {
        holding(ty, &[0.0, 0.0, value, 0.0, 0.0, 0.0])
            .save(folder.path("a.npy"))
            .unwrap();
        let file = std::fs::read(folder.path("a.npy")).unwrap();
        let (header, data) = file.split_at(file.len() - 6 * bytes.len());
        let header = String::from_utf8_lossy(header).replace(' ', "");
        assert_has(
            &header,
            &format!("'descr':'{descr}','fortran_order':False,'shape':(2,3"),
        );
        assert_eq!(&data[2 * bytes.len()..][..bytes.len()], bytes, "{ty}");
    }
}

#[test]
fn npy_of_any_numeric_type_and_byte_order_is_read() {
    let folder = Folder::new();
    for (descr, data, expected) in [
        ("'|b1'", &[1][..], 1.0),
        ("'|i1'", &[0xfe], -2.0),
        ("'>u2'", &[1, 2], 258.0),
        ("'<u2'", &[1, 2], 513.0),
        ("'>i4'", &(-70_000i32).to_be_bytes(), -70_000.0),
        ("'<i8'", &(-9i64).to_le_bytes(), -9.0),
        ("'<f2'", &[0x00, 0xc5], -5.0),
        ("'>f4'", &3f32.to_be_bytes(), 3.0),
        ("'<f8'", &4f64.to_le_bytes(), 4.0),
    ] {
        let path = folder.write("a.npy", npy(descr, "False", "(1,)", data));
        assert_eq!(
            load("9", "int", &path).unwrap().values(),
            [expected],
            "{descr}"
        );
    }
}

#[test]
fn a_large_npy_in_fortran_order_has_every_cell_in_its_place() {
    let folder = Folder::new();
    let data = Vec::from_iter((0..2_400_000).map(|it: usize| (it % 251) as u8));
    for (grid, shape, size) in [
        ("9x9", "(1500, 1600)", &[1600, 1500][..]),
        ("9x9x9", "(200, 300, 40)", &[40, 300, 200]),
    ] {
        let path = folder.write("a.npy", npy("'|u1'", "True", shape, &data));
        let size = cellmill::Size::try_from(size).unwrap();
        let [_, height, depth] = [0, 1, 2].map(|it| size.sides().get(it).map_or(1, |&it| it));
        let expected = Grid::from_fn(size, |[x, y, z]| {
            f64::from(data[(x * height + y) * depth + z])
        });
        assert!(
            load(grid, "int(0..=255)", &path).unwrap() == expected,
            "{shape}"
        );
    }
}

#[test]
fn npy_in_fortran_order_has_its_first_axis_fastest() {
    let (folder, data) = (Folder::new(), Vec::from_iter(0..24));
    let path = folder.write("a.npy", npy("'|u1'", "True", "(4, 6)", &data));
    let expected = Grid::from_fn([6, 4], |[x, y, _]| (y + 4 * x) as f64);
    assert_eq!(load("9x9", "int", &path).unwrap(), expected);
    let path = folder.write("a.npy", npy("'|u1'", "True", "(2, 3, 4)", &data));
    let expected = Grid::from_fn([4, 3, 2], |[x, y, z]| (z + 2 * y + 6 * x) as f64);
    assert_eq!(load("9x9x9", "int", &path).unwrap(), expected);
}

#[test]
fn a_bad_npy_names_the_cause() {
    let folder = Folder::new();
    let plain = |shape, data: &[u8]| npy("'|u1'", "False", shape, data);
    for (file, cause) in [
        (b"x,y\n1,2\n".to_vec(), "not a .npy file"),
        (plain("(2, 2)", &[0; 4])[..40].to_vec(), "cut short"),
        (plain("(2, 2)", &[0; 3]), "3 of 4 values"),
        (plain("(4,)", &[0; 4]), "1-D"),
        (plain("(1, 2, 2)", &[0; 4]), "3-D"),
        (plain("(0, 2)", &[]), "none empty"),
        (plain("()", &[0]), "1 to 3 axes"),
        (
            plain("(99999999999, 99999999999)", &[]),
            "larger than any file",
        ),
        (
            plain("(2, 2)", &[0, 1, 4, 0]),
            "at x = 0, y = 1: 4 does not fit `v`",
        ),
        (
            npy("'<f4'", "False", "(1, 1)", &f32::NAN.to_le_bytes()),
            "NaN does not fit",
        ),
        (npy("'<c8'", "False", "(1, 1)", &[0; 8]), "<c8"),
        (npy("'|O'", "False", "(1, 1)", &[0; 8]), "|O"),
        (npy("[('a', '<i4')]", "False", "(1, 1)", &[0; 4]), "records"),
    ] {
        let text = message(load("2x2", "int(0..=3)", &folder.write("bad.npy", file)));
        assert_has(&text, "bad.npy: ");
        assert_has(&text, cause);
    }
}

#[test]
fn a_field_saved_as_png_reads_back_the_same() {
    let folder = Folder::new();
    for (ty, values) in [
        ("bool", [0.0, 1.0, 1.0, 0.0, 0.0, 1.0]),
        ("E", [0.0, 1.0, 2.0, 2.0, 1.0, 0.0]),
        ("int", [0.0, 1.0, 2.0, 3.0, 256.0, 65535.0]),
        ("int", [-40_000.0, -1.0, 0.0, 7.0, 25_535.0, 3.0]),
        ("float", [2.5; 6]),
        ("fixed", [0.0, 0.25, 0.5, 0.75, 0.125, 65535.0 / 65536.0]),
    ] {
        holding(ty, &values)
            .save(Output::new(folder.path("a.png")).field("v"))
            .unwrap();
        assert_eq!(
            load("9x9", ty, &folder.path("a.png")).unwrap().values(),
            values,
            "{ty}"
        );
    }
}

#[test]
fn whole_numbers_are_the_levels_of_their_png() {
    let (folder, values) = (Folder::new(), [0, 1, 2, 300, 4, 65535]);
    let output = Output::new(folder.path("a.png")).field("v");
    holding("int", &values.map(f64::from)).save(output).unwrap();
    let levels = image::open(folder.path("a.png")).unwrap().into_luma16();
    assert_eq!(
        (levels.dimensions(), levels.into_raw()),
        ((3, 2), values.to_vec())
    );
}

#[test]
fn a_picture_in_the_models_colors_is_a_start() {
    let (folder, values) = (Folder::new(), [2.0, 1.0, 0.0, 0.0, 1.0, 2.0]);
    let mut sim = holding("E", &values);
    sim.save(folder.path("indexed.png")).unwrap();
    sim.picture()
        .unwrap()
        .save(folder.path("rgba.png"))
        .unwrap();
    for name in ["indexed.png", "rgba.png"] {
        assert_eq!(
            load("9x9", "E", &folder.path(name)).unwrap().values(),
            values
        );
    }
}

#[test]
fn ordinary_pictures_are_read_by_brightness() {
    let folder = Folder::new();
    let path = folder.path("a.png");
    let read = |ty| load("9x9", ty, &path).map(Grid::into_values);
    let gray = |levels: [u8; 3]| GrayImage::from_fn(3, 1, |x, _| Luma([levels[x as usize]]));
    gray([0, 51, 255]).save(&path).unwrap();
    assert_eq!(read("bool").unwrap(), [0.0, 0.0, 1.0]);
    assert_eq!(read("int").unwrap(), [0.0, 51.0, 255.0]);
    assert_eq!(read("float").unwrap(), [0.0, 0.2f32.into(), 1.0]);
    assert_has(&message(read("E")), "at x = 1, y = 0: 51 does not fit");

    gray([0, 1, 0]).save(&path).unwrap();
    assert_eq!(read("bool").unwrap(), [0.0, 1.0, 0.0]);

    let colors = [[0, 0, 0], [0, 0, 200], [255, 255, 0]];
    RgbImage::from_fn(3, 1, |x, _| Rgb(colors[x as usize]))
        .save(&path)
        .unwrap();
    assert_eq!(read("bool").unwrap(), [0.0, 0.0, 1.0]);
    assert_has(&message(read("int")), "(1, 0) is #0000c8");
}

#[test]
fn a_palette_gives_its_indices_at_any_depth() {
    let (folder, mut file) = (Folder::new(), Vec::new());
    let mut encoder = png::Encoder::new(&mut file, 5, 1);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_depth(png::BitDepth::Two);
    encoder.set_palette(&[255, 0, 0, 0, 255, 0, 0, 0, 255][..]);
    encoder
        .write_header()
        .unwrap()
        .write_image_data(&[0b10_00_01_10, 0b01_000000])
        .unwrap();
    let read = load("9x9", "E", &folder.write("a.png", &file));
    assert_eq!(read.unwrap().values(), [2.0, 0.0, 1.0, 2.0, 1.0]);

    let cut = folder.write("cut.png", &file[..file.len() - 22]);
    assert_has(
        &message(load("9x9", "E", &cut)),
        "cut.png: this is not a whole PNG",
    );
}

#[test]
fn rle_is_written_with_the_rule_that_a_model_follows() {
    let folder = Folder::new();
    let cells = Grid::from_fn([14, 5], |[x, y, _]| y == 1 && x == 2 || y == 4 && x > 1);
    let life = Simulation::builder(&Model::builtin("life").unwrap());
    life.start("alive", cells.clone())
        .build()
        .unwrap()
        .save(folder.path("a.rle"))
        .unwrap();
    let text = "#CXRLE Pos=-7,-2 Gen=0\nx = 14, y = 5, rule = B3/S23:T14,5\n$2bo3$2b12o!\n";
    assert_eq!(folder.text("a.rle"), text);
    let mut again = Simulation::builder(&Model::open(folder.path("a.rle")).unwrap())
        .build()
        .unwrap();
    assert_eq!(again.read("alive").unwrap(), cells);

    let drift =
        Model::from_source("grid 4x4\nfield a: bool\nstep { next a = at(2, 0).a }").unwrap();
    Simulation::builder(&drift)
        .build()
        .unwrap()
        .save(folder.path("b.rle"))
        .unwrap();
    assert_has(&folder.text("b.rle"), "x = 4, y = 4\n!");
}

#[test]
fn a_grid_of_several_bands_survives_every_format() {
    let folder = Folder::new();
    let cells = Grid::from_fn([1009, 1100], |[x, y, _]| (x * x + 3 * y) % 7 < 2);
    let mut sim = builder("9x9", "bool")
        .start("v", cells.clone())
        .build()
        .unwrap();
    for name in ["a.png", "a.NPY", "a.rle"] {
        sim.save(folder.path(name)).unwrap();
        let again = builder("9x9", "bool")
            .start_file(None, folder.path(name))
            .build();
        assert!(again.unwrap().read("v").unwrap() == cells, "{name}");
    }
    assert!(folder.text("a.rle").lines().all(|line| line.len() <= 70));
}

#[cfg(unix)]
#[test]
fn saving_goes_through_links_and_keeps_ordinary_permissions() {
    let folder = Folder::new();
    let permissions = |name| std::fs::metadata(folder.path(name)).unwrap().permissions();
    std::os::unix::fs::symlink(folder.write("old.rle", "old"), folder.path("link.rle")).unwrap();
    let mut sim = holding("bool", &[1.0; 6]);
    sim.save(folder.path("link.rle")).unwrap();
    sim.save(folder.path("new.rle")).unwrap();
    assert_has(&folder.text("old.rle"), "3o$3o!");
    assert_eq!(permissions("new.rle"), permissions("old.rle"));
    assert_eq!(folder.names(""), ["link.rle", "new.rle", "old.rle"]);
}

#[test]
fn black_ink_on_a_clear_ground_is_what_is_set() {
    let folder = Folder::new();
    let ink = image::RgbaImage::from_fn(3, 1, |x, _| [0, 0, 0, 255 * u8::from(x == 1)].into());
    ink.save(folder.path("a.png")).unwrap();
    for ty in ["bool", "E", "float"] {
        let cells = load("3x1", ty, &folder.path("a.png")).unwrap();
        assert_eq!(cells.values(), [0.0, 1.0, 0.0], "{ty}");
    }
}

#[test]
fn other_pictures_are_read_the_right_way_up_and_refused_when_cut_short() {
    let folder = Folder::new();
    let level = |x: u32, y: u32| (x / 8 * 40 + y / 8 * 120) as u8;
    let picture = image::RgbImage::from_fn(24, 16, |x, y| [level(x, y); 3].into());
    for extension in ["jpg", "bmp", "tga", "webp", "qoi", "ppm"] {
        let path = folder.path(&format!("a.{extension}"));
        picture.save(&path).unwrap();
        let grid = load("8x8", "int", &path).unwrap();
        let corners = [[2, 2], [20, 2], [2, 12]].map(|at| grid[at]);
        assert_eq!(corners, [0.0, 80.0, 120.0], "{extension}");
        let whole = std::fs::read(&path).unwrap();
        std::fs::write(&path, &whole[..whole.len() - 12]).unwrap();
        assert!(load("8x8", "int", &path).is_err(), "{extension}");
    }
    let wide = folder.write("a.pgm", b"P5 2 1 65535\n\x01\x02\xff\x00");
    assert_eq!(
        load("8x8", "int", &wide).unwrap().values(),
        [258.0, 65280.0]
    );
}
