//! Your own types to a registry format's bytes and back, in one call.

mod blocking;
mod builder;
mod schemas;

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, OnceLock};

use converter_core::borrowed::{AnyValue, Arena, BorrowedData, Store};
use converter_core::cache::SchemaCache;
use converter_core::derived::{Binding, Mapping};
use converter_core::text::Quoted;
use converter_core::{
    Data, DecodeContext, EncodeContext, Encoded, Error, Header, Message, Result, Schema, Side,
};
use converter_registry::format::SchemaTool;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use builder::CodecBuilder;
use schemas::WriterSchemas;

/// Writes and reads the keys or the values of topics as a Rust type `T`, in Avro, Protobuf or JSON
/// Schema.
///
/// ```
/// # #[cfg(all(feature = "avro-base", feature = "derive"))] pollster::block_on(async {
/// use kconv::{Codec, ConnectSchema, RegistryConfig};
/// use serde::{Deserialize, Serialize};
///
/// #[derive(Debug, PartialEq, Serialize, Deserialize, ConnectSchema)]
/// #[connect(name = "shop.Order")]
/// struct Order {
///     id: i64,
///     note: Option<String>,
/// }
///
/// let registry = RegistryConfig::new("mock://codec").connect()?;
/// let orders = Codec::<Order>::avro(&registry).build()?;
///
/// let order = Order { id: 7, note: None };
/// let bytes = orders.encode("orders", &order).await?;
/// assert_eq!(orders.decode("orders", &bytes).await?, order);
/// # Ok::<(), kconv::Error>(()) }).unwrap();
/// ```
///
/// - **What was written reads back equal.** A type for which that cannot hold does not compile, or
///   fails in [`build`](CodecBuilder::build). A single value that the schema cannot hold, such as
///   nanoseconds under `timestamp-micros`, is an error of [`encode`](Self::encode).
/// - **Older and newer schemas are read by name.** A field that `T` lacks is skipped. One that the
///   message lacks is `None` or its `#[serde(default)]`.
/// - **A topic of several record types reads into an enum**, whose variants hold those records.
///
/// The methods run on any executor, and wait only when they meet a new schema or topic.
/// [`Blocking`](crate::Blocking) is for programs that have none. One codec serves many threads, and
/// its clones share its caches.
///
/// # Mistakes that do not compile
///
/// A field whose type has no schema:
///
/// ```compile_fail,E0277
/// #[derive(kconv::ConnectSchema)]
/// struct Order { lock: std::sync::Mutex<i32> }
/// ```
///
/// An attribute that does not suit its field's type:
///
/// ```compile_fail,E0277
/// #[derive(kconv::ConnectSchema)]
/// struct Order { #[connect(scale = 2)] total: f64 }
/// ```
///
/// An enum that could be read back as another variant:
///
/// ```compile_fail
/// #[derive(serde::Serialize, kconv::ConnectSchema)]
/// #[serde(untagged)]
/// enum Contact { Email(String), Phone(String) }
/// ```
pub struct Codec<T> {
    shared: Arc<Shared>,
    of: PhantomData<fn() -> T>,
}

/// All that does not depend on `T`.
struct Shared {
    converter: Box<dyn SchemaTool>,
    side: Side,
    /// `None` for a type that is known only through serde.
    mapping: Option<Mapping>,
    schemas: WriterSchemas,
    /// For the first schema that was read, which in most topics is the only one.
    first_binding: OnceLock<Binding>,
    /// For the others.
    bindings: SchemaCache<Binding>,
}

