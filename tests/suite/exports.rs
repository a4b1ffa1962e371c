//! Heightmaps, the maps derived from them, and meshes, as other programs will read them.

use std::collections::HashMap;

use cellmill::{Model, Simulation};
use serde_json::{Value, json};

use crate::frames::ffmpeg;
use crate::support::{Folder, assert_has, message};

/// Rises 10 a cell to the east and 1 a cell to the south, from -5 in the north-west.
const TILTED: &str = "grid 4x3 fixed
    param cell_width: float = 10.0
    field height: float
    init { next height = 10 * cell.x + cell.y - 5 }";

fn tilted([width, height]: [usize; 2]) -> Vec<f32> {
    let cells = (0..width * height).map(|cell| 10 * (cell % width) + cell / width);
    cells.map(|it| it as f32 - 5.0).collect()
}

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("tilted.ca", TILTED);
    folder
}

fn run(folder: &Folder, arguments: &str) {
    folder.succeed(&format!("run {arguments} --steps 0 --engine reference"));
}

fn bytes(folder: &Folder, name: &str) -> Vec<u8> {
    std::fs::read(folder.path(name)).unwrap()
}

fn sidecar(folder: &Folder, name: &str) -> Value {
    serde_json::from_str(&folder.text(&format!("{name}.json"))).unwrap()
}

fn levels(bytes: &[u8]) -> Vec<u16> {
    bytes
        .as_chunks()
        .0
        .iter()
        .map(|&it| u16::from_le_bytes(it))
        .collect()
}

fn floats(bytes: &[u8]) -> Vec<f32> {
    bytes
        .as_chunks()
        .0
        .iter()
        .map(|&it| f32::from_le_bytes(it))
        .collect()
}

fn rgba(folder: &Folder, name: &str) -> image::RgbaImage {
    image::open(folder.path(name)).unwrap().into_rgba8()
}

#[track_caller]
fn assert_near(found: impl IntoIterator<Item = f32>, expected: &[f32], within: f32) {
    let found: Vec<_> = found.into_iter().collect();
    let is_near = found
        .iter()
        .zip(expected)
        .all(|(a, b)| (a - b).abs() <= within);
    assert!(
        is_near && found.len() == expected.len(),
        "{found:?} is not {expected:?}"
    );
}

fn start_from(folder: &Folder, name: &str) -> cellmill::Result<Vec<f32>> {
    let model = Model::from_source("field height: float")?;
    let builder = Simulation::builder(&model).engine(cellmill::EngineKind::Reference);
    let mut sim = builder.start_file(None, folder.path(name)).build()?;
    Ok(sim.read("height")?.into_values())
}

#[test]
fn a_heightmap_is_the_right_way_up_in_each_format() {
    let folder = folder();
    run(
        &folder,
        "tilted.ca --out height=a.png --out a.r16 --out a.exr",
    );
    let height = |level: u16| f32::from(level) * 32.0 / 65535.0 - 5.0;
    let raw = levels(&bytes(&folder, "a.r16"));
    assert_near(raw.iter().copied().map(height), &tilted([4, 3]), 0.001);
    let expected = json!({
        "version": 1, "size": [4, 3], "range": [-5.0, 27.0], "cell_size": [10.0, 10.0],
        "rows": "north first",
    });
    assert_eq!(sidecar(&folder, "a.r16"), expected);
    let Some(png) = ffmpeg(&folder, "-i a.png -f rawvideo -pix_fmt gray16le -") else {
        return;
    };
    assert_eq!(levels(&png), raw);
    let exr = ffmpeg(&folder, "-i a.exr -f rawvideo -").unwrap();
    assert_eq!(floats(&exr), tilted([4, 3]).repeat(3));
}

