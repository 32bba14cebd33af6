//! The converters and transforms of one connector's settings.

use std::fmt;
use std::sync::Arc;

use converter_core::retry::RetryPolicy;
use converter_core::text::Quoted;
use converter_core::{
    Converter, Data, Error, Limits, Loss, Params, Result, Side, Stage, SyncConverter,
};

use super::chain::Chain;
use super::retry;
use crate::plugins::{Chosen, short_names};
use crate::{Format, Plugins};

#[derive(Debug)]
pub(super) struct Stages {
    pub(super) key: SideStage,
    pub(super) value: SideStage,
    pub(super) headers: HeaderStage,
    pub(super) chain: Chain,
    pub(super) retry: RetryPolicy,
}

#[derive(Debug)]
pub(super) struct SideStage {
    pub(super) converter: Arc<dyn Converter>,
    pub(super) side: Side,
    pub(super) format: Option<Format>,
    pub(super) limits: Limits,
    /// Avro would write data without a schema as the record `Anything`, which only Connect reads.
    needs_schema: bool,
    class: String,
}

#[derive(Debug)]
pub(super) struct HeaderStage {
    pub(super) converter: Arc<dyn SyncConverter>,
    class: String,
}

/// Where a record stands, for errors.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub(super) topic: &'a str,
    pub(super) partition: Option<i32>,
    pub(super) offset: Option<i64>,
}

impl Stages {
    pub(super) fn new(params: &Params, plugins: &Plugins) -> Result<Self> {
        let table = Plugins::pipeline_settings();
        let sides = Error::both(
            SideStage::new(Side::Key, params, plugins),
            SideStage::new(Side::Value, params, plugins),
        );
        let others = Error::both(
            HeaderStage::new(params, plugins),
            Chain::new(params, plugins),
        );
        let (((key, value), (headers, chain)), given) = Error::both(
            Error::both(sides, others),
            plugins.read_settings(params, &table),
        )?;
        Ok(Self {
            key,
            value,
            headers,
            chain,
            retry: retry::policy(&given),
        })
    }
}

impl SideStage {
    fn new(side: Side, params: &Params, plugins: &Plugins) -> Result<Self> {
        let chosen = plugins.choose_converter(side, params)?;
        let format = Format::of(chosen.plugin.class(), &chosen.params);
        Ok(Self {
            converter: chosen.build_converter(side, params)?,
            side,
            format,
            limits: Limits::new(&chosen.params)?,
            needs_schema: format == Some(Format::Avro)
                && !Loss::allowed(&chosen.params)?.contains(Loss::SCHEMA),
            class: chosen.plugin.class().to_owned(),
        })
    }

    /// Refuses to write data that lacks a schema which the converter needs.
    #[inline]
    pub(super) fn check_schema(&self, data: &Data, place: Place<'_>) -> Result<()> {
        match self.needs_schema && data.schema().is_none() && !data.is_null() {
            true => Err(self.blame(schemaless_avro(), "write", place)),
            false => Ok(()),
        }
    }

    /// Adds the side, the place and the converter to an error. `verb` is `read` or `write`.
    #[cold]
    pub(super) fn blame(&self, error: Error, verb: &str, place: Place<'_>) -> Error {
        let how = match self.format {
            Some(format) => format!("as {format}"),
            None => format!("with {}", short_names(&self.class)[0]),
        };
        let stage = match self.side {
            Side::Key => Stage::KeyConverter,
            Side::Value => Stage::ValueConverter,
        };
        let side = self.side;
        error
            .context(format!("cannot {verb} the {side} {place} {how}"))
            .in_stage(stage, &self.class)
    }
}

impl HeaderStage {
    fn new(params: &Params, plugins: &Plugins) -> Result<Self> {
        let Chosen { plugin, params } = plugins.choose_header_converter(params)?;
        Ok(Self {
            converter: plugin.build_header_converter(&params)?,
            class: plugin.class().to_owned(),
        })
    }

    #[cold]
    pub(super) fn blame(&self, error: Error, verb: &str, name: &str, place: Place<'_>) -> Error {
        let [converter, _] = short_names(&self.class);
        let error = error.context(format!(
            "cannot {verb} the header {} {place} with {converter}",
            Quoted(name)
        ));
        let error = match error.help() {
            Some(_) => error,
            None => error.with_help(format!(
                "header.converter={} passes headers as they are",
                Format::Bytes.class()
            )),
        };
        error.in_stage(Stage::HeaderConverter, &self.class)
    }
}

#[cold]
fn schemaless_avro() -> Error {
    Loss::SCHEMA.refusal(
        "the data has no schema, so it would be written as the generic record `Anything`",
        Some(
            "give plain JSON a schema, with --infer-schema or --schema FILE on the command line, \
             or with JsonConverter's `schema.content`",
        ),
    )
}

/// `at orders/0@17`, or as much of that as is known.
impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.partition, self.offset) {
            (Some(partition), Some(offset)) => write!(f, "at {}/{partition}@{offset}", self.topic),
            (None, Some(offset)) => write!(f, "at {}@{offset}", self.topic),
            (_, None) => write!(f, "on topic {}", Quoted(self.topic)),
        }
    }
}
