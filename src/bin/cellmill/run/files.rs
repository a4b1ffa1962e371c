//! The options that name files, and what each asks the library to write.

use std::io::{IsTerminal, stdout};
use std::path::{Path, PathBuf};

use cellmill::{Axis, Model, Output, Size, Target, Value, View};

use super::length::Every;
use crate::options::{FieldFile, field_file};
use crate::{Outcome, usage};

#[derive(clap::Args)]
#[command(next_help_heading = "What to write")]
pub struct Files {
    /// Write a picture (.png, .jpg…), an animation (.gif, .apng, .y4m, or - for Y4M on stdout), a
    /// heightmap (.r16, .exr), a mesh (.glb, .obj) or values (.png, .npy, .tif, .asc, .csv, .rle,
    /// .mc); repeatable
    #[arg(long, value_name = "[FIELD=]FILE", value_parser = field_file)]
    out: Vec<FieldFile>,
    /// Write a picture of the heights, lit from the north-west
    #[arg(long, value_name = "[FIELD=]FILE", value_parser = field_file)]
    hillshade: Vec<FieldFile>,
    /// Write a normal map of the heights
    #[arg(long, value_name = "[FIELD=]FILE", value_parser = field_file)]
    normals: Vec<FieldFile>,
    /// Write a splat map: grass, rock, sand and snow by the heights, or 2 to 4 fields as weights
    #[arg(long, value_name = "[FIELD,…=]FILE", value_parser = fields_file)]
    splat: Vec<FieldFile>,
    /// Write the measures, a row a generation
    #[arg(long, value_name = "FILE.csv")]
    pub measures: Option<PathBuf>,
    /// Write the values that leave a timed model's ports, in the form that --events reads
    #[arg(long, value_name = "FILE")]
    pub outputs: Option<PathBuf>,
    /// Every N generations, or at intervals of simulated time as in 500ms, write a row of measures
    /// and a frame: of an animation, or of a name with %05d
    #[arg(long, value_name = "N|TIME")]
    pub every: Option<Every>,
    /// Frames a second in animations [default: 25]
    #[arg(long, value_name = "N")]
    fps: Option<f64>,
    /// Pixels to a cell in pictures, as in 4 or 1/4 [default: 1; hexagons and 3-D fill about 1000 pixels]
    #[arg(long, value_name = "N", value_parser = scale)]
    scale: Option<View>,
    /// Draw one slice of a 3-D grid, as in z=8
    #[arg(long, value_name = "AXIS=N", value_parser = slice)]
    pub slice: Option<(Axis, usize)>,
    /// The part of a world with no edge that files show, as in -100,-50,200x100 [default: the box
    /// around the live cells]
    #[arg(long, value_name = "X,Y,SIZE", value_parser = region, allow_hyphen_values = true)]
    pub region: Option<(Vec<i64>, Size)>,
    /// Show a field in viridis, magma, inferno, plasma, turbo, gray or blue_red; repeatable
    #[arg(long, value_name = "[FIELD=]NAME", value_parser = colormap)]
    colormap: Vec<ForField<String>>,
    /// The values at the ends of a color map or of 16 bits; repeatable [default: the run's own]
    #[arg(long, value_name = "[FIELD=]LOW..HIGH", value_parser = range, allow_hyphen_values = true)]
    range: Vec<ForField<[f64; 2]>>,
    /// Suit heightmaps to unity, unreal, godot or blender, and write the numbers to type in
    #[arg(long = "for", value_name = "PROGRAM")]
    target: Option<Target>,
    /// The distance between cells, in the units of the heights [default: the map's or the model's]
    #[arg(long, value_name = "WIDTH")]
    cell_width: Option<f64>,
    /// The value of the cells that a 3-D mesh encloses [default: any but 0]
    #[arg(long, value_name = "VALUE", allow_negative_numbers = true)]
    solid: Option<Value>,
}

/// A setting for the outputs of one field, or else for all.
type ForField<T> = (Option<String>, T);

/// An argument that names a file, and what goes in it.
pub struct Wanted<'a> {
    pub file: &'a FieldFile,
    pub output: Output,
}

