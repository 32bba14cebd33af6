//! [`Blocking`] around the types that need a schema registry.

use std::sync::Arc;

use converter_core::{Message, Result};
use converter_registry::{
    AssociationRequest, Compatibility, CompatibilityLevel, DeleteRequest, IdRequest, Registered,
    Registry, SchemaRequest, VersionRequest,
};

use crate::blocking::block_on;
use crate::{Blocking, Finding, Fingerprint, Probe};

/// Declares methods that wait for those of the same name and signature in `$inner`.
macro_rules! wait_for {
    ($inner:path: $(fn $method:ident($($argument:ident: $type:ty),*) -> $output:ty;)*) => {$(
        #[doc = concat!("See [`", stringify!($inner), "::", stringify!($method), "`].")]
        pub fn $method(&self, $($argument: $type),*) -> Result<$output> {
            self.run(|inner| inner.$method($($argument),*))
        }
    )*};
}

impl<R: Registry + ?Sized> Blocking<Arc<R>> {
    wait_for! {
        Registry:
        fn register(request: &SchemaRequest<'_>) -> Registered;
        fn look_up(request: &SchemaRequest<'_>) -> Option<Registered>;
        fn by_id(request: &IdRequest<'_>) -> Option<Registered>;
        fn by_version(request: &VersionRequest<'_>) -> Option<Registered>;
        fn subjects() -> Vec<String>;
        fn associated_subjects(request: &AssociationRequest<'_>) -> Vec<String>;
        fn compatibility(request: &SchemaRequest<'_>) -> Compatibility;
        fn versions(subject: &str) -> Vec<i32>;
        fn delete(request: &DeleteRequest<'_>) -> Vec<i32>;
        fn compatibility_level(subject: Option<&str>) -> CompatibilityLevel;
        fn set_compatibility_level(subject: Option<&str>, level: CompatibilityLevel) -> ();
        fn check_connection() -> ();
    }
}

impl Blocking<Probe> {
    /// See [`Probe::fingerprint`].
    pub fn fingerprint(&mut self, message: &Message<'_>) -> Fingerprint {
        block_on(self.get_mut().fingerprint(message))
    }

    /// See [`Probe::examine`].
    pub fn examine(&mut self, message: &Message<'_>) -> Finding {
        block_on(self.get_mut().examine(message))
    }
}

#[cfg(any(
    feature = "avro-base",
    feature = "json-schema-base",
    feature = "protobuf-base"
))]
mod schemas {
    use converter_core::{Result, Schema};
    use converter_registry::{Registered, Resolved, SchemaText, Version};

    use crate::{Blocking, Schemas};

    impl Blocking<Schemas> {
        wait_for! {
            Schemas:
            fn fetch(subject: &str, version: &Version) -> Schema;
            fn subject_and_text(topic: &str, schema: Option<&Schema>) -> (String, SchemaText);
            fn resolved(topic: &str) -> Resolved;
            fn register(topic: &str, schema: Option<&Schema>) -> Registered;
        }
    }
}

#[cfg(feature = "prost-0_14")]
mod prost_0_14 {
    use converter_core::{DecodeContext, EncodeContext, Result};
    use converter_protobuf::prost_0_14::TypedConverter;

    use crate::Blocking;

    // `encode` and `decode` are those of any converter, and take Connect data.
    impl<M: prost::Message> Blocking<TypedConverter<M>> {
        /// See [`TypedConverter::encode`].
        pub fn encode_message(
            &self,
            cx: &mut EncodeContext<'_>,
            message: &M,
            out: &mut Vec<u8>,
        ) -> Result<()> {
            self.run(|inner| inner.encode(cx, message, out))
        }

        /// See [`TypedConverter::decode`].
        pub fn decode_message(
            &self,
            cx: &mut DecodeContext<'_>,
            bytes: Option<&[u8]>,
        ) -> Result<Option<M>>
        where
            M: Default,
        {
            self.run(|inner| inner.decode(cx, bytes))
        }
    }
}
