//! The part of a scenario that says which world to make.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::node::{Node, Table};
use crate::error::find_name;
use crate::{Builder, Error, Model, Result, Simulation, Size, Value, ValueType};

/// Whether a model says itself how long a generation is, by a parameter `tick` in seconds.
pub(super) fn has_tick(model: &Model) -> bool {
    let is_real = |ty: &ValueType| matches!(ty, ValueType::Float | ValueType::Fixed);
    let mut params = model.params().into_iter();
    !model.is_timed() && params.any(|it| it.name == "tick" && it.unit == "s" && is_real(&it.ty))
}

fn file(node: Node, folder: &Path) -> Result<PathBuf> {
    let path = folder.join(node.name()?);
    let found = path
        .metadata()
        .map_err(|cause| Error::reading(&path, cause));
    node.blame(found).map(|_| path)
}

fn model(node: Node, folder: &Path) -> Result<Model> {
    let name = node.name()?;
    let is_name = name.starts_with(char::is_alphabetic) && !name.contains(['/', '.', ':']);
    let extension = Path::new(name).extension().and_then(|it| it.to_str());
    match Model::builtin(&name.to_lowercase()) {
        Ok(model) => Ok(model),
        Err(_) if extension.is_some_and(|it| it.chars().all(char::is_alphabetic)) => {
            Model::open(file(node, folder)?)
        }
        Err(unlisted) => Model::from_rule_with(name, &[folder.into()])
            .map_err(|unknown| node.error(if is_name { unlisted } else { unknown })),
    }
}

pub(super) fn read(
    root: &Table,
    folder: &Path,
    tick: Option<Duration>,
) -> Result<(Model, Builder)> {
    let model = model(root.need("model")?, folder)?;
    let (mut builder, fields) = (Simulation::builder(&model), model.fields());
    let field = |node: Node, name: &str| {
        node.blame(find_name(
            "field",
            name,
            fields.iter().map(|it| &it.name[..]),
        ))
    };
    if let Some(node) = root.get("size") {
        builder = builder.size(match node.text() {
            Ok(_) => node.parse()?,
            Err(_) => Size::try_from(&node.point(Node::whole)?[..])?,
        });
    }
    builder = (root.read("boundary", Node::parse)?.into_iter()).fold(builder, Builder::boundary);
    builder = (root.read("resample", Node::parse)?.into_iter()).fold(builder, Builder::resample);
    builder = (root.read("seed", Node::whole)?.into_iter()).fold(builder, Builder::seed);
    let resumed = root.read("resume", |node| file(node, folder))?;
    builder = resumed.into_iter().fold(builder, Builder::resume_file);

    let mut params = Vec::new();
    if let Some(tick) = tick.filter(|_| has_tick(&model)) {
        params.push((root.need("tick")?, "tick", Value::Real(tick.as_secs_f64())));
    }
    for node in root.named("params")? {
        if params.first().is_some_and(|it| it.1 == node.key) {
            return Err(node.error("the scenario's own `tick` sets this parameter"));
        }
        params.push((node, node.key, node.value()?));
    }
    for (node, name, value) in params {
        node.blame(model.check_param(name, &value))?;
        builder = builder.set(name, value);
    }
    for node in root.named("maps")? {
        field(node, node.key)?;
        builder = builder.start_file(Some(node.key), file(node, folder)?);
    }
    for node in root.all("codes") {
        let codes = node.table("a map of codes")?.within(&["map", "table"])?;
        builder = builder.start_codes(
            file(codes.need("map")?, folder)?,
            file(codes.need("table")?, folder)?,
        );
    }
    for node in root.all("burn") {
        let burn = node
            .table("a burn")?
            .within(&["field", "shapes", "value", "property"])?;
        let (name, shapes) = (burn.need("field")?, file(burn.need("shapes")?, folder)?);
        let name = &fields[field(name, name.name()?)?].name;
        builder = match burn.read("property", Node::name)? {
            Some(property) => builder.burn_property(name, shapes, property),
            None => builder.burn(name, shapes, burn.need("value")?.value()?),
        };
    }
    Ok((model, builder))
}
