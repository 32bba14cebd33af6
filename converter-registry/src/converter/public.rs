//! The public face of a registry converter.

/// Declares a public converter around a [`Format`](crate::internal::Format).
///
/// Write `registry_converter! { /** Docs. */ pub struct AvroConverter(Avro); }`. The type gets
/// `CLASS`, `new`, `with_registry`, `with_subject_strategy`, a hidden `into_schema_tool`, a
/// `plugin()` for its own crate, and `Converter`. Its field is the
/// [`RegistryConverter`](crate::internal::RegistryConverter).
#[doc(hidden)]
#[macro_export]
macro_rules! registry_converter {
    ($(#[$attribute:meta])* pub struct $name:ident($format:ty);) => {
        $(#[$attribute])*
        #[derive(Debug)]
        pub struct $name($crate::internal::RegistryConverter<$format>);

        const _: () = {
            use ::std::sync::Arc;

            use $crate::internal::core::{
                Converter, Data, DecodeContext, EncodeContext, Encoded, Params, Plugin, Result,
                Side, async_trait,
            };
            use $crate::internal::{Format, RegistryConverter, SchemaTool};
            use $crate::{Registry, SubjectStrategy};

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

                /// A converter for a registry that you have. `params` need no URL.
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

                /// Names subjects in your own way, whatever the settings say.
                #[must_use]
                pub fn with_subject_strategy(self, strategy: impl SubjectStrategy + 'static) -> Self {
                    Self(self.0.with_subject_strategy(Arc::new(strategy)))
                }

                #[doc(hidden)]
                pub fn into_schema_tool(self) -> Box<dyn SchemaTool> {
                    Box::new(self.0)
                }

                pub(crate) fn plugin() -> Plugin {
                    let settings = RegistryConverter::<$format>::settings();
                    Plugin::converter(Self::CLASS, &settings, Self::new)
                }
            }

            // The rare ways are boxed, which keeps the future of every other record small.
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
                        None => Box::pin(self.0.encode_first(cx, data, out)).await,
                    }
                }

                async fn decode(
                    &self,
                    cx: &mut DecodeContext<'_>,
                    bytes: Option<&[u8]>,
                ) -> Result<Data> {
                    match self.decode_at_once(cx, bytes) {
                        Some(outcome) => outcome,
                        None => Box::pin(self.0.decode_first(cx, bytes)).await,
                    }
                }

                fn split<'a>(&self, bytes: &'a [u8]) -> (&'a [u8], &'a [u8]) {
                    Format::split(self.0.format(), bytes)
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
            }
        };
    };
}
