//! The parameters that carry an Avro type's details in a Connect schema.

use converter_core::Result;
use converter_core::json_text::Json;
use converter_core::schema_parameters::DECIMAL_PRECISION;

use super::connect_form::typed_property;
use super::{DEFAULT_PRECISION, Packed, logical, marks};
use crate::schema::{Name, Node, Shape, Symbols};
use crate::settings::Options;

/// The parameters, in Java's order. A key may repeat.
pub(super) fn parameters(node: &Node, options: &Options) -> Result<Vec<(String, String)>> {
    let mut list = Parameters::default();
    let doc = node.named().and_then(|named| named.doc.as_deref());
    if options.meta_data {
        list.add_docs(node, doc, options);
    }
    if let Some(scale) = node.decimal_scale() {
        // The default precision is left out, so a schema from Connect comes back as it was.
        let precision =
            typed_property(node, "precision", "a whole number", Json::as_number::<i32>)?;
        list.add("scale", Some(scale));
        list.add(
            DECIMAL_PRECISION,
            precision.filter(|&precision| precision != DEFAULT_PRECISION),
        );
    }
    match &node.shape {
        Shape::Null => list.add(marks::NULL, Some(true)),
        Shape::Fixed(_, size) if Packed::of_avro(node, options).is_none() => {
            list.add(marks::FIXED_SIZE, Some(size));
        }
        Shape::Enum(named, symbols) => list.add_enum(&named.name, symbols, options),
        _ => {}
    }
    if options.meta_data {
        list.add(
            marks::OLDER_RECORD_DOC,
            doc.filter(|_| options.discard_type_doc_default),
        );
        let stated = typed_property(node, marks::PARAMETERS, "an object of strings", strings)?;
        list.0.extend(stated.into_iter().flatten());
    }
    for (name, value) in node
        .properties
        .iter()
        .filter(|it| it.0.starts_with(marks::AVRO_PREFIX))
    {
        list.add(
            name,
            Some(
                value
                    .as_str()
                    .map_or_else(|| value.to_string(), str::to_owned),
            ),
        );
    }
    logical::parameters(node, options)
        .into_iter()
        .for_each(|(name, value)| list.add(name, value));
    Ok(list.0)
}

#[derive(Default)]
struct Parameters(Vec<(String, String)>);

impl Parameters {
    fn add(&mut self, name: &str, value: Option<impl ToString>) {
        self.0
            .extend(value.map(|value| (name.to_owned(), value.to_string())));
    }

    fn add_docs(&mut self, node: &Node, doc: Option<&str>, options: &Options) {
        match (&node.shape, options.discard_type_doc_default) {
            (Shape::Record(_, fields), false) => {
                self.add(marks::RECORD_DOC, doc);
                for field in fields.iter().filter(|field| field.doc.is_some()) {
                    let name = format!("{}{}", marks::FIELD_DOC_PREFIX, field.name);
                    self.add(&name, field.doc.as_ref());
                }
            }
            (Shape::Enum(named, symbols), false) => {
                let key = |prefix| format!("{prefix}{}", named.name.short());
                self.add(&key(marks::ENUM_DOC_PREFIX), doc);
                self.add(&key(marks::ENUM_DEFAULT_PREFIX), symbols.default.as_ref());
            }
            (Shape::Enum(..), true) => self.add(marks::OLDER_ENUM_DOC, doc),
            _ => {}
        }
    }

    fn add_enum(&mut self, name: &Name, symbols: &Symbols, options: &Options) {
        let mark = if options.generalized {
            marks::GENERALIZED_ENUM
        } else {
            marks::ENUM
        };
        self.add(mark, Some(name.full()));
        for (index, symbol) in symbols.names.iter().enumerate() {
            // Only the generalized parameter gives a symbol its position; the older one repeats
            // it.
            let value = if options.generalized {
                index.to_string()
            } else {
                symbol.clone()
            };
            self.0.push((format!("{mark}.{symbol}"), value));
        }
    }
}

fn strings(json: &Json) -> Option<Vec<(String, String)>> {
    let members = json.as_object()?.iter();
    members
        .map(|(name, value)| Some((name.clone(), value.as_str()?.to_owned())))
        .collect()
}
