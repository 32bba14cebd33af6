//! A named converter type around a format.

/// Declares a public converter type around a private [`SchemaFormat`](crate::format::SchemaFormat).
///
/// Write `registry_converter! { /** Docs. */ pub struct AvroConverter(Avro); }`. The type gets
/// the constructors of [`RegistryConverter`](crate::format::RegistryConverter), which is its one
/// field, and implements `Converter`. Without a type of its own, a format is used as
/// `RegistryConverter<Avro>`.
#[macro_export]
macro_rules! registry_converter {
    ($(#[$attribute:meta])* pub struct $name:ident($format:ty);) => {
        $(#[$attribute])*
        #[derive(Debug)]
        pub struct $name($crate::format::RegistryConverter<$format>);

        const _: () = {
            use ::std::sync::Arc;

            use $crate::__core::{
                BorrowingConverter, Converter, Data, DecodeContext, EncodeContext, Encoded, Params,
                Plugin, Result, Setting, Side, async_trait,
            };
            use $crate::format::{RegistryConverter, SchemaTool};
            use $crate::wire::WireFormat;
            use $crate::{Registry, SubjectStrategy, WrittenSchema};

            impl $name {
                /// The Java class name.
                pub const CLASS: &'static str = RegistryConverter::<$format>::CLASS;

                /// A converter of keys or of values, for the registry at `schema.registry.url`.
                ///
                /// `params` have no `key.converter.` or `value.converter.` prefix. Nothing is sent
                /// before the first record.
                ///
                /// # Errors
                ///
                /// A configuration error that holds every problem with the settings.
                pub fn new(side: Side, params: &Params) -> Result<Self> {
                    RegistryConverter::new(side, params).map(Self)
                }

                /// A converter that uses the given registry client. `params` need no
                /// `schema.registry.url`.
                ///
                /// # Errors
                ///
                /// A configuration error that holds every problem with the settings.
                pub fn with_registry(
                    side: Side,
                    params: &Params,
                    registry: Arc<dyn Registry>,
                ) -> Result<Self> {
                    RegistryConverter::with_registry(side, params, registry).map(Self)
                }

                /// Writes under this schema, whose exact text is registered or looked up, in
                /// place of one that is derived from the data's. Reading stays as it is.
                ///
                /// # Errors
                ///
                /// A configuration error if the text is no schema of this format, or lacks the
                /// message.
                pub fn with_schema(self, schema: WrittenSchema) -> Result<Self> {
                    self.0.with_schema(schema).map(Self)
                }

                /// Uses a custom subject name strategy, in place of the one in the settings.
                #[must_use]
                pub fn with_subject_strategy(self, strategy: impl SubjectStrategy + 'static) -> Self {
                    Self(self.0.with_subject_strategy(strategy))
                }

                /// Reads and writes ids in another wire format, whatever the settings say.
                ///
                /// # Errors
                ///
                /// A configuration error if the format has message indexes, as Protobuf does, and
                /// the wire format cannot hold them.
                pub fn with_wire_format(self, wire: impl WireFormat + 'static) -> Result<Self> {
                    self.0.with_wire_format(wire).map(Self)
                }

                /// Turns the converter into a tool that derives, registers and reads schemas
                /// without any records.
                pub fn into_schema_tool(self) -> Box<dyn SchemaTool> {
                    Box::new(self.0)
                }

                /// Every setting that the converter takes, for a `Plugin` that builds it in your
                /// own way.
                pub fn settings() -> Vec<Setting> {
                    RegistryConverter::<$format>::settings()
                }

                /// The plugin that builds this converter with [`new`](Self::new).
                pub fn plugin() -> Plugin {
                    Plugin::converter(Self::CLASS, &Self::settings(), Self::new)
                }
            }

            // Forwarding alone would box two futures for every record.
            #[async_trait]
            impl Converter for $name {
                async fn encode(
                    &self,
                    cx: &mut EncodeContext<'_>,
                    data: &Data,
                    out: &mut Vec<u8>,
                ) -> Result<Encoded> {
                    match self.encode_at_once(cx, data, out) {
                        Some(outcome) => outcome,
                        None => self.0.encode(cx, data, out).await,
                    }
                }

                async fn decode(
                    &self,
                    cx: &mut DecodeContext<'_>,
                    bytes: Option<&[u8]>,
                ) -> Result<Data> {
                    match self.decode_at_once(cx, bytes) {
                        Some(outcome) => outcome,
                        None => self.0.decode(cx, bytes).await,
                    }
                }

                fn split<'a>(&self, bytes: &'a [u8]) -> (&'a [u8], &'a [u8]) {
                    self.0.split(bytes)
                }

                #[inline]
                fn encode_at_once(
                    &self,
                    cx: &mut EncodeContext<'_>,
                    data: &Data,
                    out: &mut Vec<u8>,
                ) -> Option<Result<Encoded>> {
                    self.0.encode_at_once(cx, data, out)
                }

                #[inline]
                fn decode_at_once(
                    &self,
                    cx: &mut DecodeContext<'_>,
                    bytes: Option<&[u8]>,
                ) -> Option<Result<Data>> {
                    self.0.decode_at_once(cx, bytes)
                }

                fn as_borrowing(&self) -> Option<&dyn BorrowingConverter> {
                    self.0.as_borrowing()
                }
            }
        };
    };
}
