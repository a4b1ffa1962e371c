//! Burns shapes into fields, over whatever else starts them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use geojson::{JsonObject, JsonValue};

use super::locate::{crs_option, listed, overlap, sides};
use super::scan::scan;
use super::{Map, rewrite};
use crate::formats::gis::shapes::Shapes;
use crate::formats::gis::{Crs, Place, quoted};
use crate::program::{Field, Type};
use crate::simulation::start::{Canvas, Supplied};
use crate::simulation::{Builder, Setup};
use crate::{Error, Result, Size, Value};

#[derive(Clone, Debug)]
pub(super) struct Burn {
    field: String,
    path: PathBuf,
    ink: Ink,
}

#[derive(Clone, Debug)]
enum Ink {
    Constant(Value),
    Property(String),
}

impl Builder {
    /// Gives a field this value under the points, lines and polygons of a GeoJSON file.
    ///
    /// Its other cells have its start, or else what `init` gives them. Later shapes cover earlier
    /// ones. The grid must have a place, from a raster or an [extent](Self::extent).
    pub fn burn(
        self,
        field: impl Into<String>,
        shapes: impl Into<PathBuf>,
        value: impl Into<Value>,
    ) -> Self {
        self.with_burn(field.into(), shapes.into(), Ink::Constant(value.into()))
    }

    /// As [`Self::burn`], with each feature's value of this property.
    pub fn burn_property(
        self,
        field: impl Into<String>,
        shapes: impl Into<PathBuf>,
        property: impl Into<String>,
    ) -> Self {
        self.with_burn(field.into(), shapes.into(), Ink::Property(property.into()))
    }

    fn with_burn(mut self, field: String, path: PathBuf, ink: Ink) -> Self {
        self.maps.burns.push(Burn { field, path, ink });
        self
    }

    pub(super) fn crs_of_shapes(&self) -> Result<Option<Crs>> {
        let first = self.maps.burns.first();
        first.map_or(Ok(None), |burn| Ok(Shapes::open(&burn.path)?.crs))
    }

    /// `raster` is the file that the map has its CRS from.
    pub(super) fn burn_all(
        &self,
        setup: &mut Setup,
        map: &Map,
        raster: Option<&Path>,
        supplied: &mut Vec<Supplied>,
    ) -> Result<()> {
        let mut by_field = BTreeMap::<_, Vec<_>>::new();
        for burn in &self.maps.burns {
            by_field
                .entry(setup.field(&burn.field)?)
                .or_default()
                .push(burn);
        }
        let (size, store) = (setup.domain.size, self.wishes.store());
        for (index, burns) in by_field {
            let field = &setup.program.fields[index];
            if field.ty == crate::program::Type::Double {
                return Err(Error::Argument(
                    "shapes cannot be burned into a CD++ model".into(),
                ));
            }
            let mut canvas = Canvas::new(size, field.bits(), field.encode(field.default), &store);
            let start = supplied.iter().position(|it| it.field == index);
            for band in start
                .into_iter()
                .flat_map(|at| supplied.remove(at).bands.drain())
            {
                canvas.paste(&band?)?;
            }
            let is_made = setup.program.init.iter().any(|init| init.sets(index));
            let is_overlay = start.is_none() && is_made;
            let mut burned = is_overlay.then(|| Canvas::new(size, 1, 0, &store));
            for burn in burns {
                let (shapes, place) = burn.open(map, raster, size)?;
                for (number, (parts, properties)) in (1..).zip(&shapes.features) {
                    for shape in parts {
                        let code = field.encode(burn.word(field, number, properties)?);
                        scan(shape, place, sides(size), |y, columns| {
                            if let Some(burned) = &mut burned {
                                burned.fill(y, columns.clone(), 1)?;
                            }
                            canvas.fill(y, columns, code)
                        })?;
                    }
                }
            }
            let bands = canvas.into_bands()?;
            match burned.map(Canvas::into_bands).transpose()? {
                Some(burned) => rewrite::overlay(setup, index, [bands, burned], supplied),
                None => supplied.push(Supplied {
                    field: index,
                    bands,
                }),
            }
        }
        Ok(())
    }
}

