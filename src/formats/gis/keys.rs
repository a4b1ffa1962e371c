//! GeoTIFF's keys. A file's own are written back as they came, so no system is lost in between.

use std::collections::BTreeMap;

use tiff_reader::{Ifd, Tag, TagValue};

use super::{Crs, Unit};

const DIRECTORY_TAG: u16 = 34735;
const NUMBERS_TAG: u16 = 34736;
const TEXT_TAG: u16 = 34737;

const MODEL: u16 = 1024;
const RASTER_TYPE: u16 = 1025;
const CITATION: u16 = 1026;
const GEOGRAPHIC: u16 = 2048;
const ANGULAR_UNIT: u16 = 2054;
const SEMI_MAJOR: u16 = 2057;
const INVERSE_FLATTENING: u16 = 2059;
const PROJECTED: u16 = 3072;
const PROJECTED_CITATION: u16 = 3073;
const METHOD: u16 = 3075;
const LINEAR_UNIT: u16 = 3076;
const LINEAR_UNIT_SIZE: u16 = 3077;

const USER_DEFINED: u16 = 32767;

/// What comes before well-known text in a citation, where ArcGIS and GDAL both look for it.
const TEXT_MARK: &str = "ESRI PE String = ";

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
enum Key {
    Code(u16),
    Numbers(Vec<f64>),
    Text(String),
}

#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub(super) struct Keys {
    revision: u16,
    keys: BTreeMap<u16, Key>,
}

impl Keys {
    /// Those of an image, but for any that are damaged.
    pub fn read(image: &Ifd) -> Self {
        let value = |tag| image.tag(tag).map(|tag| &tag.value);
        let Some(TagValue::Short(directory)) = value(DIRECTORY_TAG) else {
            return Self::default();
        };
        let numbers = value(NUMBERS_TAG).and_then(TagValue::as_f64_vec);
        let text = value(TEXT_TAG).and_then(TagValue::as_str);
        // Real files have a few dozen; more could be many copies of one long value.
        let entries = directory.chunks_exact(4).skip(1).take(256);
        let keys = entries.filter_map(|entry| {
            let start = usize::from(entry[3]);
            let end = start + usize::from(entry[2]);
            let key = match entry[1] {
                0 if entry[0] != CITATION => Key::Code(entry[3]),
                NUMBERS_TAG => Key::Numbers(numbers.as_ref()?.get(start..end)?.into()),
                TEXT_TAG => {
                    let part = text?.get(start..end.min(text?.len()))?;
                    Key::Text(part.trim_end_matches(['|', '\0']).into())
                }
                _ => return None,
            };
            (entry[0] != 0).then_some((entry[0], key))
        });
        Self {
            revision: directory.get(2).copied().unwrap_or(0),
            keys: keys.collect(),
        }
    }

    /// The keys that say what a system is, where there are any.
    pub fn of(crs: &Crs) -> Option<Self> {
        let is_geographic = matches!(crs.unit, Some(Unit::Radians(_)));
        let (model, key, value) = match (&crs.keys, crs.code, &crs.text) {
            (Some(keys), ..) => return Some(keys.clone()),
            (_, Some(code), _) if is_geographic => (2, GEOGRAPHIC, Key::Code(code)),
            (_, Some(code), _) => (1, PROJECTED, Key::Code(code)),
            (_, _, Some(text)) if crs.is_well_known() => {
                let text = Key::Text(format!("{TEXT_MARK}{text}"));
                (USER_DEFINED, PROJECTED_CITATION, text)
            }
            _ => return None,
        };
        let keys = [
            (MODEL, Key::Code(model)),
            (RASTER_TYPE, Key::Code(1)),
            (key, value),
        ];
        let (revision, keys) = (0, keys.into());
        Some(Self { revision, keys })
    }

    pub fn tags(&self) -> Vec<Tag> {
        let mut directory = vec![1, 1, self.revision, self.keys.len() as u16];
        let (mut numbers, mut text) = (Vec::new(), String::new());
        for (&id, key) in &self.keys {
            let (tag, start, end) = match key {
                Key::Code(code) => (0, usize::from(*code), usize::from(*code) + 1),
                Key::Numbers(own) => {
                    numbers.extend(own);
                    (NUMBERS_TAG, numbers.len() - own.len(), numbers.len())
                }
                Key::Text(own) => {
                    let start = text.len();
                    text.extend(own.chars().filter(|c| (' '..='~').contains(c)));
                    text.push('|');
                    (TEXT_TAG, start, text.len())
                }
            };
            directory.extend([id, tag, (end - start) as u16, start as u16]);
        }
        let mut tags = Vec::new();
        if !self.keys.is_empty() {
            tags.push(Tag::new(DIRECTORY_TAG, TagValue::Short(directory)));
        }
        if !numbers.is_empty() {
            tags.push(Tag::new(NUMBERS_TAG, TagValue::Double(numbers)));
        }
        if !text.is_empty() {
            tags.push(Tag::new(TEXT_TAG, TagValue::Ascii(text)));
        }
        tags
    }

