//! Pictures and fields, out to a host's textures and in from them.

use cellmill::{Axis, View};
use wgpu::{TextureDimension as Dimension, TextureFormat as Format, TextureUsages as Usages};

use super::*;
use crate::support::Folder;

const ENGINES: [EngineKind; 3] = [EngineKind::Gpu, EngineKind::Cpu, EngineKind::Events];

fn worlds(host: &Host, source: &str) -> [Simulation; 3] {
    let builder = guest(host, &Model::from_source(source).unwrap());
    ENGINES.map(|engine| builder.clone().engine(engine).build().unwrap())
}

fn plain(host: &Host, size: [u32; 3], format: Format) -> wgpu::Texture {
    let dimension = if size[2] > 1 {
        Dimension::D3
    } else {
        Dimension::D2
    };
    let usage = Usages::COPY_DST | Usages::COPY_SRC | Usages::TEXTURE_BINDING;
    host.texture(size, dimension, format, usage)
}

fn drawn(host: &Host, sim: &mut Simulation, layer: Layer) -> Vec<u32> {
    host.read(&sim.texture(&layer).unwrap())
}

fn pixels(sim: &mut Simulation, view: View) -> Vec<u32> {
    bytemuck::pod_collect_to_vec(sim.picture_with(view).unwrap().rgba())
}