impl Burn {
    /// The shapes, if they belong on the map, and the map's place.
    fn open<'a>(
        &self,
        map: &'a Map,
        raster: Option<&Path>,
        size: Size,
    ) -> Result<(Shapes, &'a Place)> {
        let refuse = |problem: String| Err(Error::file(&self.path, problem));
        let shapes = Shapes::open(&self.path)?;
        if size.sides().len() != 2 {
            return refuse(format!("shapes need a 2-D grid, and this one is {size}"));
        }
        if shapes.edges[0] > shapes.edges[2] {
            return refuse("it has no shapes".into());
        }
        let Some(place) = &map.place else {
            return refuse(format!(
                "the grid has no place for shapes to fall on; start a field from a .tif or .asc \
                 map, or give the grid's edges, as in --extent {}",
                listed(shapes.edges).replace(' ', ",")
            ));
        };
        let (own, edges) = (shapes.edges, place.edges(sides(size)));
        let file = quoted(&self.path);
        let crs = place
            .crs
            .as_ref()
            .filter(|it| it.code.is_some() || it.text.is_some());
        let target = crs.map(|crs| crs_option(crs, raster.unwrap_or(&self.path)));
        let reproject =
            |from: &str, to| format!("`ogr2ogr {from}-t_srs {to} projected.geojson {file}`");
        match (crs.zip(target), &shapes.crs) {
            (Some((ours, target)), Some(theirs)) if ours.differs(theirs) => refuse(format!(
                "its shapes are in {theirs}, but the map is in {ours}; reproject them with {}",
                reproject("", target)
            )),
            _ if overlap(own, edges) => Ok((shapes, place)),
            (map_crs, own_crs) => {
                let fix = match (map_crs, own_crs) {
                    (Some(_), Some(_)) => "a point is written with x or longitude first".into(),
                    (Some((_, target)), None) => format!(
                        "if they are in another CRS, reproject them with {}",
                        reproject("-s_srs EPSG:THEIRS ", target)
                    ),
                    (None, _) => format!(
                        "if the map is in another CRS, which it does not name, use {}",
                        reproject("", "EPSG:ITS_CODE".into())
                    ),
                };
                refuse(format!(
                    "its shapes are off the map: their west, south, east and north edges are {}, \
                     and the map's are {}; {fix}",
                    listed(own),
                    listed(edges)
                ))
            }
        }
    }

    /// The value to burn for a feature, whose number counts from 1.
    fn word(&self, field: &Field, number: usize, properties: &JsonObject) -> Result<u32> {
        let name = match &self.ink {
            Ink::Constant(value) => return value.word(&field.name, &field.ty),
            Ink::Property(name) => name,
        };
        let refuse = |problem| Error::file(&self.path, format!("feature {number}: {problem}"));
        let loose = properties.iter().find(|it| it.0.eq_ignore_ascii_case(name));
        let text = match properties.get(name).or(loose.map(|it| it.1)) {
            Some(JsonValue::String(text)) => text.clone(),
            Some(JsonValue::Null) => return Err(refuse(format!("its `{name}` is empty"))),
            Some(other) => other.to_string(),
            None => {
                let names = properties
                    .keys()
                    .map(|it| format!(", only `{}`", it.escape_debug()));
                let names = names.collect::<String>().replace("`, only `", "`, `");
                return Err(refuse(format!("it has no property `{name}`{names}")));
            }
        };
        let Ok(mut value) = text.parse::<Value>();
        if let (Value::Variant(text), Type::Enum { variants, .. }) = (&mut value, &field.ty)
            && !variants.contains(text)
            && let Some(variant) = variants.iter().find(|it| it.eq_ignore_ascii_case(text))
        {
            text.clone_from(variant);
        }
        let word = value.word(&field.name, &field.ty);
        word.map_err(|error| refuse(error.to_string()))
    }
}