    /// Whether the file's coordinates are of the middles of cells, and not of their corners.
    pub fn is_point(&self) -> bool {
        self.code(RASTER_TYPE) == Some(2)
    }

    pub fn into_crs(self) -> Option<Crs> {
        let is_geographic = match self.code(MODEL) {
            Some(model) => model == 2,
            None => !self.keys.contains_key(&PROJECTED) && self.keys.contains_key(&GEOGRAPHIC),
        };
        let cited = self.keys.values().find_map(|key| match key {
            Key::Text(text) => Some(text.split_once(TEXT_MARK)?.1),
            _ => None,
        });
        let code = self.code(if is_geographic { GEOGRAPHIC } else { PROJECTED });
        let text = match (cited, is_geographic) {
            (Some(text), _) => Some(text.to_owned()),
            (None, true) => self.geographic_text(),
            (None, false) => self.projected_text(),
        };
        let known = code.map(Crs::from_code);
        let known = known.or(text.as_deref().map(Crs::from_text));
        if known.is_none() && self.keys.keys().all(|&id| id < GEOGRAPHIC) && !self.is_point() {
            return None;
        }
        let stated = match is_geographic {
            true => (self.code(ANGULAR_UNIT) == Some(9101)).then_some(Unit::Radians(1.0)),
            false => self.metres().map(Unit::Metres),
        };
        let unit = match known.as_ref().and_then(|it| it.unit) {
            Some(Unit::Mercator) => Some(Unit::Mercator),
            unit => stated.or(unit).or(is_geographic.then_some(Unit::DEGREE)),
        };
        Some(Crs {
            code,
            text: known.and_then(|it| it.text),
            keys: Some(self),
            unit,
        })
    }

    fn code(&self, id: u16) -> Option<u16> {
        match self.keys.get(&id)? {
            Key::Code(code @ 1..USER_DEFINED) => Some(*code),
            _ => None,
        }
    }

    fn number(&self, id: u16) -> Option<f64> {
        match self.keys.get(&id)? {
            Key::Numbers(numbers) => numbers.first().copied(),
            _ => None,
        }
    }

    fn metres(&self) -> Option<f64> {
        match self.code(LINEAR_UNIT) {
            Some(9001) => Some(1.0),
            Some(9002) => Some(0.3048),
            Some(9003) => Some(1200.0 / 3937.0),
            Some(9036) => Some(1000.0),
            _ => self.number(LINEAR_UNIT_SIZE),
        }
    }

    fn geographic_text(&self) -> Option<String> {
        if let Some(code) = self.code(GEOGRAPHIC) {
            return Crs::from_code(code).text;
        }
        let major = self.number(SEMI_MAJOR)?;
        let minor = self.number(SEMI_MAJOR + 1).filter(|&minor| minor != major);
        let inverse = minor.map_or(0.0, |minor| major / (major - minor));
        let inverse = self.number(INVERSE_FLATTENING).unwrap_or(inverse);
        Some(format!(
            "GEOGCS[\"unknown\",DATUM[\"unknown\",SPHEROID[\"unknown\",{major},{inverse}]],\
             PRIMEM[\"Greenwich\",0],UNIT[\"degree\",0.0174532925199433]]"
        ))
    }

    /// Well-known text for the projections that maps without a code mostly have.
    fn projected_text(&self) -> Option<String> {
        let from_origin = ["latitude_of_origin", "central_meridian"];
        let from_center = ["latitude_of_center", "longitude_of_center"];
        let (method, [latitude, longitude]) = match self.code(METHOD)? {
            1 => ("Transverse_Mercator", from_origin),
            8 => ("Lambert_Conformal_Conic_2SP", from_origin),
            9 => ("Lambert_Conformal_Conic_1SP", from_origin),
            10 => ("Lambert_Azimuthal_Equal_Area", from_center),
            11 => ("Albers_Conic_Equal_Area", from_center),
            24 => ("Sinusoidal", from_center),
            _ => return None,
        };
        // A figure has a key each for a natural origin, a false origin and a center.
        let parameters: [(&str, &[u16]); 7] = [
            (latitude, &[3081, 3085, 3089]),
            (longitude, &[3080, 3084, 3088]),
            ("standard_parallel_1", &[3078]),
            ("standard_parallel_2", &[3079]),
            ("scale_factor", &[3092]),
            ("false_easting", &[3082, 3086]),
            ("false_northing", &[3083, 3087]),
        ];
        let parameters = parameters.iter().filter_map(|(name, ids)| {
            let number = ids.iter().find_map(|&id| self.number(id))?;
            Some(format!("PARAMETER[\"{name}\",{number}],"))
        });
        let parameters: String = parameters.collect();
        let (base, metres) = (self.geographic_text()?, self.metres().unwrap_or(1.0));
        let unit = if metres == 1.0 { "metre" } else { "unknown" };
        Some(format!(
            "PROJCS[\"{method}\",{base},PROJECTION[\"{method}\"],{parameters}\
             UNIT[\"{unit}\",{metres}]]"
        ))
    }
}
