//! Triangles, as binary glTF or as Wavefront OBJ. Both have y up, in a right-handed space.

use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;

use serde_json::json;

use crate::formats::atomic::AtomicFile;
use crate::{Error, Result};

/// The most vertices of an OBJ file, which is then some 40 GB.
const MOST_VERTICES: u64 = 1 << 28;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MeshFormat {
    Glb,
    Obj,
}

/// Takes the pieces of a mesh in turn.
pub(crate) type Pieces<'a> = dyn FnMut(&Mesh) -> Result<()> + 'a;

impl MeshFormat {
    /// Fails unless a mesh with this many vertices, and twice as many triangles, can be written.
    pub fn check(self, vertices: u64) -> Result<()> {
        let most = match self {
            Self::Glb if vertices * 64 > u64::from(u32::MAX) - 4096 => {
                "the 4 GB that a .glb file holds".into()
            }
            Self::Obj if vertices > MOST_VERTICES => format!("the limit of {MOST_VERTICES}"),
            _ => return Ok(()),
        };
        Err(Error::TooLarge(format!(
            "a mesh of {vertices} vertices is more than {most}"
        )))
    }

    /// Writes the pieces that `make` gives to its argument. It is called twice for glTF, whose header
    /// describes them.
    pub fn save(self, path: &Path, mut make: impl FnMut(&mut Pieces) -> Result<()>) -> Result<()> {
        let (mut file, failed) = (AtomicFile::create(path)?, |cause| {
            Error::writing(path, cause)
        });
        if self == Self::Obj {
            make(&mut |piece| piece.obj(&mut file).map_err(failed))?;
            return file.commit();
        }
        let mut tally = Tally::default();
        make(&mut |piece| {
            tally.add(piece);
            Ok(())
        })?;
        if let Some(mut places) = tally.begin(&mut file).map_err(failed)? {
            make(&mut |piece| piece.glb(&mut file, &mut places).map_err(failed))?;
        }
        file.commit()
    }
}

/// A mesh, or a piece of one.
#[derive(Default)]
pub(crate) struct Mesh {
    pub positions: Vec<[f32; 3]>,
    pub normals: Vec<[f32; 3]>,
    /// Where each vertex lies in a texture, from its top left; or empty.
    pub places: Vec<[f32; 2]>,
    /// `0xAARRGGBB` for each vertex, or empty.
    pub colors: Vec<u32>,
    /// Counterclockwise, seen from outside. Vertices are numbered through all the pieces so far.
    pub triangles: Vec<[u32; 3]>,
}

impl Mesh {
    /// Red, green and blue. A cell that the model does not draw is gray.
    fn rgb(&self) -> impl Iterator<Item = [u8; 3]> {
        self.colors.iter().map(|color| match color.to_be_bytes() {
            [0, ..] => [153; 3],
            [_, rgb @ ..] => rgb,
        })
    }

    fn obj(&self, out: &mut impl Write) -> io::Result<()> {
        let mut colors = self
            .rgb()
            .map(|rgb| rgb.map(|part| f32::from(part) / 255.0));
        for [x, y, z] in &self.positions {
            match colors.next() {
                Some([r, g, b]) => writeln!(out, "v {x} {y} {z} {r:.3} {g:.3} {b:.3}")?,
                None => writeln!(out, "v {x} {y} {z}")?,
            }
        }
        for [u, v] in &self.places {
            writeln!(out, "vt {u} {}", 1.0 - v)?;
        }
        for [x, y, z] in &self.normals {
            writeln!(out, "vn {x:.4} {y:.4} {z:.4}")?;
        }
        for [a, b, c] in self.triangles.iter().map(|it| it.map(|index| index + 1)) {
            match self.places.is_empty() {
                true => writeln!(out, "f {a}//{a} {b}//{b} {c}//{c}")?,
                false => writeln!(out, "f {a}/{a}/{a} {b}/{b}/{b} {c}/{c}/{c}")?,
            }
        }
        Ok(())
    }

    /// Adds to each list of a glTF file, at the place that it has got to.
    fn glb(&self, out: &mut AtomicFile, places: &mut [u64; 5]) -> io::Result<()> {
        let levels: [_; 256] =
            std::array::from_fn(|it| (linear(it as f32 / 255.0) * 65535.0).round() as u32);
        let colors = Vec::from_iter(self.rgb().map(|rgb| {
            let [red, green, blue] = rgb.map(|part| levels[usize::from(part)]);
            [red | green << 16, blue | 0xffff << 16]
        }));
        let lists: [&[u32]; 5] = [
            bytemuck::cast_slice(&self.positions),
            bytemuck::cast_slice(&self.normals),
            bytemuck::cast_slice(&self.places),
            colors.as_flattened(),
            self.triangles.as_flattened(),
        ];
        for (words, place) in lists.into_iter().zip(places) {
            out.seek(SeekFrom::Start(*place))?;
            for words in words.chunks(1 << 16) {
                out.write_all(
                    Vec::from_iter(words.iter().map(|it| it.to_le_bytes())).as_flattened(),
                )?;
            }
            *place += size_of_val(words) as u64;
        }
        Ok(())
    }
}

