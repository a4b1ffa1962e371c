//! Finds the machine's GPUs.

use std::sync::LazyLock;

use crate::engine::Adapter;
use crate::{Error, Result};

/// The machine's adapters, best first. Looking takes long, and drivers dislike being unloaded.
static FOUND: LazyLock<Vec<wgpu::Adapter>> = LazyLock::new(|| {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    // Among the usual flags is one that adds a pass to check each indirect dispatch.
    descriptor.flags = wgpu::InstanceFlags::empty();
    let descriptor = descriptor.with_env();
    let backends = descriptor.backends;
    let mut adapters =
        pollster::block_on(wgpu::Instance::new(descriptor).enumerate_adapters(backends));
    adapters.sort_by_key(|adapter| match adapter.get_info().device_type {
        wgpu::DeviceType::DiscreteGpu => 0,
        wgpu::DeviceType::IntegratedGpu => 1,
        wgpu::DeviceType::VirtualGpu | wgpu::DeviceType::Other => 2,
        wgpu::DeviceType::Cpu => 3,
    });
    adapters
});

/// The GPUs that this machine has, best first.
pub fn adapters() -> Vec<Adapter> {
    FOUND.iter().map(describe).collect()
}

fn describe(adapter: &wgpu::Adapter) -> Adapter {
    describe_as(adapter.get_info(), &adapter.limits(), adapter.features())
}

pub(super) fn describe_as(
    info: wgpu::AdapterInfo,
    limits: &wgpu::Limits,
    features: wgpu::Features,
) -> Adapter {
    let has_subgroups = features.contains(wgpu::Features::SUBGROUP);
    Adapter {
        backend: info.backend.to_string(),
        driver: format!("{} {}", info.driver, info.driver_info)
            .trim()
            .into(),
        is_software: info.device_type == wgpu::DeviceType::Cpu,
        max_texture_side: limits.max_texture_dimension_2d,
        max_texture_layers: limits.max_texture_array_layers,
        subgroup_lanes: has_subgroups.then_some(info.subgroup_min_size),
        name: info.name,
    }
}

/// The best adapter whose name or back end contains `text`, in any letter case, and then the others that do
/// and are of its kind. So no GPU is there twice, by two back ends, and no software one is beside a real one.
pub(crate) fn find(text: Option<&str>) -> Result<Vec<&'static wgpu::Adapter>> {
    let wanted = text.unwrap_or_default().to_lowercase();
    let matching = FOUND.iter().filter(|adapter| {
        describe(adapter)
            .to_string()
            .to_lowercase()
            .contains(&wanted)
    });
    let kind =
        |adapter: &wgpu::Adapter| (adapter.get_info().backend, adapter.get_info().device_type);
    let best = matching.clone().next().map(kind);
    let found = best.map(|best| matching.filter(|it| kind(it) == best).collect());
    found.ok_or_else(|| {
        let all: Vec<String> = adapters().iter().map(ToString::to_string).collect();
        Error::Gpu(match text {
            Some(text) if !all.is_empty() => format!("no adapter matches `{text}`; there is {}", all.join(", and ")),
            _ => "no GPU driver was found; install one (Debian's `mesa-vulkan-drivers` has one that needs no GPU), \
                  or use the `cpu` engine"
                .into(),
        })
    })
}
