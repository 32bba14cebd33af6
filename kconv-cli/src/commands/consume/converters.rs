//! The converters that `consume` chooses where the arguments name none.

use kconv::internal::PrintConverter;
use kconv::{
    AutoConverter, Components, Decoder, Encoder, Error, Params, Pipeline, Plugins, Result, Side,
};

use crate::sides::with_keys_in_registry_of_values;

/// What becomes of the keys, or of the values.
#[derive(Clone, Copy)]
pub(super) struct Treatment {
    /// Whether the format is found for each message.
    pub(super) is_found: bool,
    /// Takes the place of the writing side's converter.
    pub(super) printer: Option<Printer>,
}

pub(super) type Printer = fn(&Params) -> Result<PrintConverter>;

/// The settings of both sides, and what is put in the place of their converters.
pub(super) struct Converters<'a> {
    pub(super) from: &'a Params,
    pub(super) to: &'a Params,
    pub(super) plugins: &'a Plugins,
    pub(super) keys: Treatment,
    pub(super) values: Treatment,
}

impl Converters<'_> {
    pub(super) fn pipeline(&self) -> Result<Pipeline> {
        // Only between converters that the settings name can bodies be kept as they are.
        if !self.values.is_found && self.values.printer.is_none() {
            return Pipeline::with_plugins(self.from, self.to, self.plugins);
        }
        let (decoder, encoder) = Error::both(self.decoder(), self.encoder())?;
        Ok(Pipeline::from_halves(decoder, encoder))
    }

    pub(super) fn decoder(&self) -> Result<Decoder> {
        let params = with_keys_in_registry_of_values(self.from);
        let auto = |side| AutoConverter::new(side, &params, self.plugins);
        let mut components = Components::from_params(self.from, self.plugins);
        if self.keys.is_found {
            components = components.with_key_converter(auto(Side::Key)?);
        }
        if self.values.is_found {
            components = components.with_value_converter(auto(Side::Value)?);
        }
        Decoder::from_components(&components)
    }

    fn encoder(&self) -> Result<Encoder> {
        // The values' converter is `readable`, whose settings are limits that suit the keys too.
        let settings = || (self.plugins.converter_params(Side::Value, self.to)).map(|it| it.1);
        let mut components = Components::from_params(self.to, self.plugins);
        if let Some(printer) = self.keys.printer {
            components = components.with_key_converter(printer(&settings()?)?);
        }
        if let Some(printer) = self.values.printer {
            components = components.with_value_converter(printer(&settings()?)?);
        }
        Encoder::from_components(&components)
    }
}