#[test]
fn a_texture_has_the_pixels_of_the_picture_whatever_colors_the_model() {
    let Some(host) = Host::new() else { return };
    for source in [
        "field on: bool; init { next on = chance(0.5) }",
        "field n: int(-3..=9); init { next n = random_int(-3, 9) }",
        "field n: int; init { next n = 2 * random_int(-55, 200) }",
        "field n: fixed; init { next n = random_int(1, 256) * 0.25 }",
        "field n: float; init { next n = random_int(-255, 0) }",
        "field n: float",
        "field on: bool; init { next on = chance(0.5) }
         color = if on { #ff8000 } else if cell.x > cell.y { #0000ff } else { #10203040 }",
    ] {
        for mut sim in worlds(&host, &format!("grid 131x45\n{source}")) {
            let expected = pixels(&mut sim, View::default());
            assert!(
                drawn(&host, &mut sim, Layer::picture()) == expected,
                "{source} {sim:?}"
            );
        }
    }
}

#[test]
fn a_field_comes_as_its_values_however_it_is_packed() {
    let Some(host) = Host::new() else { return };
    let small = "grid 133x3; field a: bool; field n: int(-2..=5); init { next n = cell.x % 8 - 2 }";
    let wide = "grid 133x3; field a: bool; field n: int(-2..=5); field f: fixed; field g: float
        init { next n = cell.x % 8 - 2; next f = cell.y - 0.5; next g = cell.y - 0.5 }";
    let ints = Vec::from_iter((0..399).map(|at| (at % 133 % 8 - 2) as u32));
    let reals = Vec::from_iter((0..399).map(|at| ((at / 133) as f32 - 0.5).to_bits()));
    for mut sim in worlds(&host, small).into_iter().chain(worlds(&host, wide)) {
        assert_eq!(drawn(&host, &mut sim, Layer::field("n")), ints);
        let floats = plain(&host, [2, 1, 1], Format::R32Float);
        sim.draw(&Layer::field("n"), &floats).unwrap();
        assert_eq!(host.read(&floats), [-2f32, -1.0].map(f32::to_bits));
        for field in sim.model().fields().into_iter().skip(2) {
            assert_eq!(drawn(&host, &mut sim, Layer::field(field.name)), reals);
        }
    }
}

#[test]
fn a_window_shows_the_cells_at_its_origin_and_stride_and_is_clear_beyond_the_grid() {
    let Some(host) = Host::new() else { return };
    let source = "grid 1500x1400; field n: int; init { next n = 1 + cell.x + 10000 * cell.y }
        color = if cell.x == 4 && cell.y == 8 { #ff0000 } else { #0000ff }";
    // It is more than one band.
    let (texture, mut sims) = (
        plain(&host, [1100, 1000, 1], Format::R32Sint),
        worlds(&host, source),
    );
    let far = [i64::MIN, i64::MAX];
    for ([x, y], stride) in [
        ([-3, 700], 1),
        ([700, -1950], 2),
        ([-1100, 2], 1101),
        (far, 9),
    ] {
        let expected = (0..1_100_000).map(|at: i64| {
            let x = x.saturating_add(at % 1100 * stride);
            let y = y.saturating_add(at / 1100 * stride);
            let is_in = (0..1500).contains(&x) && (0..1400).contains(&y);
            if is_in { (1 + x + 10000 * y) as u32 } else { 0 }
        });
        let expected = Vec::from_iter(expected);
        for sim in &mut sims {
            let layer = Layer::field("n").origin([x, y]).stride(stride as u32);
            sim.draw(&layer, &texture).unwrap();
            assert!(host.read(&texture) == expected, "{layer:?} {sim:?}");
        }
    }
    for sim in &mut sims {
        let texture = plain(&host, [3, 1, 1], Format::Bgra8UnormSrgb);
        sim.draw(&Layer::picture().origin([-2, 8]).stride(6), &texture)
            .unwrap();
        assert_eq!(host.read(&texture), [0, 0xffff_0000, 0xff00_00ff]);
    }
}

#[test]
fn a_solid_fills_a_3d_texture_and_its_slices_lie_as_pictures_have_them() {
    let Some(host) = Host::new() else { return };
    let source =
        "grid 5x4x3; field n: int(0..=59); init { next n = cell.x + 5 * cell.y + 20 * cell.z }";
    for mut sim in worlds(&host, source) {
        assert_eq!(
            drawn(&host, &mut sim, Layer::field("n")),
            Vec::from_iter(0..60)
        );
        for axis in [Axis::X, Axis::Y, Axis::Z] {
            let expected = pixels(&mut sim, View::default().slice(axis, 2));
            assert_eq!(
                drawn(&host, &mut sim, Layer::picture().slice(axis, 2)),
                expected
            );
        }
        let coarse = Layer::field("n").slice(Axis::X, 1).origin([0, 1]).stride(2);
        assert_eq!(drawn(&host, &mut sim, coarse), [6, 46, 16, 56]);
    }
}

#[test]
fn a_color_map_spans_its_range_and_each_recorded_frame_shows_its_own_generation() {
    let Some(host) = Host::new() else { return };
    let source =
        "grid 3x1; field n: int; init { next n = 100 * cell.x }; step { next n = n + 100 }";
    let (black, white) = (0xff00_0000, 0xffff_ffff);
    for mut sim in worlds(&host, source) {
        let layer = Layer::field("n").colormap("gray").range(100.0, 200.0);
        let textures = [0, 1].map(|_| plain(&host, [3, 1, 1], Format::Rgba8Unorm));
        let mut encoder = host.encoder();
        let frame = sim.record(&mut encoder, |sim| {
            sim.draw(&layer, &textures[0])?;
            sim.step(1)?;
            sim.draw(&layer, &textures[1])
        });
        frame.unwrap();
        host.queue.submit([encoder.finish()]);
        let frames = textures.map(|texture| host.read(&texture));
        assert_eq!(frames, [[black, black, white], [black, white, white]]);
    }
}

#[test]
fn a_fill_rounds_a_textures_numbers_into_its_box_and_leaves_all_else() {
    let Some(host) = Host::new() else { return };
    let reals = [-7.0, -0.4, 1.5, 2.25, 1e30, f32::NAN];
    let cases = [
        ("bool", [0.0, 0.0, 1.0, 1.0, 1.0, 0.0]),
        ("int(-2..=9)", [-2.0, 0.0, 2.0, 2.0, 9.0, 0.0]),
        ("int", [-7.0, 0.0, 2.0, 2.0, 2147483647.0, 0.0]),
        (
            "fixed",
            [
                -7.0,
                -26214.0 / 65536.0,
                1.5,
                2.25,
                32768.0 - 1.0 / 65536.0,
                0.0,
            ],
        ),
        (
            "float",
            [-7.0, (-0.4f32).into(), 1.5, 2.25, 1e30f32.into(), 0.0],
        ),
    ];
    let texture = plain(&host, [3, 2, 1], Format::R32Float);
    host.write(&texture, bytemuck::cast_slice(&reals));
    for ((ty, expected), other) in cases.into_iter().cycle().zip(["bool", "float"].repeat(5)) {
        let source = format!(
            "grid 200x5; field a: int(0..=3); field v: {ty}; field b: {other}; field c: bool
            init {{ next a = random_int(0, 3); next c = chance(0.5) }}"
        );
        let [mut sim, mut twin, _] = worlds(&host, &source);
        sim.fill("v", [127, 2], &texture).unwrap();
        (twin.write("v", [127, 2], &Grid::new([3, 2], expected.into()).unwrap())).unwrap();
        assert!(cells(&mut sim) == cells(&mut twin), "{source}");
    }
}

#[test]
fn a_recorded_fill_wakes_a_sleeping_world_and_takes_bytes_and_volumes() {
    let Some(host) = Host::new() else { return };
    let life = Model::from_source(
        "grid 4096x2048; field on: bool
        step { let n = count(c in moore: c.on); next on = n == 3 || (on && n == 2) }",
    );
    let builder = guest(&host, &life.unwrap());
    let [mut sim, mut twin] = [EngineKind::Gpu, EngineKind::Events]
        .map(|engine| builder.clone().engine(engine).build().unwrap());
    assert_has(&sim.describe_plan(), "quiet tiles sleep");
    let (glider, texture) = (
        [0, 1, 0, 0, 0, 1, 1, 1, 1],
        plain(&host, [3, 3, 1], Format::R8Uint),
    );
    host.write(&texture, &glider);
    let mut encoder = host.encoder();
    let frame = sim.record(&mut encoder, |sim| {
        sim.step(101)?;
        sim.fill("on", [1022, 510], &texture)?;
        sim.step(150)
    });
    frame.unwrap();
    host.queue.submit([encoder.finish()]);
    (twin.write(
        "on",
        [1022, 510],
        &Grid::new([3, 3], glider.into()).unwrap(),
    ))
    .unwrap();
    twin.step(150).unwrap();
    assert_eq!(sim.state_hash().unwrap(), twin.state_hash().unwrap());

    let [mut sim, ..] = worlds(&host, "grid 2x2x3; field n: int");
    let volume = plain(&host, [1, 2, 2], Format::R16Sint);
    host.write(&volume, bytemuck::cast_slice(&[-1i16, 2, 3, 4]));
    sim.fill("n", [1, 0, 1], &volume).unwrap();
    assert_eq!(
        sim.read::<i32>("n").unwrap().values(),
        [0, 0, 0, 0, 0, -1, 0, 2, 0, 3, 0, 4]
    );
}

#[test]
fn nodata_is_clear_is_left_out_of_a_range_and_is_never_filled() {
    let Some(host) = Host::new() else { return };
    let folder = Folder::new();
    let header = "ncols 3\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 10\nNODATA_value -9\n";
    let map = folder.write("map.asc", format!("{header}5 -9 8\n"));
    let builder = guest(&host, &Model::from_source("field v: int").unwrap()).start_file(None, map);
    let mut sims = ENGINES.map(|engine| builder.clone().engine(engine).build().unwrap());
    for sim in &mut sims {
        let gray = Layer::field("v").colormap("gray");
        assert_eq!(drawn(&host, sim, gray), [0xff00_0000, 0, 0xffff_ffff]);
    }
    let texture = plain(&host, [3, 1, 1], Format::R8Unorm);
    host.write(&texture, &[255; 3]);
    sims[0].fill("v", [0, 0], &texture).unwrap();
    assert_eq!(sims[0].read::<i32>("v").unwrap().values(), [1, 0, 1]);
}

#[test]
fn a_texture_or_a_layer_that_does_not_suit_is_named() {
    let Some(host) = Host::new() else { return };
    let [mut sim, mut on_cpu, _] = worlds(&host, "grid 9000x4; field heat: float");
    let (heat, picture) = (Layer::field("heat"), Layer::picture());
    let of = |format| plain(&host, [4, 4, 1], format);
    let colors = of(Format::Rgba8Unorm);
    let bare = host.texture([4, 4, 1], Dimension::D2, Format::R32Float, Usages::COPY_SRC);
    let deep = plain(&host, [4, 4, 2], Format::R32Float);
    for (refusal, cause) in [
        (sim.draw(&heat, &bare), "`COPY_DST`"),
        (sim.fill("heat", [0, 0], &bare), "`TEXTURE_BINDING`"),
        (sim.draw(&heat, &of(Format::R32Sint)), "use R32Float"),
        (
            sim.draw(&picture, &of(Format::R32Float)),
            "the picture cannot",
        ),
        (sim.draw(&heat, &deep), "2 deep"),
        (
            sim.draw(&Layer::field("haet"), &colors),
            "did you mean `heat`",
        ),
        (
            sim.draw(&heat.clone().colormap("magna"), &colors),
            "did you mean `magma`",
        ),
        (
            sim.draw(&heat.clone().range(0.0, f64::NAN), &colors),
            "finite",
        ),
        (sim.draw(&heat.clone().stride(0), &colors), "stride"),
        (
            sim.draw(&heat.clone().slice(Axis::Z, 0), &colors),
            "only a 3-D grid",
        ),
        (sim.texture(&heat).map(drop), "at most 8192"),
        (sim.fill("heat", [0, 1], &colors), "not a part of"),
        (sim.fill("heat", [0, 0], &deep), "4x4x2"),
        (on_cpu.fill("heat", [0, 0], &colors), "`gpu` engine"),
    ] {
        assert_has(&message(refusal), cause);
    }
}