impl Files {
    fn all(&self) -> impl Iterator<Item = &FieldFile> {
        [&self.out, &self.hillshade, &self.normals, &self.splat]
            .into_iter()
            .flatten()
    }

    /// Whether frames take stdout, so that nothing else may.
    pub fn use_stdout(&self) -> bool {
        self.all().any(is_stdout)
    }

    fn has_file_for_target(&self) -> bool {
        let holds_levels = |file: &FieldFile| {
            let extension = file.path.extension().unwrap_or_default();
            match extension.to_ascii_lowercase().to_str() {
                Some("png") => !self.output(file, file.field.clone()).is_picture(),
                other => matches!(other, Some("r16" | "raw" | "exr")),
            }
        };
        !self.normals.is_empty() || !self.splat.is_empty() || self.out.iter().any(holds_levels)
    }

    /// Finds the mistakes that need no model to be seen. `others` are the command's own files.
    pub fn check_usage<'a>(&'a self, others: impl IntoIterator<Item = &'a PathBuf>) -> Outcome {
        let paths: Vec<_> = self
            .all()
            .map(|it| &it.path)
            .chain(&self.measures)
            .chain(&self.outputs)
            .chain(others)
            .collect();
        for (index, path) in paths.iter().enumerate() {
            let shown = path.display();
            if paths[..index]
                .iter()
                .any(|other| place(other) == place(path))
            {
                return Err(usage(format!("two outputs are named {shown}")));
            }
        }
        let numbered = self.all().find(|it| Output::new(&it.path).is_numbered());
        if let (Some(file), None) = (numbered, self.every) {
            let shown = file.path.display();
            return Err(usage(format!(
                "{shown} is a name for numbered frames; add --every N"
            )));
        }
        if let Some(target) = self.target.filter(|_| !self.has_file_for_target()) {
            let example = match target {
                Target::Unity => "height.raw",
                Target::Unreal => "height=height.png",
                _ => "height.exr",
            };
            return Err(usage(format!(
                "--for {target} has no heightmap, normal map or splat map to apply to; add one, as \
                 in `--out {example}` (a .png with no FIELD= is a picture)"
            )));
        }
        if self.use_stdout() && stdout().is_terminal() {
            return Err(usage(
                "`-` writes video to stdout; pipe it, as in `| ffmpeg -i - run.mp4`",
            ));
        }
        Ok(())
    }

    pub fn wanted(&self, model: &Model) -> Outcome<Vec<Wanted<'_>>> {
        let first = model.fields().into_iter().next().map(|it| it.name);
        let field_of = |file: &FieldFile| file.field.clone().or(first.clone());
        let named = (self.colormap.iter().map(|it| ("colormap", &it.0)))
            .chain(self.range.iter().map(|it| ("range", &it.0)));
        for (option, field) in named {
            if let Some(name) = field
                && !self.all().any(|file| field_of(file) == *field)
            {
                return Err(usage(format!(
                    "--{option} is for `{name}`, which no output shows; add --out {name}=FILE"
                )));
            }
        }
        let wanted = |file, make: fn(Output) -> Output| Wanted {
            output: make(self.output(file, field_of(file))),
            file,
        };
        let plain = self.out.iter().map(|file| wanted(file, |it| it));
        let all = plain
            .chain(
                self.hillshade
                    .iter()
                    .map(|file| wanted(file, Output::hillshade)),
            )
            .chain(
                self.normals
                    .iter()
                    .map(|file| wanted(file, Output::normals)),
            )
            .chain(self.splat.iter().map(|file| {
                let Wanted { output, .. } = wanted(file, Output::splat);
                let output = match file.field.as_deref().filter(|it| it.contains(',')) {
                    Some(fields) => output.splat_of(fields.split(',')),
                    None => output,
                };
                Wanted { file, output }
            }));
        Ok(all.collect())
    }

    /// `shown` is the field that the file names, or else the first.
    fn output(&self, file: &FieldFile, shown: Option<String>) -> Output {
        let view = self.scale.unwrap_or_default();
        let view = self.slice.map_or(view, |(axis, at)| view.slice(axis, at));
        let view = (self.region.iter()).fold(view, |view, (at, size)| view.region(at, *size));
        let path = if is_stdout(file) {
            Path::new("stdout")
        } else {
            &file.path
        };
        let mut output = Output::new(path).view(view);
        if let Some(field) = file.field.as_ref().filter(|it| !it.contains(',')) {
            output = output.field(field);
        }
        if let Some(name) = setting(&self.colormap, &shown) {
            output = output.colormap(name);
        }
        if let Some(&[low, high]) = setting(&self.range, &shown) {
            output = output.range(low, high);
        }
        if let Some(target) = self.target {
            output = output.target(target);
        }
        if let Some(width) = self.cell_width {
            output = output.cell_width(width);
        }
        if let Some(value) = &self.solid {
            output = output.solid(value.clone());
        }
        if let Some(fps) = self.fps {
            output = output.fps(fps);
        }
        output
    }
}