impl<T: Serialize> Codec<T> {
    /// The bytes of `value` for a message to `topic`, with the id of its schema.
    ///
    /// The first call for a topic registers the schema, or looks it up.
    ///
    /// # Errors
    ///
    /// A data error, with the field's path, if the schema cannot hold the value or the registry
    /// refuses the schema. Any other kind is the registry's.
    pub async fn encode(&self, topic: &str, value: &T) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.encode_into(topic, value, &mut bytes).await?;
        Ok(bytes)
    }

    /// As [`encode`](Self::encode), but it appends to a buffer that you can reuse.
    ///
    /// # Errors
    ///
    /// Those of `encode`. `out` is then as it was.
    pub async fn encode_into(&self, topic: &str, value: &T, out: &mut Vec<u8>) -> Result<()> {
        let (start, mut headers) = (out.len(), Vec::new());
        self.write(topic, value, &mut headers, out).await?;
        if headers.is_empty() {
            return Ok(());
        }
        out.truncate(start);
        Err(
            Error::config("the settings put the schema's id into a header")
                .with_help("use `encode_message`, which sets the headers too"),
        )
    }

    /// Sets the value of a message, or its key if the codec is for keys. `None` is a tombstone.
    ///
    /// If the settings put the schema's id into a header, it sets that too.
    ///
    /// # Errors
    ///
    /// Those of [`encode`](Self::encode). The message is then as it was.
    pub async fn encode_message(&self, value: Option<&T>, message: &mut Message<'_>) -> Result<()> {
        let (topic, headers, mut bytes) = (&*message.topic, &mut message.headers, Vec::new());
        match value {
            Some(value) => self.write(topic, value, headers, &mut bytes).await?,
            // The converter removes the header of an earlier value's schema.
            None => {
                let mut cx = EncodeContext::new(topic, headers);
                let _ = (self
                    .shared
                    .converter
                    .encode(&mut cx, &Data::NULL, &mut bytes))
                .await?;
            }
        }
        *match self.shared.side {
            Side::Key => &mut message.key,
            Side::Value => &mut message.value,
        } = value.is_some().then(|| bytes.into());
        Ok(())
    }

    async fn write(
        &self,
        topic: &str,
        value: &T,
        headers: &mut Vec<Header>,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let mut cx = EncodeContext::new(topic, headers);
        if self.shared.write_borrowed(&mut cx, value, out) == Some(Encoded::Bytes) {
            return Ok(());
        }
        let written = async {
            let data = self.shared.data_of(topic, value).await?;
            let converter = &self.shared.converter;
            match converter.encode_at_once(&mut cx, &data, out) {
                Some(outcome) => outcome,
                None => converter.encode(&mut cx, &data, out).await,
            }
        };
        match written.await {
            Ok(Encoded::Bytes) => Ok(()),
            Ok(Encoded::Null) => Err(Error::data("the value is null, which has no bytes")
                .with_help("write a tombstone with `encode_message(None, …)`")),
            Err(error) => Err(self.in_topic(error, "write", topic)),
        }
    }
}

impl<T: DeserializeOwned> Codec<T> {
    /// Reads the key or the value of a message from `topic`, whichever schema it was written under.
    ///
    /// # Errors
    ///
    /// A data error if the bytes are of another format, or with the field's path if they do not fit
    /// `T`. Any other kind is the registry's.
    pub async fn decode(&self, topic: &str, bytes: &[u8]) -> Result<T> {
        let value = self.decode_optional(topic, Some(bytes)).await?;
        value.ok_or_else(|| self.holds_null(topic))
    }

    /// As [`decode`](Self::decode), for a message that may be a tombstone or have no key.
    ///
    /// # Errors
    ///
    /// Those of `decode`.
    pub async fn decode_optional(&self, topic: &str, bytes: Option<&[u8]>) -> Result<Option<T>> {
        self.read(topic, bytes, Vec::new()).await
    }

    /// Reads the value of a message, or its key if the codec is for keys. A tombstone is `None`.
    ///
    /// Unlike the other methods, it finds a schema's id in a header too.
    ///
    /// # Errors
    ///
    /// Those of [`decode`](Self::decode).
    pub async fn decode_message(&self, message: &Message<'_>) -> Result<Option<T>> {
        let bytes = match self.shared.side {
            Side::Key => message.key.as_deref(),
            Side::Value => message.value.as_deref(),
        };
        self.read(&message.topic, bytes, message.headers.clone())
            .await
    }

    async fn read(
        &self,
        topic: &str,
        bytes: Option<&[u8]>,
        mut headers: Vec<Header>,
    ) -> Result<Option<T>> {
        let (converter, mut cx) = (
            &self.shared.converter,
            DecodeContext::new(topic, &mut headers),
        );
        if let Some((mapping, bytes)) = self.shared.mapping.as_ref().zip(bytes)
            && let Some(value) = Arena::scoped(|arena| {
                let data = self.shared.decode_borrowed(&mut cx, bytes, arena)?;
                Some(match data.schema() {
                    _ if data.value().is_null() => Ok(None),
                    Some(schema) => (self.shared.binding(mapping, schema, arena))
                        .and_then(|it| it.read(mapping, data.value(), arena))
                        .map(Some),
                    None => mapping.read(data.to_data().as_ref()).map(Some),
                })
            })
        {
            return value.map_err(|error| self.in_topic(error, "read", topic));
        }
        let data = match converter.decode_at_once(&mut cx, bytes) {
            Some(outcome) => outcome,
            None => converter.decode(&mut cx, bytes).await,
        };
        let value = data.and_then(|data| match &self.shared.mapping {
            _ if data.is_null() => Ok(None),
            Some(mapping) => mapping.read(data.as_ref()).map(Some),
            None => data.deserialize().map(Some),
        });
        value.map_err(|error| self.in_topic(error, "read", topic))
    }
}

