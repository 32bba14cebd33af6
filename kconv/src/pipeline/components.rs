//! Converters and transforms as values, in place of class names in settings.

use std::any::{Any, type_name};
use std::sync::Arc;

use converter_core::{
    ByteArrayConverter, Converter, Params, Predicate, ReadableConverter, Side, StringConverter,
    SyncConverter, Transform,
};

use super::chain::Link;
use crate::{Format, Plugins};

/// The converters and transforms of a [`Decoder`](crate::Decoder) or an
/// [`Encoder`](crate::Encoder), given as values.
///
/// What is not given comes from settings, or else is Connect's default.
/// [`Pipeline::from_halves`](crate::Pipeline::from_halves) joins a decoder and an encoder.
///
/// ```
/// use kconv::{Blocking, Components, Decoder, Message, Params, Record, StringConverter, Transform};
///
/// #[derive(Debug)]
/// struct DropTombstones;
///
/// impl Transform for DropTombstones {
///     fn apply(&self, record: Record) -> kconv::Result<Option<Record>> {
///         Ok(Some(record).filter(|record| !record.value.is_null()))
///     }
/// }
///
/// let components = Components::new()
///     .with_key_converter(StringConverter::new(&Params::new())?)
///     .with_value_converter(StringConverter::new(&Params::new())?)
///     .with_transform("live", DropTombstones);
/// let decoder = Blocking::new(Decoder::from_components(&components)?);
///
/// let mut records = Vec::new();
/// decoder.decode(&Message::new("notes").with_value(b"hello"), &mut records)?;
/// decoder.decode(&Message::new("notes"), &mut records)?;
/// assert_eq!(records.len(), 1);
/// # Ok::<(), kconv::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Components {
    pub(super) params: Params,
    pub(super) plugins: Plugins,
    key: Option<Given<dyn Converter>>,
    value: Option<Given<dyn Converter>>,
    pub(super) headers: Option<Given<dyn SyncConverter>>,
    pub(super) links: Vec<Link>,
}

/// A converter, with what errors and dead letters call it.
#[derive(Debug)]
pub(super) struct Given<C: ?Sized> {
    pub(super) converter: Arc<C>,
    pub(super) format: Option<Format>,
    pub(super) class: &'static str,
}

impl Components {
    /// Connect's defaults: `JsonConverter` on both sides, and no transform.
    pub fn new() -> Self {
        Self::default()
    }

    /// The converters and transforms that a connector's settings name.
    ///
    /// A converter that is then given as a value keeps the settings that it was built with.
    /// `errors.retry.*`, the limits of a batch, and `allow.loss=schema` are still read from these.
    pub fn from_params(params: &Params, plugins: &Plugins) -> Self {
        Self {
            params: params.clone(),
            plugins: plugins.clone(),
            key: None,
            value: None,
            headers: None,
            links: Vec::new(),
        }
    }

    /// Sets the keys' converter.
    pub fn with_key_converter(mut self, converter: impl Converter + 'static) -> Self {
        self.key = Some(Given::new(converter, |it| it));
        self
    }

    /// Sets the values' converter.
    pub fn with_value_converter(mut self, converter: impl Converter + 'static) -> Self {
        self.value = Some(Given::new(converter, |it| it));
        self
    }

    /// Puts a converter in the place of the one that the settings name for a side. It must be of
    /// the same format, and errors call it by that one's name.
    #[doc(hidden)]
    pub fn with_converter(mut self, side: Side, converter: Arc<dyn Converter>) -> Self {
        let format = self.plugins.format(side, &self.params);
        let given = Some(Given {
            converter,
            format,
            class: format.map_or("Converter", Format::class),
        });
        match side {
            Side::Key => self.key = given,
            Side::Value => self.value = given,
        }
        self
    }

    /// Sets the headers' converter.
    pub fn with_header_converter(mut self, converter: impl SyncConverter + 'static) -> Self {
        self.headers = Some(Given::new(converter, |it| it));
        self
    }

    /// Adds a transform after those so far. Errors call it `alias`.
    pub fn with_transform(self, alias: &str, transform: impl Transform + 'static) -> Self {
        self.with_link(alias, transform, None)
    }

    /// Adds a transform that applies only to the records that match `predicate`.
    pub fn with_transform_if(
        self,
        alias: &str,
        transform: impl Transform + 'static,
        predicate: impl Predicate + 'static,
    ) -> Self {
        self.with_link(alias, transform, Some(Arc::new(predicate)))
    }

    fn with_link<T: Transform + 'static>(
        mut self,
        alias: &str,
        transform: T,
        predicate: Option<Arc<dyn Predicate>>,
    ) -> Self {
        self.links.push(Link {
            alias: alias.to_owned(),
            class: type_name::<T>().to_owned(),
            transform: Arc::new(transform),
            condition: predicate.map(|predicate| (predicate, true)),
        });
        self
    }

    pub(super) fn given(&self, side: Side) -> Option<&Given<dyn Converter>> {
        match side {
            Side::Key => self.key.as_ref(),
            Side::Value => self.value.as_ref(),
        }
    }

    pub(super) fn format(&self, side: Side) -> Option<Format> {
        match self.given(side) {
            Some(given) => given.format,
            None => self.plugins.format(side, &self.params),
        }
    }
}

impl<C: ?Sized> Given<C> {
    /// `erase` makes a trait object of the converter, once its type has told what it is.
    fn new<T: Any>(converter: T, erase: fn(Arc<T>) -> Arc<C>) -> Self {
        let (format, class) = identify(&converter);
        Self {
            converter: erase(Arc::new(converter)),
            format,
            class,
        }
    }
}

impl<C: ?Sized> Clone for Given<C> {
    fn clone(&self) -> Self {
        Self {
            converter: Arc::clone(&self.converter),
            ..*self
        }
    }
}

/// A converter's format and class. Our own must be known by their types, since a pipeline treats
/// some formats apart: it refuses Avro without a schema, and batches JSON Schema.
fn identify<C: Any>(converter: &C) -> (Option<Format>, &'static str) {
    let any: &dyn Any = converter;
    let formats = [
        (any.is::<StringConverter>(), Format::String),
        (any.is::<ByteArrayConverter>(), Format::Bytes),
        (any.is::<ReadableConverter>(), Format::Readable),
        #[cfg(feature = "json")]
        (
            any.is::<crate::plain_json::PlainJsonConverter>(),
            Format::PlainJson,
        ),
        #[cfg(feature = "avro-base")]
        (any.is::<crate::avro::AvroConverter>(), Format::Avro),
        #[cfg(feature = "json-schema-base")]
        (
            any.is::<crate::json_schema::JsonSchemaConverter>(),
            Format::JsonSchema,
        ),
        #[cfg(feature = "protobuf-base")]
        (
            any.is::<crate::protobuf::ProtobufConverter>(),
            Format::Protobuf,
        ),
    ];
    let format = formats
        .into_iter()
        .find_map(|(is_it, format)| is_it.then_some(format));
    (format, format.map_or(type_name::<C>(), Format::class))
}
