//! `cellmill compile`: a model's GPU kernels, to read or to run elsewhere.

use std::io::{IsTerminal, Write, stdout};
use std::path::PathBuf;

use cellmill::Language;

use crate::options::World;
use crate::{Outcome, usage};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  cellmill compile life > life.wgsl\n  \
    cellmill compile life --emit hlsl --size 1024x1024 --out life/")]
pub struct Args {
    /// The language to write: wgsl, spirv, hlsl, msl or glsl
    #[arg(long, value_name = "LANGUAGE", default_value = "wgsl")]
    emit: Language,
    /// Write the shaders and manifest.json in this folder [default: print the shaders]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    /// Print the manifest, and not the shaders
    #[arg(long, visible_alias = "json")]
    manifest: bool,
    #[command(flatten)]
    world: World,
}

pub fn run(args: &Args) -> Outcome {
    let prints_shaders = args.out.is_none() && !args.manifest;
    if prints_shaders && args.emit == Language::Spirv && stdout().is_terminal() {
        return Err(usage(
            "SPIR-V is not text; give --out FOLDER, or send it to a file",
        ));
    }
    args.world.check_usage()?;
    let builder = args.world.builder(&args.world.load()?);
    let (kernels, mut out) = (builder.kernels(args.emit)?, stdout().lock());
    if let Some(folder) = &args.out {
        kernels.save(folder)?;
        for (name, _) in kernels.files().filter(|_| !args.manifest) {
            writeln!(out, "wrote {}", folder.join(name).display())?;
        }
    }
    if args.manifest {
        write!(out, "{}", kernels.manifest())?;
    }
    for (name, bytes) in kernels.shaders().filter(|_| prints_shaders) {
        if args.emit == Language::Glsl {
            writeln!(out, "// {name}")?;
        }
        out.write_all(bytes)?;
    }
    Ok(out.flush()?)
}