#[test]
fn unitys_numbers_rebuild_the_land_from_its_south_row() {
    let folder = folder();
    run(&folder, "tilted.ca --size 33x33 --for Unity --out a.raw");
    let settings = &sidecar(&folder, "a.raw")["unity"];
    assert_eq!(
        settings["Terrain Size"],
        json!({"X": 320.0, "Y": 352.0, "Z": 320.0})
    );
    assert_eq!(
        (&settings["Resolution"], &settings["Position Y"]),
        (&json!(33), &json!(-5.0))
    );
    let raw = levels(&bytes(&folder, "a.raw"));
    let north_first = raw.chunks(33).rev().flatten();
    let heights = north_first.map(|&level| f32::from(level) / 65535.0 * 352.0 - 5.0);
    assert_near(heights, &tilted([33, 33]), 0.01);
}

#[test]
fn unreals_numbers_rebuild_the_land_in_centimetres() {
    let folder = folder();
    run(
        &folder,
        "tilted.ca --size 127x127 --for unreal --cell-width 2 --out height=a.png",
    );
    let settings = &sidecar(&folder, "a.png")["unreal"];
    assert_eq!(settings["Scale"]["X"], 200.0);
    let [scale, place] =
        [&settings["Scale"]["Z"], &settings["Location Z"]].map(|it| it.as_f64().unwrap() as f32);
    let png = image::open(folder.path("a.png")).unwrap().into_luma16();
    let metres = |&level: &u16| ((f32::from(level) - 32768.0) / 128.0 * scale + place) / 100.0;
    assert_near(png.iter().map(metres), &tilted([127, 127]), 0.04);
}

#[test]
fn godot_and_blender_are_told_the_scale_of_levels_but_take_real_heights_as_they_are() {
    let folder = folder();
    run(&folder, "tilted.ca --for godot --out a.r16");
    run(
        &folder,
        "tilted.ca --for blender --out height=a.png --out a.exr",
    );
    assert_eq!(
        sidecar(&folder, "a.r16")["godot"]["R16 Range"],
        json!([-5.0, 27.0])
    );
    assert_eq!(sidecar(&folder, "a.png")["blender"]["Strength"], 32.0);
    assert_eq!(sidecar(&folder, "a.exr")["blender"]["Strength"], 1.0);
}

#[test]
fn a_torus_one_short_of_an_engines_size_repeats_its_first_row_and_column() {
    let folder = folder();
    let files = "--for unity --out a.r16 --normals n.png --splat s.png";
    run(
        &folder,
        &format!("tilted.ca --size 32x32 --boundary wrap {files}"),
    );
    let raw = levels(&bytes(&folder, "a.r16"));
    assert_eq!((raw.len(), &raw[..33]), (33 * 33, &raw[32 * 33..]));
    assert!(
        raw.chunks(33)
            .all(|row| row[0] == row[32] && row[0] != row[31])
    );
    for map in ["n.png", "s.png"].map(|name| rgba(&folder, name)) {
        assert!((0..33).all(|at| map[(at, 0)] == map[(at, 32)] && map[(0, at)] == map[(32, at)]));
    }
}

#[test]
fn what_an_engine_would_refuse_is_named_before_any_step() {
    let folder = folder();
    folder.write("line.ca", "grid 8\nfield height: float");
    for (arguments, cause) in [
        (
            "tilted.ca --size 100x100 --for unity --out a.r16",
            "65x65 or 129x129",
        ),
        (
            "tilted.ca --size 65x33 --for unity --out a.r16",
            "33x33 or 65x65",
        ),
        (
            "tilted.ca --size 128x128 --for unreal --out a.r16",
            "127x127 or 253x253",
        ),
        (
            "tilted.ca --size 99x99 --boundary wrap --for unity --out a.r16",
            "64x64 or 128x128",
        ),
        ("tilted.ca --for godot --out height=a.png", ".exr or .r16"),
        ("tilted.ca --splat a.jpg", "a splat map is a .png"),
        ("tilted.ca --splat height,mud=a.png", "no field `mud`"),
        ("tilted.ca --normals a.npy", "use .png"),
        ("tilted.ca --cell-width 0 --out a.glb", "above 0"),
        (
            "tilted.ca --colormap magmar --out a.png",
            "did you mean `magma`?",
        ),
        ("tilted.ca --scale 5000 --out a.webp", "16383"),
        ("line.ca --out a.obj", "no surface"),
        ("line.ca --hillshade a.png", "2-D"),
    ] {
        let ran = folder.cellmill(&format!(
            "run {arguments} --engine cpu --steps 1000000000000"
        ));
        assert_eq!(ran.status, Some(1), "{arguments}: {}", ran.stderr);
        assert_has(&ran.stderr, cause);
    }
    assert_eq!(folder.names(""), ["line.ca", "tilted.ca"]);
}