/// What a glTF file says ahead of its data.
#[derive(Default)]
struct Tally {
    /// The bytes of each of a [`Mesh`]'s lists.
    bytes: [usize; 5],
    /// The least and the greatest coordinates.
    corners: Option<[[f32; 3]; 2]>,
}

impl Tally {
    fn add(&mut self, piece: &Mesh) {
        let more = [
            12 * piece.positions.len(),
            12 * piece.normals.len(),
            8 * piece.places.len(),
            8 * piece.colors.len(),
            12 * piece.triangles.len(),
        ];
        self.bytes = std::array::from_fn(|list| self.bytes[list] + more[list]);
        for at in &piece.positions {
            let [low, high] = self.corners.get_or_insert([*at; 2]);
            *low = [0, 1, 2].map(|axis| low[axis].min(at[axis]));
            *high = [0, 1, 2].map(|axis| high[axis].max(at[axis]));
        }
    }

    /// Writes the header, and tells where each list starts, if there is any data.
    fn begin(&self, out: &mut impl Write) -> io::Result<Option<[u64; 5]>> {
        let (document, data) = self.document();
        let mut text = document.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let length = 20 + text.len() + if data > 0 { 8 + data } else { 0 };
        let word = |number: usize| (number as u32).to_le_bytes();
        out.write_all(
            [*b"glTF", word(2), word(length), word(text.len()), *b"JSON"].as_flattened(),
        )?;
        out.write_all(&text)?;
        if data == 0 {
            return Ok(None);
        }
        out.write_all([word(data), *b"BIN\0"].as_flattened())?;
        let start = |list: usize| length - self.bytes[list..].iter().sum::<usize>();
        Ok(Some(std::array::from_fn(|list| start(list) as u64)))
    }

    /// What describes the data, and its length.
    fn document(&self) -> (serde_json::Value, usize) {
        const U16: u32 = 5123;
        const U32: u32 = 5125;
        const F32: u32 = 5126;
        const VERTICES: u32 = 34962;
        const INDICES: u32 = 34963;
        let asset = json!({"version": "2.0", "generator": "cellmill"});
        // glTF allows no empty mesh.
        let ([positions, normals, places, colors, triangles @ (1..)], Some([low, high])) =
            (self.bytes, self.corners)
        else {
            return (json!({"asset": asset, "scene": 0, "scenes": [{}]}), 0);
        };
        let (mut views, mut accessors, mut length) = (Vec::new(), Vec::new(), 0);
        let mut add = |shape: &str, part: u32, bytes: usize, each: usize, target: u32| {
            views.push(
                json!({"buffer": 0, "byteOffset": length, "byteLength": bytes, "target": target}),
            );
            accessors.push(json!({
                "bufferView": accessors.len(), "type": shape, "componentType": part,
                "normalized": part == U16, "count": bytes / each,
            }));
            length += bytes;
            accessors.len() - 1
        };
        let mut attributes = json!({});
        for (name, shape, part, bytes, each) in [
            ("POSITION", "VEC3", F32, positions, 12),
            ("NORMAL", "VEC3", F32, normals, 12),
            ("TEXCOORD_0", "VEC2", F32, places, 8),
            ("COLOR_0", "VEC4", U16, colors, 8),
        ] {
            if bytes > 0 {
                attributes[name] = add(shape, part, bytes, each, VERTICES).into();
            }
        }
        let indices = add("SCALAR", U32, triangles, 4, INDICES);
        accessors[0]["min"] = json!(low);
        accessors[0]["max"] = json!(high);
        let document = json!({
            "asset": asset, "scene": 0, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [
                {"attributes": attributes, "indices": indices, "material": 0},
            ]}],
            // The default material is a metal.
            "materials": [{"pbrMetallicRoughness": {"metallicFactor": 0}}],
            "accessors": accessors, "bufferViews": views, "buffers": [{"byteLength": length}],
        });
        (document, length)
    }
}

/// glTF's vertex colors are amounts of light, and not sRGB.
fn linear(part: f32) -> f32 {
    match part {
        ..=0.04045 => part / 12.92,
        _ => ((part + 0.055) / 1.055).powf(2.4),
    }
}
