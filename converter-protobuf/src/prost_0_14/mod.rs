//! Typed messages of `prost` 0.14, in the framing and the registry of a [`ProtobufConverter`].

mod check;
mod connect_data;
mod descriptor_set;
mod own_schema;

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use converter_core::text::Quoted;
use converter_core::{DecodeContext, EncodeContext, Error, ErrorKind, Result};

use crate::ProtobufConverter;
use connect_data::Plans;
use descriptor_set::Files;
use own_schema::Definition;

/// How many messages are checked against the text. One alone shows only the fields that it sets.
const CHECKED_MESSAGES: usize = 1000;

/// Writes and reads one `prost` type, with no Connect data in between.
///
/// Subjects, registration and the id's place follow the converter's settings. A
/// [`ProtobufConverter`], here or in Java, reads what this writes, and the other way round.
///
/// It is also a [`Converter`](converter_core::Converter), and so works in a `Decoder` or an
/// `Encoder`, whose records hold Connect data: see [`to_data`](Self::to_data) and
/// [`to_message`](Self::to_message). Clones are cheap, and share their caches.
///
/// ```
/// use converter_core::{DecodeContext, EncodeContext, Params, Side};
/// use converter_protobuf::ProtobufConverter;
/// use converter_protobuf::prost_0_14::TypedConverter;
///
/// #[derive(PartialEq, prost::Message)]
/// struct Order {
///     #[prost(int64, tag = 1)]
///     id: i64,
/// }
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> converter_core::Result<()> {
/// let text = r#"syntax = "proto3"; package shop; message Order { int64 id = 1; }"#;
/// let params = Params::new().with("schema.registry.url", "mock://typed");
/// let converter = ProtobufConverter::new(Side::Value, &params)?;
/// let orders = TypedConverter::<Order>::new(converter, "shop.Order", text, &[])?;
///
/// let (mut headers, mut bytes) = (Vec::new(), Vec::new());
/// orders.encode(&mut EncodeContext::new("orders", &mut headers), &Order { id: 7 }, &mut bytes).await?;
///
/// let read = orders.decode(&mut DecodeContext::new("orders", &mut headers), Some(&bytes)).await?;
/// assert_eq!(read, Some(Order { id: 7 }));
/// # Ok(())
/// # }
/// ```
pub struct TypedConverter<M> {
    shared: Arc<Shared>,
    message: PhantomData<fn(M) -> M>,
}

struct Shared {
    converter: ProtobufConverter,
    definition: Definition,
    plans: Plans,
    /// How many messages are still to be checked.
    unchecked: AtomicUsize,
}

impl<M: prost::Message> TypedConverter<M> {
    /// A converter for the message `full_name` in `text`, the file that `M` was generated from.
    ///
    /// `imports` holds the path and the text of each file that it imports, directly or indirectly,
    /// except for the built-in ones. They are registered first, and become references.
    ///
    /// # Errors
    ///
    /// A configuration error if a file is not valid or is missing, or the message is not in `text`.
    pub fn new(
        converter: ProtobufConverter,
        full_name: &str,
        text: &str,
        imports: &[(&str, &str)],
    ) -> Result<Self> {
        let definition = Definition::new(converter.0.format(), full_name, text, imports)
            .map_err(|error| error.with_kind(ErrorKind::Config))?;
        let shared = Shared {
            plans: Plans::new(&definition, &converter.0.format().options),
            converter,
            definition,
            unchecked: CHECKED_MESSAGES.into(),
        };
        Ok(Self {
            shared: shared.into(),
            message: PhantomData,
        })
    }

    /// A converter for the message `full_name` in an encoded `FileDescriptorSet`, such as
    /// `prost_build::Config::file_descriptor_set_path` or `protoc --include_imports` writes.
    ///
    /// The message's file is registered as its descriptor in base64, with its options and without
    /// its comments. The files that it imports are registered first, and become references.
    ///
    /// # Errors
    ///
    /// A configuration error if the bytes are no descriptor set, or that lacks the message or an
    /// import.
    pub fn from_descriptor_set(
        converter: ProtobufConverter,
        full_name: &str,
        descriptor_set: &[u8],
    ) -> Result<Self> {
        let files = Files::read(
            descriptor_set,
            full_name,
            &converter.0.format().options.limits,
        )
        .map_err(|error| error.with_kind(ErrorKind::Config))?;
        let imports = files.others.iter().map(|(path, text)| (&**path, &**text));
        Self::new(
            converter,
            full_name,
            &files.own,
            &imports.collect::<Vec<_>>(),
        )
    }

    /// Appends the bytes of `message` to `out`. An error leaves `out` and the headers as they were.
    ///
    /// # Errors
    ///
    /// Any error from the registry. When writing under a registered schema, as with
    /// `use.latest.version`, a data error unless that schema has every field with the same name,
    /// number and type.
    ///
    /// A configuration error if the message has a field that the text lacks, or has with another
    /// encoding. The first 1,000 messages are checked, and all that follow such an error.
    pub async fn encode(
        &self,
        cx: &mut EncodeContext<'_>,
        message: &M,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        self.check(message)?;
        let write = |out: &mut Vec<u8>| {
            message
                .encode(out)
                .map_err(|error| Error::data(error.to_string()))
        };
        let Shared {
            converter,
            definition,
            ..
        } = &*self.shared;
        converter
            .0
            .encode_with(cx, definition, out, write)
            .await
            .map(drop)
    }

    /// Reads a message, or `None` for a tombstone. Fields go by number, as always in Protobuf.
    ///
    /// # Errors
    ///
    /// Any error from the registry, and a data error if the bytes are malformed or hold another
    /// message type.
    pub async fn decode(
        &self,
        cx: &mut DecodeContext<'_>,
        bytes: Option<&[u8]>,
    ) -> Result<Option<M>>
    where
        M: Default,
    {
        self.shared.decode_with(cx, bytes, parse).await
    }

    #[inline]
    fn check(&self, message: &M) -> Result<()> {
        match self.shared.unchecked.load(Relaxed) {
            0 => Ok(()),
            _ => self
                .shared
                .check(&message.encode_to_vec(), std::any::type_name::<M>()),
        }
    }
}

impl Shared {
    /// Gives the body to `read`, if the message is of our type.
    #[inline]
    async fn decode_with<T>(
        &self,
        cx: &mut DecodeContext<'_>,
        bytes: Option<&[u8]>,
        read: impl FnOnce(&[u8]) -> Result<T>,
    ) -> Result<Option<T>> {
        let expected = self.definition.full_name();
        let decoded = self.converter.0.decode_with(cx, bytes, |plan, body| {
            if plan.full_name != expected {
                let (expected, found) = (Quoted(expected), Quoted(&plan.full_name));
                return Err(Error::data(format!(
                    "expected the message {expected}, found {found}"
                )));
            }
            read(body)
        });
        decoded.await
    }

    #[cold]
    fn check(&self, body: &[u8], rust_type: &str) -> Result<()> {
        let limits = &self.converter.0.format().options.limits;
        if let Err(error) = self.definition.check_bytes(body, limits) {
            // The type and the text disagree, so the checks never stop from here on.
            self.unchecked.store(usize::MAX, Relaxed);
            let text = Quoted(self.definition.full_name());
            return Err(error
                .context(format!("`{rust_type}` does not match {text} in the text"))
                .with_help("give the text that the type was generated from")
                .with_kind(ErrorKind::Config));
        }
        let _ = self
            .unchecked
            .fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1));
        Ok(())
    }
}

fn parse<M: prost::Message + Default>(body: &[u8]) -> Result<M> {
    M::decode(body).map_err(|error| Error::data(error.to_string()))
}

impl<M> Clone for TypedConverter<M> {
    fn clone(&self) -> Self {
        Self {
            shared: Arc::clone(&self.shared),
            message: PhantomData,
        }
    }
}

impl<M> fmt::Debug for TypedConverter<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TypedConverter")
            .field("message", &self.shared.definition.full_name())
            .field("converter", &self.shared.converter)
            .finish()
    }
}