#[test]
fn heightmaps_read_back_the_right_way_up() {
    let folder = folder();
    run(
        &folder,
        "tilted.ca --size 33x33 --for unity --out unity.r16",
    );
    run(&folder, "tilted.ca --out a.exr");
    assert_near(
        start_from(&folder, "unity.r16").unwrap(),
        &tilted([33, 33]),
        0.01,
    );
    assert_eq!(start_from(&folder, "a.exr").unwrap(), tilted([4, 3]));
    folder.write("bare.r16", [0, 0, 255, 255, 0, 128, 0, 0]);
    assert_near(
        start_from(&folder, "bare.r16").unwrap(),
        &[0.0, 1.0, 0.5, 0.0],
        1e-4,
    );
    let gray: Vec<_> = tilted([4, 3])
        .into_iter()
        .flat_map(f32::to_le_bytes)
        .collect();
    folder.write("gray.bin", gray);
    if ffmpeg(
        &folder,
        "-f rawvideo -s 4x3 -pix_fmt grayf32le -i gray.bin -format half b.exr",
    )
    .is_some()
    {
        assert_eq!(start_from(&folder, "b.exr").unwrap(), tilted([4, 3]));
    }
}

#[test]
fn a_heightmap_that_is_cut_short_or_promises_too_much_is_an_error() {
    let folder = folder();
    run(&folder, "tilted.ca --out a.r16 --out a.exr");
    let (raw, mut exr) = (bytes(&folder, "a.r16"), bytes(&folder, "a.exr"));
    folder.write("a.r16", &raw[..20]);
    assert_has(
        &message(start_from(&folder, "a.r16")),
        "20 bytes are not the 4x3",
    );
    folder.write(
        "a.r16.json",
        "\u{feff}{\"version\": 1, \"size\": [4000000000, 4000000000]}",
    );
    assert_has(
        &message(start_from(&folder, "a.r16")),
        "not the 4000000000x4000000000",
    );
    folder.write("a.r16.json", "{\"version\": 2, \"size\": [5, 2]}");
    assert_has(&message(start_from(&folder, "a.r16")), "version 2");
    folder.write("bare.r16", &raw);
    assert_has(&message(start_from(&folder, "bare.r16")), "no square");
    for length in 0..exr.len() {
        folder.write("cut.exr", &exr[..length]);
        assert_has(&message(start_from(&folder, "cut.exr")), "cut.exr");
    }
    let key = b"dataWindow\0box2i\0";
    let corner = exr.windows(key.len()).position(|it| it == key).unwrap() + key.len() + 12;
    exr[corner..][..8].copy_from_slice(&9_999_999u32.to_le_bytes().repeat(2));
    folder.write("vast.exr", exr);
    assert_has(&message(start_from(&folder, "vast.exr")), "vast.exr");
}

#[test]
fn a_normal_leans_downhill_with_green_north_but_for_unreal() {
    let folder = folder();
    run(&folder, "tilted.ca --normals up.png");
    run(
        &folder,
        "tilted.ca --size 127x127 --for unreal --normals down.png",
    );
    // The slope is 1 to the east and 0.1 to the south, so the normal is along (-1, 0.1, 1).
    assert!(
        rgba(&folder, "up.png")
            .pixels()
            .all(|it| it.0 == [38, 136, 217, 255])
    );
    assert!(
        rgba(&folder, "down.png")
            .pixels()
            .all(|it| it.0 == [38, 119, 217, 255])
    );
}

