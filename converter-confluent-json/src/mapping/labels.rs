//! A schema's keywords, as a name, a doc, a version and parameters.

use converter_core::data_transfer::ORIGINAL_TYPE_INFO;
use converter_core::json_text::Json;
use converter_core::{LogicalType, Result, Type};

use super::definitions::Definition;
use super::{ENUM, GENERALIZED_ENUM, NULL_SYMBOL};
use crate::schema::{Node, sort_as_parameters};
use crate::settings::Options;

pub(super) fn enum_parameters(symbols: &[Node<'_>], options: &Options) -> Vec<(String, String)> {
    let marker = if options.is_generalized {
        GENERALIZED_ENUM
    } else {
        ENUM
    };
    let parameters = symbols.iter().enumerate().map(|(position, symbol)| {
        let text = match symbol.json {
            Json::Null => NULL_SYMBOL.to_owned(),
            other => as_text(other),
        };
        (
            format!("{marker}.{text}"),
            if options.is_generalized {
                position.to_string()
            } else {
                text
            },
        )
    });
    std::iter::once((marker.to_owned(), String::new()))
        .chain(parameters)
        .collect()
}

pub(super) fn read_labels<'d>(definition: &mut Definition<'d>, node: Node<'d>) -> Result<()> {
    // A union or a Variant has its name already, and a `title` must not replace it.
    definition.name = definition
        .name
        .take()
        .or_else(|| node.text("title").map(str::to_owned));
    definition.doc = node.text("description");
    definition.version = node
        .get("connect.version")
        .and_then(|version| version.json.as_number());
    definition.default_in = node.default().map(|_| node);

    let parameters = node
        .get("connect.parameters")
        .into_iter()
        .flat_map(Node::members);
    let mut parameters: Vec<_> = parameters.collect();
    sort_as_parameters(&mut parameters);
    parameters.extend(
        node.get(ORIGINAL_TYPE_INFO)
            .map(|info| (ORIGINAL_TYPE_INFO, info)),
    );
    let parameters = parameters
        .into_iter()
        .map(|(name, value)| (name.into(), as_text(value.json)));
    definition.parameters.extend(parameters);

    let is_decimal = definition.base_type == Type::Bytes
        && definition.name.as_deref() == Some(LogicalType::Decimal { scale: 0 }.name());
    let is_scale =
        |(name, value): &(String, String)| name == "scale" && value.parse::<i32>().is_ok();
    if is_decimal && !definition.parameters.iter().any(is_scale) {
        return Err(node.fault(
            "connect.parameters",
            "must give the Decimal an integer as `scale`",
        ));
    }
    Ok(())
}

fn as_text(json: &Json) -> String {
    json.as_str()
        .map_or_else(|| json.to_string(), str::to_owned)
}
