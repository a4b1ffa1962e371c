//! `cellmill view`: a model in a window, stepped and drawn on the device that draws the window.
//!
//! The panels only change plain state. Once a frame, [`live::Live::advance`] brings the simulation
//! in line with that state, so they work as well while another thread has the simulation.

mod app;
mod bars;
mod brush;
mod camera;
mod canvas;
mod catalogue;
mod device;
mod export;
mod inspector;
mod job;
mod keys;
mod live;
mod look;
mod overlay;
mod pace;
mod params;
mod plots;
mod quad;
mod screen;
mod scrubber;
mod sheet;
mod source;
mod theme;

use std::cell::OnceCell;

use eframe::egui::ViewportBuilder;

use crate::options::World;
use crate::{Outcome, usage};
use app::App;
use source::Source;

const EXAMPLES: &str = "\
Examples:
  cellmill view
  cellmill view forest-fire --set lightning=0.0001
  cellmill view oil-spill --play
  cellmill view my-rule.ca --paused
  cellmill view gun.rle --size 100000x100000 --engine events";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("model", |it| it.required(false).default_value("").hide_default_value(true)))]
pub struct Args {
    #[command(flatten)]
    world: World,
    /// Wait at generation 0
    #[arg(long)]
    paused: bool,
    /// MODEL is the scenario of that name, and not the model
    #[arg(long)]
    play: bool,
    /// The most memory that the recording takes; 0 records nothing
    #[arg(long, value_name = "BYTES", default_value = "256MB", value_parser = |text: &str| parse_size::parse_size(text))]
    recording: u64,
}

pub fn run(args: &Args) -> Outcome {
    let mut world = args.world.clone();
    // It picks the window's device, whichever engine steps the cells.
    let adapter = world.adapter.pop();
    if !world.adapter.is_empty() {
        return Err(usage(
            "a window is drawn by one GPU, so it takes one --adapter",
        ));
    }
    world.check_usage()?;
    if world.boundary.is_some_and(|it| it.is_endless()) {
        return Err(usage(
            "the window shows a grid with edges; --size 100000x100000 --engine events is a vast one",
        ));
    }
    let first = match world.model.is_empty() {
        true if world.shapes_start() => {
            return Err(usage(
                "options such as --size, --set and --init need a MODEL",
            ));
        }
        true => None,
        false => Some(Source::open(world.clone(), args.play)?),
    };
    let options = eframe::NativeOptions {
        viewport: ViewportBuilder::default()
            .with_app_id("cellmill")
            .with_inner_size([1320.0, 860.0])
            .with_min_inner_size([900.0, 480.0]),
        wgpu_options: device::configuration(adapter),
        dithering: false,
        ..Default::default()
    };
    let failure = OnceCell::new();
    let shown = eframe::run_native(
        "cellmill",
        options,
        Box::new(|creation| {
            let app = App::new(creation, world, first, args, &failure)?;
            Ok(Box::new(app))
        }),
    );
    job::wait_for_all();
    shown.map_err(explain)?;
    failure.into_inner().map_or(Ok(()), |why| Err(why.into()))
}

/// Says why there is no window, without the source locations that winit gives.
fn explain(error: eframe::Error) -> String {
    use eframe::egui_wgpu::WgpuError::{CreateSurfaceError, CustomNativeAdapterSelectionError};
    match error {
        eframe::Error::Wgpu(CustomNativeAdapterSelectionError(why)) => why,
        eframe::Error::Wgpu(CreateSurfaceError(_)) => device::NO_DRIVER.into(),
        eframe::Error::Winit(_) | eframe::Error::WinitEventLoop(_) => {
            let text = error.to_string();
            let cause = text.rsplit(": ").next().unwrap_or_default();
            format!(
                "cannot open a window: {}\n  with no display, `cellmill run` writes pictures and films",
                cause.trim_end_matches('.')
            )
        }
        _ => format!("cannot open a window: {error}"),
    }
}