#[test]
fn a_hill_is_lit_from_the_north_west() {
    let folder = folder();
    let hill =
        "grid 9x9 fixed\nfield h: int\ninit { next h = 8 - abs(cell.x - 4) - abs(cell.y - 4) }";
    folder.write("hill.ca", hill);
    run(&folder, "hill.ca --hillshade a.png --cell-width 2");
    let picture = rgba(&folder, "a.png");
    let [north_west, top, north_east, south_west, south_east] =
        [(2, 2), (4, 4), (6, 2), (2, 6), (6, 6)].map(|at| picture[at][0]);
    assert!(north_west > top && top > north_east && north_east > south_east);
    assert_eq!(north_east, south_west);
    folder.write(
        "lit.ca",
        format!("{hill}\nfield shade: fixed = 1\ncolor = gray(shade)"),
    );
    run(&folder, "lit.ca --hillshade h=b.png");
    assert!(rgba(&folder, "b.png").iter().all(|&part| part == 255));
}

#[test]
fn a_splat_map_has_sand_grass_rock_and_snow_from_the_sea_upward() {
    let folder = folder();
    let terraces = "grid 127x127 fixed\nfield height: int\nfield wet: bool\nfield mud: float = 0.25
        init { next height = min(cell.x / 40, 2) * 500; next wet = cell.y == 0 }";
    folder.write("a.ca", terraces);
    run(&folder, "a.ca --splat a.png --splat wet,mud=own.png");
    let map = rgba(&folder, "a.png");
    let found = [5, 60, 80, 120].map(|x| map[(x, 9)].0);
    assert_eq!(
        found,
        [
            [0, 0, 255, 0],
            [255, 0, 0, 0],
            [0, 255, 0, 0],
            [0, 0, 0, 255]
        ]
    );
    let own = rgba(&folder, "own.png");
    assert_eq!(
        [own[(3, 0)].0, own[(3, 1)].0],
        [[204, 51, 0, 0], [0, 255, 0, 0]]
    );
    run(&folder, "a.ca --for unreal --splat u/a.png");
    assert_eq!(
        folder.names("u"),
        ["a-grass.png", "a-rock.png", "a-sand.png", "a-snow.png"]
    );
    assert_eq!(rgba(&folder, "u/a-snow.png")[(120, 9)][0], 255);
}

struct Mesh {
    positions: Vec<[f32; 3]>,
    normals: Vec<[f32; 3]>,
    triangles: Vec<[usize; 3]>,
}

/// The bytes of an accessor of the one primitive, found as the glTF specification says.
fn glb_part<'a>(file: &'a [u8], pointer: &str) -> &'a [u8] {
    let word = |at: usize| u32::from_le_bytes(file[at..][..4].try_into().unwrap()) as usize;
    assert_eq!(
        (&file[..4], word(4), word(8)),
        (&b"glTF"[..], 2, file.len())
    );
    let (text, rest) = file[20..].split_at(word(12));
    assert_eq!(
        (&rest[4..8], word(20 + text.len())),
        (&b"BIN\0"[..], rest.len() - 8)
    );
    let document: Value = serde_json::from_slice(text).unwrap();
    let number = |value: &Value| value.as_u64().unwrap() as usize;
    let accessor = number(
        document["meshes"][0]["primitives"][0]
            .pointer(pointer)
            .unwrap(),
    );
    let view = &document["bufferViews"][number(&document["accessors"][accessor]["bufferView"])];
    &rest[8 + number(&view["byteOffset"])..][..number(&view["byteLength"])]
}

impl Mesh {
    fn glb(file: &[u8]) -> Self {
        let vectors = |name| floats(glb_part(file, name)).as_chunks().0.to_vec();
        let indices = glb_part(file, "/indices").as_chunks().0.iter();
        let indices: Vec<_> = indices.map(|&it| u32::from_le_bytes(it) as usize).collect();
        Self {
            positions: vectors("/attributes/POSITION"),
            normals: vectors("/attributes/NORMAL"),
            triangles: indices.as_chunks().0.to_vec(),
        }
    }