impl<'a, T: Deserialize<'a>> Codec<T> {
    /// As [`decode`](Self::decode), for a type that borrows its strings and bytes.
    ///
    /// They are parts of `bytes` or, where those spell them otherwise, as JSON does with escapes,
    /// of `arena`. Reuse that for the next message. Name the codec's type with `'static`.
    ///
    /// ```
    /// # #[cfg(all(feature = "avro-base", feature = "derive"))] pollster::block_on(async {
    /// use kconv::borrowed::Arena;
    /// use kconv::{Codec, ConnectSchema, RegistryConfig};
    ///
    /// #[derive(serde::Serialize, serde::Deserialize, ConnectSchema)]
    /// struct Click<'a> { page: &'a str }
    ///
    /// let registry = RegistryConfig::new("mock://borrowed").connect()?;
    /// let clicks = Codec::<Click<'static>>::avro(&registry).build()?;
    /// let bytes = clicks.encode("clicks", &Click { page: "/cart" }).await?;
    ///
    /// let mut arena = Arena::new();
    /// let click = clicks.decode_borrowed("clicks", &bytes, &mut arena).await?;
    /// assert_eq!(click.page, "/cart");
    /// # Ok::<(), kconv::Error>(()) }).unwrap();
    /// ```
    ///
    /// # Errors
    ///
    /// Those of `decode`.
    pub async fn decode_borrowed(
        &'a self,
        topic: &str,
        bytes: &'a [u8],
        arena: &'a mut Arena,
    ) -> Result<T> {
        let (shared, mut headers) = (&*self.shared, Vec::new());
        let mut cx = DecodeContext::new(topic, &mut headers);
        let in_topic = |error| self.in_topic(error, "read", topic);
        arena.clear();
        let known = shared.decode_borrowed(&mut cx, bytes, arena);
        let data = match known {
            Some(data) => data,
            None => {
                let tree = shared.converter.decode(&mut cx, Some(bytes)).await;
                arena.keep(tree.map_err(in_topic)?)
            }
        };
        match (&shared.mapping, data.schema()) {
            _ if data.value().is_null() => return Err(self.holds_null(topic)),
            (Some(mapping), Some(schema)) => (shared.binding(mapping, schema, arena))
                .and_then(|it| it.read(mapping, data.value(), arena)),
            (Some(mapping), None) => mapping.read(arena.hold(data.to_data()).as_ref()),
            (None, _) => arena.hold(data.to_data()).deserialize(),
        }
        .map_err(in_topic)
    }
}

impl Shared {
    #[inline]
    fn decode_borrowed<'a>(
        &self,
        cx: &mut DecodeContext<'_>,
        bytes: &'a [u8],
        arena: &'a Arena,
    ) -> Option<BorrowedData<'a>> {
        self.converter
            .as_borrowing()?
            .decode_borrowed(cx, bytes, arena)
    }

    #[inline]
    fn binding<'a>(
        &'a self,
        mapping: &Mapping,
        schema: &Schema,
        arena: &'a Arena,
    ) -> Result<&'a Binding> {
        let make = || Binding::new(mapping, schema);
        // A binding keeps its schema alive, so no other can have that address.
        let first = self.first_binding.get_or_init(make);
        if first.schema().as_ref().node_id() == schema.as_ref().node_id() {
            return Ok(first);
        }
        let other = self.bindings.get_or_make(schema, "", || Ok(make()))?;
        Ok(&**arena.hold(other))
    }
}

impl<T> Codec<T> {
    #[cold]
    fn holds_null(&self, topic: &str) -> Error {
        let error = Error::data("the message holds a null").with_help("use `decode_optional`");
        self.in_topic(error, "read", topic)
    }

    #[cold]
    fn in_topic(&self, error: Error, action: &str, topic: &str) -> Error {
        let (side, topic) = (self.shared.side, Quoted(topic));
        error.context(format!("cannot {action} a {side} of the topic {topic}"))
    }
}

impl<T> Clone for Codec<T> {
    fn clone(&self) -> Self {
        Self {
            shared: Arc::clone(&self.shared),
            of: PhantomData,
        }
    }
}

impl<T> fmt::Debug for Codec<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Codec")
            .field("type", &type_name::<T>())
            .field("converter", &self.shared.converter)
            .finish_non_exhaustive()
    }
}
