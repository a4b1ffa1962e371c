//! Fields, parameters and their types.

use std::rc::Rc;

use super::Parser;
use crate::lang::ast::{Enum, Model, Name, Requirement, TypeName, Variable};
use crate::lang::limits;
use crate::lang::mistake::Checked;

impl<'s> Variable<'s> {
    /// The field in which a `move` keeps each cell's partner.
    pub(super) fn of_move(name: Name<'s>, doc: String) -> Self {
        let ty = TypeName {
            name: Name {
                text: "neighbor",
                span: name.span,
            },
            range: None,
            length: None,
        };
        Self::new(name, doc, ty)
    }

    fn new(name: Name<'s>, doc: String, ty: TypeName<'s>) -> Self {
        Self {
            name,
            doc,
            ty: Rc::new(ty),
            default: None,
            unit: None,
            item: 0,
            is_inertial: false,
        }
    }
}

impl<'s> Parser<'s> {
    /// A `field` or a `scratch`.
    pub(super) fn field(
        &mut self,
        keyword: Name,
        doc: String,
        model: &mut Model<'s>,
    ) -> Checked<()> {
        let mut field = self.variable("a field", &format!("{} heat: float", keyword.text), doc)?;
        if let Some(unit) = field.unit {
            let mistake = unit.span.mistake("only a parameter has a unit");
            return Err(mistake.help("give a field's unit in a `///` comment"));
        }
        let (is_kept, count) = (keyword.text == "field", field.ty.length.unwrap_or(1));
        if is_kept && self.goes_on() && self.eat("inertial") {
            self.timed = self.timed.or(Some(self.last().span));
            field.is_inertial = true;
        }
        if model.fields.len() + count > limits::DECLARATIONS {
            let message = format!("there may be at most {} fields", limits::DECLARATIONS);
            return Err(field.name.span.mistake(message));
        }
        let at = if is_kept {
            model.kept
        } else {
            model.fields.len()
        };
        let items = (0..count).map(|item| Variable {
            item,
            ..field.clone()
        });
        model.fields.splice(at..at, items);
        model.kept += if is_kept { count } else { 0 };
        Ok(())
    }

    pub(super) fn param(&mut self, doc: String) -> Checked<Variable<'s>> {
        self.variable("a parameter", "param wind: float = 0.5", doc)
    }

    fn variable(&mut self, what: &str, example: &str, doc: String) -> Checked<Variable<'s>> {
        let name = self.name(what)?;
        self.expect_as_in(":", example)?;
        let ty = self.type_name()?;
        let default = self.eat("=").then(|| self.expression()).transpose()?;
        Ok(Variable {
            default: default.map(Rc::new),
            unit: self.text(),
            ..Variable::new(name, doc, ty)
        })
    }

    pub(super) fn requirement(&mut self) -> Checked<Requirement<'s>> {
        let example = "require rate <= 0.25, \"the scheme would be unstable\"";
        let condition = self.expression()?;
        self.expect_as_in(",", example)?;
        // The reason may have a line of its own.
        let outer = std::mem::replace(&mut self.bracketed, true);
        let reason = self.text();
        self.bracketed = outer;
        let missing = || self.expected("a reason").help(format!("as in `{example}`"));
        let reason = reason.ok_or_else(missing)?.text;
        Ok(Requirement { condition, reason })
    }

    pub(super) fn enumeration(&mut self) -> Checked<Enum<'s>> {
        let name = self.name("an enum")?;
        if !self.at("{") {
            let mistake = self.expected("`{`");
            return Err(mistake.help("as in `enum Ground { bare, tree }`"));
        }
        let property = |parser: &mut Self| {
            let name = parser.name("a property")?;
            parser.expect_as_in(":", "sand(density: 3)")?;
            Ok((name, parser.expression()?))
        };
        let variants = self.list("}", |parser| {
            let name = parser.name("a variant")?;
            let properties = parser.at("(").then(|| parser.list(")", property));
            Ok((name, properties.transpose()?.unwrap_or_default()))
        })?;
        let (variants, properties) = variants.into_iter().unzip();
        Ok(Enum {
            name,
            variants,
            properties,
        })
    }

    pub(super) fn type_name(&mut self) -> Checked<TypeName<'s>> {
        let is_number = self
            .peek()
            .text
            .starts_with(|it: char| it.is_ascii_digit() || it == '-');
        let name = self.name("a type").map_err(|mistake| match is_number {
            true => mistake.help("a range belongs to a type, as in `int(0..=7)`"),
            false => mistake,
        })?;
        let (mut range, mut length) = (None, None);
        if self.goes_on() && self.eat("(") {
            let outer = std::mem::replace(&mut self.bracketed, true);
            let low = self.expression()?;
            self.expect_as_in("..=", "int(0..=7)")?;
            range = Some(Box::new([low, self.expression()?]));
            self.expect(")")?;
            self.bracketed = outer;
        }
        if self.goes_on() && self.eat("[") {
            let most = limits::ITEMS;
            length = (self.peek().text.parse().ok()).filter(|it| (1..=most).contains(it));
            if length.is_none() {
                let mistake = self.expected(&format!("a number of items from 1 to {most}"));
                return Err(mistake.help("as in `float[9]`"));
            }
            self.take();
            self.expect("]")?;
        }
        Ok(TypeName {
            name,
            range,
            length,
        })
    }
}