    fn obj(text: &str) -> Self {
        let lines = |tag: &'static str| {
            text.lines()
                .filter_map(move |line| line.strip_prefix(tag))
                .map(|line| {
                    let mut words = line.split(' ').map(|it| it.split('/').next().unwrap());
                    [(); 3].map(|()| words.next().unwrap().parse::<f32>().unwrap())
                })
        };
        Self {
            positions: lines("v ").collect(),
            normals: lines("vn ").collect(),
            triangles: lines("f ")
                .map(|it| it.map(|index| index as usize - 1))
                .collect(),
        }
    }

    /// Of the cones from the origin, which are positive over triangles that face away from it.
    fn volume(&self) -> f32 {
        let cones = self.triangles.iter().map(|corners| {
            let [a, b, c] = corners.map(|index| self.positions[index]);
            let terms = [(0, 1, 2), (1, 2, 0), (2, 0, 1)];
            terms
                .map(|(i, j, k)| a[i] * (b[j] * c[k] - b[k] * c[j]))
                .iter()
                .sum::<f32>()
        });
        cones.sum::<f32>() / 6.0
    }

    fn is_closed(&self) -> bool {
        let mut edges = HashMap::<_, i32>::new();
        for (a, b) in self
            .triangles
            .iter()
            .flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)])
        {
            *edges.entry((a.min(b), a.max(b))).or_default() += if a < b { 1 } else { -1 };
        }
        edges.values().all(|&balance| balance == 0)
    }
}

#[test]
fn a_mesh_of_heights_has_y_up_north_at_minus_z_and_faces_the_sky() {
    let folder = folder();
    folder.write("a.ca", format!("{TILTED}\ncolor = #ff8000"));
    run(&folder, "a.ca --out a.glb --out a.obj");
    let file = bytes(&folder, "a.glb");
    for mesh in [Mesh::glb(&file), Mesh::obj(&folder.text("a.obj"))] {
        assert_eq!((mesh.positions.len(), mesh.triangles.len()), (12, 12));
        for (&[x, y, z], normal) in mesh.positions.iter().zip(&mesh.normals) {
            assert_eq!(y, (x + 15.0) + (z + 10.0) / 10.0 - 5.0);
            assert_near(*normal, &[-0.7053, 0.7053, -0.0705], 0.001);
        }
        // A third of the ground's area times the height over the origin.
        assert_near([mesh.volume()], &[30.0 * 20.0 * 11.0 / 3.0], 0.1);
    }
    let color = levels(&glb_part(&file, "/attributes/COLOR_0")[..8]);
    assert_near(
        color.iter().map(|&it| f32::from(it) / 65535.0),
        &[1.0, 0.2159, 0.0, 1.0],
        0.001,
    );
    run(&folder, "tilted.ca --size 9x6 --scale 1/4 --out b.obj");
    assert_eq!(Mesh::obj(&folder.text("b.obj")).positions.len(), 3 * 3);
}

#[test]
fn large_normal_maps_and_meshes_of_a_torus_have_no_seams() {
    let folder = folder();
    folder.write(
        "waves.ca",
        "grid 1024x1024 wrap; param cell_width: float = 1.0; field height: float
        init { next height = float(cell.y % 4 * (cell.x % 2 + 1)) }",
    );
    run(&folder, "waves.ca --for unity --normals a.png");
    let map = rgba(&folder, "a.png");
    assert!(map.dimensions() == (1025, 1025) && map[(0, 0)] != map[(0, 1)]);
    assert!(
        map.enumerate_pixels()
            .all(|(x, y, it)| *it == map[(x % 2, y % 4)])
    );

    run(&folder, "waves.ca --size 400x400 --out a.glb --out a.obj");
    for mesh in [
        Mesh::glb(&bytes(&folder, "a.glb")),
        Mesh::obj(&folder.text("a.obj")),
    ] {
        assert_eq!(
            (mesh.positions.len(), mesh.triangles.len()),
            (401 * 401, 2 * 400 * 400)
        );
        for (vertex, [x, y]) in (0..401 * 401).map(|it| (it, [it % 401, it / 401])) {
            let height = (y % 4 * (x % 2 + 1)) as f32;
            assert_eq!(
                mesh.positions[vertex],
                [x as f32 - 200.0, height, y as f32 - 200.0]
            );
            assert_eq!(mesh.normals[vertex], mesh.normals[y % 4 * 401 + x % 2]);
        }
        let is_small = |it: &[usize; 3]| it.iter().all(|corner| corner.abs_diff(it[0]) <= 402);
        assert!(mesh.triangles.iter().all(is_small));
    }
}

