//! A typed message as Connect data, which is what a `Decoder`, an `Encoder` and transforms work on.

use converter_core::borrowed::Tree;
use converter_core::cache::{SchemaCache, SharedSchema};
use converter_core::{
    Converter, Data, DecodeContext, EncodeContext, Encoded, Error, Loss, Result, async_trait,
};

use super::own_schema::Definition;
use super::{Shared, TypedConverter};
use crate::decode::Decoder;
use crate::encode::{Encoder, Fit};
use crate::mapping::{Shapes, to_connect};
use crate::settings::Options;

/// How many Connect schemas a converter keeps its encoders for.
const SCHEMAS_CACHED: usize = 1000;

pub(super) struct Plans {
    /// Connect cannot express every message, and typed use needs no Connect schema. So the error
    /// waits until data is asked for.
    reader: Result<(Decoder, SharedSchema)>,
    writers: SchemaCache<Encoder>,
}

impl Plans {
    pub(super) fn new(definition: &Definition, options: &Options) -> Self {
        let (pool, message) = (&definition.pool, definition.message);
        let shapes = Shapes { pool, options };
        // As `prost` does, this skips the fields that a later version has added.
        let decoder = Decoder::new(shapes, message, options.allowed | Loss::UNDECLARED);
        let schema = || to_connect(shapes, message, None).map(SharedSchema::new);
        Self {
            reader: decoder.and_then(|decoder| Ok((decoder, schema()?))),
            writers: SchemaCache::new(SCHEMAS_CACHED),
        }
    }
}

impl<M: prost::Message> TypedConverter<M> {
    /// The message as Connect data, for a `Record` that goes to an `Encoder`.
    ///
    /// # Errors
    ///
    /// A configuration error as for [`encode`](Self::encode), and a data error if Connect cannot
    /// hold the message.
    pub fn to_data(&self, message: &M) -> Result<Data> {
        self.check(message)?;
        self.shared.read(&message.encode_to_vec())
    }

    /// The message in Connect data, such as a `Decoder` gives, or `None` for a tombstone. Fields go
    /// by name.
    ///
    /// # Errors
    ///
    /// A data error if a field or a value has no place in the message.
    pub fn to_message(&self, data: &Data) -> Result<Option<M>>
    where
        M: Default,
    {
        if data.is_null() {
            return Ok(None);
        }
        let mut body = Vec::new();
        self.shared.write(data, &mut body)?;
        super::parse(&body).map(Some)
    }
}

/// Reads and writes Connect data under the type's own `.proto` file.
///
/// Writing takes data of any schema whose fields have a place in the message. Reading refuses any
/// other message type, and gives data of one schema, whichever version a message was written under.
#[async_trait]
impl<M> Converter for TypedConverter<M> {
    async fn encode(
        &self,
        cx: &mut EncodeContext<'_>,
        data: &Data,
        out: &mut Vec<u8>,
    ) -> Result<Encoded> {
        let Shared {
            converter,
            definition,
            ..
        } = &*self.shared;
        if data.is_null() {
            return converter.encode(cx, data, out).await;
        }
        let write = |out: &mut Vec<u8>| self.shared.write(data, out);
        converter.0.encode_with(cx, definition, out, write).await
    }

    async fn decode(&self, cx: &mut DecodeContext<'_>, bytes: Option<&[u8]>) -> Result<Data> {
        let data = self
            .shared
            .decode_with(cx, bytes, |body| self.shared.read(body));
        Ok(data.await?.unwrap_or(Data::NULL))
    }
}

impl Shared {
    fn read(&self, body: &[u8]) -> Result<Data> {
        let (decoder, schema) = self.plans.reader.as_ref().map_err(Error::clone)?;
        Ok(Data::from_parts(
            Some(schema.get()),
            decoder.decode(Tree, body)?,
        ))
    }

    fn write(&self, data: &Data, out: &mut Vec<u8>) -> Result<()> {
        let schema = data.schema().ok_or_else(crate::format::no_schema)?;
        let Definition { pool, message, .. } = &self.definition;
        let options = &self.converter.0.format().options;
        let compile = || Encoder::new(schema.as_ref(), pool, *message, Fit::Lax, options);
        let encoder = self.plans.writers.get_or_make(schema, "", compile)?;
        encoder.encode(data.value(), out)
    }
}
