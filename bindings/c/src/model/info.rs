//! What a model declares, as structs that C reads in place.
//!
//! The library owns them and lists them by pointer, so each can grow without breaking a caller.

use std::any::Any;
use std::ffi::c_char;

use cellmill::{Model, Value, ValueType, Variable};

use self::cellmill_type::*;
use crate::geometry::cellmill_size;
use crate::pointer::c_string;

/// The type of a field or a parameter. Later versions may add types.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum cellmill_type {
    /// 0 or 1.
    CELLMILL_TYPE_BOOL = 1,
    /// A whole number of up to 32 bits.
    CELLMILL_TYPE_INT = 2,
    /// The number of a variant, from 0.
    CELLMILL_TYPE_ENUM = 3,
    /// 16.16 fixed point.
    CELLMILL_TYPE_FIXED = 4,
    /// IEEE single precision.
    CELLMILL_TYPE_FLOAT = 5,
    /// IEEE double precision, in a CD++ model. NaN is undefined.
    CELLMILL_TYPE_DOUBLE = 6,
}

/// A field or a parameter. Later versions may add members at the end.
#[repr(C)]
pub struct cellmill_variable_info {
    /// Its name.
    pub name: *const c_char,
    /// Its comment, which may be empty.
    pub doc: *const c_char,
    /// Its type.
    pub r#type: cellmill_type,
    /// Its value until something sets it.
    pub default_value: f64,
    /// The least value that it can hold.
    pub low: f64,
    /// The greatest value that it can hold.
    pub high: f64,
    /// How many variants it has: 0, unless it is an enum.
    pub variant_count: usize,
    /// Their names.
    pub variants: *const *const c_char,
    /// The unit of a parameter, which may be empty.
    pub unit: *const c_char,
}

/// A measure. Later versions may add members at the end.
#[repr(C)]
pub struct cellmill_measure_info {
    /// Its name.
    pub name: *const c_char,
    /// Its comment, which may be empty.
    pub doc: *const c_char,
}

/// What a model declares. Later versions may add members at the end.
#[repr(C)]
pub struct cellmill_model_info {
    /// Its name in the catalogue, the stem of its file, or its rule string.
    pub name: *const c_char,
    /// The comment at its top, which may be empty.
    pub doc: *const c_char,
    /// Its text in the rule language.
    pub source: *const c_char,
    /// 1, 2 or 3.
    pub dimensions: usize,
    /// The size of its grid, unless a simulation is given another.
    pub size: cellmill_size,
    /// Its boundary, unless a simulation is given another.
    pub boundary: *const c_char,
    /// Whether its cells are the same, bit for bit, on every engine and device.
    pub is_exact: bool,
    /// How many fields it has: at least one.
    pub field_count: usize,
    /// The values that each cell holds.
    pub fields: *const *const cellmill_variable_info,
    /// How many parameters it has.
    pub param_count: usize,
    /// The values that a caller may set.
    pub params: *const *const cellmill_variable_info,
    /// How many measures it has.
    pub measure_count: usize,
    /// The figures that it can give for the whole grid.
    pub measures: *const *const cellmill_measure_info,
}

pub(crate) struct Description {
    pub info: cellmill_model_info,
    _store: Store,
}

// SAFETY: its pointers lead only into its own store, which holds plain data that never changes.
unsafe impl Send for Description {}
unsafe impl Sync for Description {}

/// Owns arrays, whose items stay where they are however it is moved.
#[derive(Default)]
struct Store(Vec<Box<dyn Any>>);

impl Store {
    fn keep<T: 'static>(&mut self, items: Vec<T>) -> *const T {
        let first = items.as_ptr();
        self.0.push(Box::new(items));
        first
    }

    fn text(&mut self, text: &str) -> *const c_char {
        self.keep(c_string(text).into_bytes_with_nul()).cast()
    }

    fn list<S, T: 'static>(
        &mut self,
        items: &[S],
        describe: impl Fn(&mut Self, &S) -> T,
    ) -> *const *const T {
        let pointers = items.iter().map(|item| {
            let info = describe(self, item);
            self.keep(vec![info])
        });
        let pointers = pointers.collect();
        self.keep(pointers)
    }

    fn variable(&mut self, variable: &Variable) -> cellmill_variable_info {
        let variants = variants(&variable.ty);
        let (r#type, low, high) = match variable.ty {
            ValueType::Bool => (CELLMILL_TYPE_BOOL, 0.0, 1.0),
            ValueType::Int { low, high, .. } => (CELLMILL_TYPE_INT, low.into(), high.into()),
            ValueType::Enum { .. } => (CELLMILL_TYPE_ENUM, 0.0, variants.len() as f64 - 1.0),
            ValueType::Fixed => (CELLMILL_TYPE_FIXED, -32768.0, 32768.0 - 1.0 / 65536.0),
            ValueType::Float => (CELLMILL_TYPE_FLOAT, f32::MIN.into(), f32::MAX.into()),
            _ => (CELLMILL_TYPE_DOUBLE, f64::MIN, f64::MAX),
        };
        let (low, high) = (variable.range.clone()).map_or((low, high), |range| range.into_inner());
        let names = variants.iter().map(|name| self.text(name)).collect();
        cellmill_variable_info {
            name: self.text(&variable.name),
            doc: self.text(&variable.doc),
            r#type,
            default_value: number(&variable.default, &variable.ty),
            low,
            high,
            variant_count: variants.len(),
            variants: self.keep(names),
            unit: self.text(&variable.unit),
        }
    }
}

impl Description {
    pub fn new(model: &Model) -> Self {
        let (fields, params, measures) = (model.fields(), model.params(), model.measures());
        let mut store = Store::default();
        let info = cellmill_model_info {
            name: store.text(model.name()),
            doc: store.text(model.doc()),
            source: store.text(model.source()),
            dimensions: model.size().sides().len(),
            size: cellmill_size::new(model.size()),
            boundary: store.text(&model.boundary().to_string()),
            is_exact: model.is_exact(),
            field_count: fields.len(),
            fields: store.list(&fields, Store::variable),
            param_count: params.len(),
            params: store.list(&params, Store::variable),
            measure_count: measures.len(),
            measures: store.list(&measures, |store, measure| cellmill_measure_info {
                name: store.text(&measure.name),
                doc: store.text(&measure.doc),
            }),
        };
        Self {
            info,
            _store: store,
        }
    }
}

fn variants(ty: &ValueType) -> &[String] {
    match ty {
        ValueType::Enum { variants, .. } => variants,
        _ => &[],
    }
}

/// A value as C sees it. A `double` holds every value of every type.
pub(crate) fn number(value: &Value, ty: &ValueType) -> f64 {
    match value {
        Value::Bool(bool) => (*bool).into(),
        Value::Int(int) => *int as f64,
        Value::Real(real) => *real,
        Value::Variant(name) => variants(ty).iter().take_while(|it| *it != name).count() as f64,
        _ => f64::NAN,
    }
}
