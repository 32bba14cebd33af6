//! The converters and transforms of one connector's settings.

use std::borrow::Borrow;
use std::fmt;
use std::sync::Arc;

use converter_core::retry::RetryPolicy;
use converter_core::text::Quoted;
use converter_core::{
    Converter, Data, Encoded, Error, Header, Limits, Loss, Message, Result, Side, Stage,
    SyncConverter, Text,
};

use super::Components;
use super::chain::Chain;
use super::retry;
use crate::plugins::{Chosen, short_names};
use crate::{Format, Plugins, settings, vendor_framing};

/// Room for a UUID spares most headers a second allocation.
const USUAL_HEADER_BYTES: usize = 40;

#[derive(Debug)]
pub(super) struct Stages {
    pub(super) key: SideStage,
    pub(super) value: SideStage,
    pub(super) headers: HeaderStage,
    pub(super) chain: Chain,
    pub(super) refuses_key_ids: bool,
    pub(super) retry: RetryPolicy,
}

#[derive(Debug)]
pub(super) struct SideStage {
    pub(super) converter: Arc<dyn Converter>,
    pub(super) side: Side,
    pub(super) format: Option<Format>,
    pub(super) limits: Limits,
    /// Avro would write data without a schema as the record `Anything`, which only Connect reads.
    pub(super) needs_schema: bool,
    pub(super) class: String,
}

#[derive(Debug)]
pub(super) struct HeaderStage {
    converter: Arc<dyn SyncConverter>,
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
    pub(super) fn new(components: &Components) -> Result<Self> {
        let Components {
            params, plugins, ..
        } = components;
        let table = Plugins::pipeline_settings();
        let sides = Error::both(
            SideStage::new(Side::Key, components),
            SideStage::new(Side::Value, components),
        );
        let others = Error::both(HeaderStage::new(components), Chain::new(components));
        let (((key, value), (headers, chain)), given) = Error::both(
            Error::both(sides, others),
            plugins.read_settings(params, &table),
        )?;
        Ok(Self {
            key,
            value,
            headers,
            chain,
            refuses_key_ids: given.boolean(&settings::REFUSE_KEY_IDS),
            retry: retry::policy(&given),
        })
    }
}

impl SideStage {
    fn new(side: Side, components: &Components) -> Result<Self> {
        let Components {
            params, plugins, ..
        } = components;
        let (converter, format, class, own) = match components.given(side) {
            Some(given) => {
                // A converter that is given as a value does not show its limits, so they are read
                // again.
                let own = params.under(&format!("{side}.converter.")).over(params);
                let table = [Limits::SETTINGS, &[Loss::SETTING]].concat();
                let own = plugins.read_settings(&own, &table)?.params().clone();
                (Arc::clone(&given.converter), given.format, given.class, own)
            }
            None => {
                let chosen = plugins.choose_converter(side, params)?;
                let (converter, class) =
                    (chosen.build_converter(side, params)?, chosen.plugin.class());
                (
                    converter,
                    Format::of(class, &chosen.params),
                    class,
                    chosen.params,
                )
            }
        };
        Ok(Self {
            converter,
            side,
            format,
            limits: Limits::new(&own)?,
            needs_schema: (format == Some(Format::Avro) || vendor_framing::is_avro(class))
                && !Loss::allowed(&own)?.contains(Loss::SCHEMA),
            class: class.to_owned(),
        })
    }

    /// Refuses to write data that lacks a schema which the converter needs.
    #[inline]
    pub(super) fn check_schema(&self, data: &Data, place: Place<'_>) -> Result<()> {
        match self.needs_schema && data.schema().is_none() && !data.is_null() {
            true => Err(self.locate(schemaless_avro(), "write", place)),
            false => Ok(()),
        }
    }

    /// Adds the side, the place and the converter to an error. `verb` is `read` or `write`.
    #[cold]
    pub(super) fn locate(&self, error: Error, verb: &str, place: Place<'_>) -> Error {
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
    fn new(components: &Components) -> Result<Self> {
        if let Some(given) = &components.headers {
            return Ok(Self {
                converter: Arc::clone(&given.converter),
                class: given.class.to_owned(),
            });
        }
        let Chosen { plugin, params } = components
            .plugins
            .choose_header_converter(&components.params)?;
        Ok(Self {
            converter: plugin.build_header_converter(&params)?,
            class: plugin.class().to_owned(),
        })
    }

    pub(super) fn read(&self, headers: Vec<Header>, place: Place<'_>) -> Result<Vec<Header<Data>>> {
        let read = |header: Header| match self.converter.decode_sync(header.value.as_deref()) {
            Ok(data) => Ok(Header::new(header.name, data)),
            Err(error) => Err(self.locate(error, "read", &header.name, place)),
        };
        headers.into_iter().map(read).collect()
    }

    pub(super) fn write(
        &self,
        headers: impl Iterator<Item = (Text, impl Borrow<Data>)>,
        place: Place<'_>,
    ) -> Result<Vec<Header>> {
        let mut written = Vec::with_capacity(headers.size_hint().0);
        for (name, data) in headers {
            let mut bytes = Vec::with_capacity(USUAL_HEADER_BYTES);
            let encoded = self.converter.encode_sync(data.borrow(), &mut bytes);
            let encoded = encoded.map_err(|error| self.locate(error, "write", &name, place))?;
            written.push(Header::new(
                name,
                (encoded == Encoded::Bytes).then_some(bytes),
            ));
        }
        Ok(written)
    }

    #[cold]
    fn locate(&self, error: Error, verb: &str, name: &str, place: Place<'_>) -> Error {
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
        Some("give plain JSON a schema, with JsonConverter's `schema.content`"),
    )
}

impl<'a> Place<'a> {
    pub(super) fn of(message: &'a Message<'_>) -> Self {
        Self {
            topic: &message.topic,
            partition: message.partition,
            offset: message.offset,
        }
    }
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