#[test]
fn the_surface_of_a_ball_is_closed_round_and_in_its_place() {
    let folder = folder();
    let ball = "grid 20x20x20 fixed\nenum Kind { air, rock }\nfield kind: Kind
        fn square(n: int) -> int { n * n }
        init {
            let far = square(cell.x - 7) + square(cell.y - 7) + square(cell.z - 12)
            next kind = if far <= 38 { rock } else { air }
        }";
    folder.write("ball.ca", ball);
    run(&folder, "ball.ca --out a.glb");
    let mesh = Mesh::glb(&bytes(&folder, "a.glb"));
    assert!(mesh.is_closed());
    let (radius, center) = (38f32.sqrt(), [-2.5, 12.5, -2.5]);
    let volume = 4.0 / 3.0 * std::f32::consts::PI * radius.powi(3);
    assert_near([mesh.volume() / volume], &[1.0], 0.08);
    for (at, normal) in mesh.positions.iter().zip(&mesh.normals) {
        let out = [0, 1, 2].map(|axis| (at[axis] - center[axis]) / radius);
        assert_near([out[0].hypot(out[1]).hypot(out[2])], &[1.0], 0.5 / radius);
        assert_near(*normal, &out, 0.3);
    }
    run(&folder, "ball.ca --solid air --out b.obj");
    let rest = Mesh::obj(&folder.text("b.obj"));
    assert!(rest.is_closed());
    assert_near([rest.volume() / (8000.0 - volume)], &[1.0], 0.03);
}

#[test]
fn the_surface_of_noise_is_closed_and_that_of_nothing_is_empty() {
    let folder = folder();
    folder.write(
        "a.ca",
        "grid 7x6x5\nfield on: bool\nfield off: bool\ninit { next on = chance(0.5) }",
    );
    run(&folder, "a.ca --out a.glb --out off=b.obj --out off=b.glb");
    let mesh = Mesh::glb(&bytes(&folder, "a.glb"));
    assert!(mesh.is_closed() && mesh.volume() > 0.0);
    assert_eq!(folder.text("b.obj"), "");
    let empty: Value = serde_json::from_slice(&bytes(&folder, "b.glb")[20..]).unwrap();
    assert_eq!(empty["meshes"], Value::Null);
}

#[test]
fn nodata_is_left_out_of_ranges_and_meshes_and_is_clear_in_pictures() {
    let folder = folder();
    let header = "ncols 3\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 30\nNODATA_value -9999\n";
    folder.write("a.asc", format!("{header}-9999 110 120\n100 130 140\n"));
    folder.write("a.ca", "grid 3x2 fixed\nfield height: float");
    run(
        &folder,
        "a.ca --init a.asc --out a.r16 --out a.obj --out a.png --out a.gif --hillshade b.png",
    );
    let beside = sidecar(&folder, "a.r16");
    assert_eq!(
        (&beside["range"], &beside["cell_size"]),
        (&json!([100.0, 140.0]), &json!([30.0, 30.0]))
    );
    let mesh = Mesh::obj(&folder.text("a.obj"));
    assert_eq!((mesh.positions.len(), mesh.triangles.len()), (5, 3));
    for picture in ["a.png", "b.png"].map(|name| rgba(&folder, name)) {
        let alphas: Vec<_> = picture.pixels().map(|it| it[3]).collect();
        assert_eq!(alphas, [0, 255, 255, 255, 255, 255]);
    }
}
