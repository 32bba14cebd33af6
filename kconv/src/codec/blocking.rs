//! A codec's methods for programs without a runtime.

use converter_core::borrowed::Arena;
use converter_core::{Message, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Codec;
use crate::Blocking;

impl<T: Serialize> Blocking<Codec<T>> {
    /// See [`Codec::encode`].
    pub fn encode(&self, topic: &str, value: &T) -> Result<Vec<u8>> {
        self.run(|codec| codec.encode(topic, value))
    }

    /// See [`Codec::encode_into`].
    pub fn encode_into(&self, topic: &str, value: &T, out: &mut Vec<u8>) -> Result<()> {
        self.run(|codec| codec.encode_into(topic, value, out))
    }

    /// See [`Codec::encode_message`].
    pub fn encode_message(&self, value: Option<&T>, message: &mut Message<'_>) -> Result<()> {
        self.run(|codec| codec.encode_message(value, message))
    }
}

impl<'a, T: Deserialize<'a>> Blocking<Codec<T>> {
    /// See [`Codec::decode_borrowed`].
    pub fn decode_borrowed(
        &'a self,
        topic: &str,
        bytes: &'a [u8],
        arena: &'a mut Arena,
    ) -> Result<T> {
        self.run(|codec| codec.decode_borrowed(topic, bytes, arena))
    }
}

impl<T: DeserializeOwned> Blocking<Codec<T>> {
    /// See [`Codec::decode`].
    pub fn decode(&self, topic: &str, bytes: &[u8]) -> Result<T> {
        self.run(|codec| codec.decode(topic, bytes))
    }

    /// See [`Codec::decode_optional`].
    pub fn decode_optional(&self, topic: &str, bytes: Option<&[u8]>) -> Result<Option<T>> {
        self.run(|codec| codec.decode_optional(topic, bytes))
    }

    /// See [`Codec::decode_message`].
    pub fn decode_message(&self, message: &Message<'_>) -> Result<Option<T>> {
        self.run(|codec| codec.decode_message(message))
    }
}
