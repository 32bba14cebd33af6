//! Typed messages of `prost` 0.14, in the framing and the registry of a [`ProtobufConverter`].

mod check;
mod own_schema;

use std::fmt;
use std::marker::PhantomData;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use converter_core::text::Quoted;
use converter_core::{DecodeContext, EncodeContext, Error, ErrorKind, Result};

use crate::ProtobufConverter;
use own_schema::Definition;

/// How many messages are checked against the text. One alone shows only the fields that it sets.
const CHECKED_MESSAGES: usize = 1000;

/// Writes and reads one `prost` type, with no Connect data in between.
///
/// Subjects, registration and the id's place follow the converter's settings. A
/// [`ProtobufConverter`], here or in Java, reads what this writes, and the other way round.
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
    converter: ProtobufConverter,
    definition: Definition,
    /// How many messages are still to be checked.
    unchecked: AtomicUsize,
    message: PhantomData<fn(M) -> M>,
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
        let unchecked = CHECKED_MESSAGES.into();
        Ok(Self {
            converter,
            definition,
            unchecked,
            message: PhantomData,
        })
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
        if self.unchecked.load(Relaxed) > 0 {
            self.check(message)?;
        }
        let write = |out: &mut Vec<u8>| {
            message
                .encode(out)
                .map_err(|error| Error::data(error.to_string()))
        };
        self.converter
            .0
            .encode_with(cx, &self.definition, out, write)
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
        let expected = self.definition.full_name();
        let decoded = self.converter.0.decode_with(cx, bytes, |plan, body| {
            if plan.full_name != expected {
                let (expected, found) = (Quoted(expected), Quoted(&plan.full_name));
                return Err(Error::data(format!(
                    "expected the message {expected}, found {found}"
                )));
            }
            M::decode(body).map_err(|error| Error::data(error.to_string()))
        });
        decoded.await
    }

    #[cold]
    fn check(&self, message: &M) -> Result<()> {
        let limits = &self.converter.0.format().options.limits;
        if let Err(error) = self
            .definition
            .check_bytes(&message.encode_to_vec(), limits)
        {
            // The type and the text disagree, so the checks never stop from here on.
            self.unchecked.store(usize::MAX, Relaxed);
            let (rust, text) = (
                std::any::type_name::<M>(),
                Quoted(self.definition.full_name()),
            );
            return Err(error
                .context(format!("`{rust}` does not match {text} in the text"))
                .with_help("give the text that the type was generated from")
                .with_kind(ErrorKind::Config));
        }
        let _ = self
            .unchecked
            .fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1));
        Ok(())
    }
}

impl<M> fmt::Debug for TypedConverter<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TypedConverter")
            .field("message", &self.definition.full_name())
            .field("converter", &self.converter)
            .finish()
    }
}