pub fn is_stdout(file: &FieldFile) -> bool {
    file.path == Path::new("-")
}

/// The last that names the field, or else the last that names none.
fn setting<'a, T>(settings: &'a [ForField<T>], field: &Option<String>) -> Option<&'a T> {
    let last = |field: &Option<String>| settings.iter().rfind(|it| it.0 == *field);
    last(field).or(last(&None)).map(|(_, value)| value)
}

/// One spelling for all those of a file that may not exist yet.
fn place(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    let mut folders = path.ancestors().skip(1);
    let real =
        folders.find_map(|it| Some(it.canonicalize().ok()?.join(path.strip_prefix(it).ok()?)));
    real.or(Some(path))
}

/// As [`field_file`], but the field may be several, with commas between.
fn fields_file(text: &str) -> Result<FieldFile, &'static str> {
    match text.split_once('=') {
        Some((fields, path)) if fields.contains(',') => Ok(FieldFile {
            field: Some(fields.replace(' ', "")),
            path: path.into(),
        }),
        _ => field_file(text),
    }
}

fn for_field(text: &str) -> ForField<&str> {
    let parts = text.split_once('=');
    parts.map_or((None, text), |(field, rest)| {
        (Some(field.trim().into()), rest)
    })
}

fn colormap(text: &str) -> Result<ForField<String>, &'static str> {
    let (field, name) = for_field(text);
    Ok((field, name.trim().to_lowercase()))
}

fn range(text: &str) -> Result<ForField<[f64; 2]>, &'static str> {
    let (field, ends) = for_field(text);
    let parse = || {
        let (low, high) = ends.split_once("..")?;
        let ends: [f64; 2] = [low.trim().parse().ok()?, high.trim().parse().ok()?];
        (ends[0] < ends[1]).then_some((field, ends))
    };
    parse().ok_or("write the lower end and then the higher, as in 0..100 or height=-50..1200")
}

fn scale(text: &str) -> Result<View, &'static str> {
    let parse = || {
        let (above, below) = text.split_once('/').unwrap_or((text, "1"));
        let scale = above.trim().parse::<f64>().ok()? / below.trim().parse::<f64>().ok()?;
        let whole =
            |it: f64| (it >= 1.0 && (it - it.round()).abs() < 0.01).then_some(it.round() as u32);
        let larger = whole(scale).map(|pixels| View::default().scale(pixels));
        larger.or(whole(1.0 / scale).map(|cells| View::default().shrink(cells)))
    };
    parse().ok_or("write a whole number, or one over a whole number, as in 4, 1/4 or 0.25")
}

fn region(text: &str) -> Result<(Vec<i64>, Size), &'static str> {
    let parse = || {
        let (origin, size) = text.rsplit_once(',')?;
        let origin = origin.split(',').map(|it| it.trim().parse().ok());
        let (origin, size): (Vec<_>, Size) = (origin.collect::<Option<_>>()?, size.parse().ok()?);
        (origin.len() == size.sides().len()).then_some((origin, size))
    };
    parse().ok_or("write the top left cell and then the size, as in -100,-50,200x100")
}

fn slice(text: &str) -> Result<(Axis, usize), &'static str> {
    let parse = || {
        let (axis, at) = text.split_once('=')?;
        Some((axis.trim().parse().ok()?, at.trim().parse().ok()?))
    };
    parse().ok_or("write an axis and a coordinate, as in z=8")
}
