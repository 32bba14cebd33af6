//! The code that runs for every record: it finds the cached plan, and handles the schema id.

use converter_core::borrowed::{AnyValue, Arena, BorrowedData, Store};
use converter_core::buffer::append_or_undo;
use converter_core::cache::Cached;
use converter_core::{
    BorrowingConverter, Converter, Data, DecodeContext, EncodeContext, Encoded, Error, Header,
    Result, Schema, async_trait,
};

use super::carrying::write_kept;
use super::{
    Body, CachedPlan, DataWriter, OwnSchema, PlanKeyRef, Reader, RegistryConverter, SchemaFormat,
    Wire, Writer,
};
use crate::wire::{Confluent, Frame, WireFormat};

// The ways that ask a registry are boxed, which keeps the future of every other
// record small.
#[async_trait]
impl<F: SchemaFormat> Converter for RegistryConverter<F> {
    async fn encode(
        &self,
        cx: &mut EncodeContext<'_>,
        data: &Data,
        out: &mut Vec<u8>,
    ) -> Result<Encoded> {
        if let Some(outcome) = self.encode_at_once(cx, data, out) {
            return outcome;
        }
        let writer = Box::pin(self.writer(cx, data.schema())).await?;
        self.write(&writer, cx, data, out)
    }

    async fn decode(&self, cx: &mut DecodeContext<'_>, bytes: Option<&[u8]>) -> Result<Data> {
        if let Some(outcome) = self.decode_at_once(cx, bytes) {
            return outcome;
        }
        let decoding = self.decode_by(cx, bytes, |reader, body| self.read_or_keep(reader, body));
        Ok(Box::pin(decoding).await?.unwrap_or(Data::NULL))
    }

    fn split<'a>(&self, bytes: &'a [u8]) -> (&'a [u8], &'a [u8]) {
        match self.wire {
            Wire::Confluent(_) => self.format.split(bytes),
            // A format finds the next value by Confluent's prefix, and would cut another one apart.
            Wire::Other(_) => (bytes, &[]),
        }
    }

    #[inline]
    fn encode_at_once(
        &self,
        cx: &mut EncodeContext<'_>,
        data: &Data,
        out: &mut Vec<u8>,
    ) -> Option<Result<Encoded>> {
        if self.format.is_tombstone(data) {
            self.remove_id_headers(cx.headers_mut());
            return Some(Ok(Encoded::Null));
        }
        let writer = self.known_writer(data.schema(), cx.topic())?;
        Some(self.write(&writer, cx, data, out))
    }

    #[inline]
    fn decode_at_once(
        &self,
        cx: &mut DecodeContext<'_>,
        bytes: Option<&[u8]>,
    ) -> Option<Result<Data>> {
        // Confluent's prefix has a path of its own, on which the result of `read` is copied less.
        let (Some(bytes), Wire::Confluent(wire), None) = (bytes, &self.wire, &self.checker) else {
            return self.decode_unusual_at_once(cx, bytes);
        };
        self.read_at_once(wire, cx, bytes, |plan, body| self.format.read(plan, body))
    }

    fn as_borrowing(&self) -> Option<&dyn BorrowingConverter> {
        (F::BORROWS && self.checker.is_none()).then_some(self)
    }
}

impl<F: SchemaFormat> BorrowingConverter for RegistryConverter<F> {
    fn decode_borrowed<'a>(
        &self,
        cx: &mut DecodeContext<'_>,
        bytes: &'a [u8],
        arena: &'a Arena,
    ) -> Option<BorrowedData<'a>> {
        let (Wire::Confluent(wire), None) = (&self.wire, &self.checker) else {
            // Another wire format may unpack the body, which is then no part of `bytes`.
            let data = self.decode_unusual_at_once(cx, Some(bytes))?;
            return data.ok().map(|data| arena.keep(data));
        };
        let read = |plan: &_, body| self.format.read_borrowed(plan, body, arena);
        self.read_at_once(wire, cx, bytes, read)?.ok()
    }

    fn encode_borrowed(
        &self,
        cx: &mut EncodeContext<'_>,
        data: &BorrowedData<'_>,
        out: &mut Vec<u8>,
    ) -> Option<Encoded> {
        if data.value().is_null() {
            return self.encode_at_once(cx, &data.to_data(), out)?.ok();
        }
        let writer = self.known_writer(data.schema(), cx.topic())?;
        let Writer { frame, plan, .. } = writer.value.as_ref().ok()?;
        let written = self.write_framed(frame, cx.headers_mut(), out, |out| match plan {
            Body::Encoded(plan) => self.format.write_borrowed(plan, data.value(), out),
            Body::Kept => write_kept(&data.value().to_tree(), out),
        });
        written.ok()
    }
}

impl<F: SchemaFormat> RegistryConverter<F> {
    /// Encodes a body that `write` appends, under a schema that is not derived from Connect's.
    ///
    /// # Errors
    ///
    /// An error from the registry, from `schema` or from `write`. Nothing is then appended.
    pub async fn encode_with(
        &self,
        cx: &mut EncodeContext<'_>,
        schema: &impl OwnSchema<F::Parsed>,
        out: &mut Vec<u8>,
        write: impl FnOnce(&mut Vec<u8>) -> Result<()>,
    ) -> Result<Encoded> {
        let key = PlanKeyRef(schema.key().as_bytes(), cx.topic());
        let known = self.plans.own_writers.get(&key);
        let writer = match known.filter(|known| known.is_fresh()) {
            Some(known) => known,
            None => Box::pin(self.own_writer(cx, schema)).await?,
        };
        self.write_framed(&plan_of(&writer)?.frame, cx.headers_mut(), out, write)
    }

    /// Decodes with `read` in the place of [`SchemaFormat::read`]. A tombstone gives `None`.
    ///
    /// # Errors
    ///
    /// An error from the wire format, from the registry or from `read`.
    #[inline]
    pub async fn decode_with<T>(
        &self,
        cx: &mut DecodeContext<'_>,
        bytes: Option<&[u8]>,
        read: impl FnOnce(&F::ReadPlan, &[u8]) -> Result<T>,
    ) -> Result<Option<T>> {
        self.decode_by(cx, bytes, |reader, body| read(&reader.plan, body))
            .await
    }

    #[inline]
    async fn decode_by<T>(
        &self,
        cx: &mut DecodeContext<'_>,
        bytes: Option<&[u8]>,
        read: impl FnOnce(&Reader<F::ReadPlan>, &[u8]) -> Result<T>,
    ) -> Result<Option<T>> {
        let Some(bytes) = bytes else {
            self.remove_id_headers(cx.headers_mut());
            return Ok(None);
        };
        self.limits.check_message_bytes(bytes.len())?;
        let (topic, wire_cx) = (cx.topic(), self.wire_context());
        let decoded = {
            let parts = match &self.wire {
                Wire::Confluent(wire) => wire.split(&wire_cx, cx.headers(), bytes),
                Wire::Other(wire) => wire.split(&wire_cx, cx.headers(), bytes),
            };
            let (tag, body) = match parts {
                Ok(parts) => parts,
                Err(error) => return Err(Box::pin(self.explain_bad_tag(error, cx, bytes)).await),
            };
            let reader = match self.known_reader(tag, topic) {
                Some(known) => known,
                None => Box::pin(self.reader(tag, topic)).await,
            };
            read(plan_of(&reader)?, &body)?
        };
        self.remove_id_headers(cx.headers_mut());
        Ok(Some(decoded))
    }

    /// Reads a body in Confluent's wire format, if its plan is known.
    #[inline(always)]
    fn read_at_once<'a, T>(
        &self,
        wire: &Confluent,
        cx: &mut DecodeContext<'_>,
        bytes: &'a [u8],
        read: impl FnOnce(&F::ReadPlan, &'a [u8]) -> Result<T>,
    ) -> Option<Result<T>> {
        self.limits.check_message_bytes(bytes.len()).ok()?;
        let (tag, body) = wire
            .split_borrowed(&self.wire_context(), cx.headers(), bytes)
            .ok()?;
        let reader = self.known_reader(tag, cx.topic())?;
        let data = read(&reader.value.as_ref().ok()?.plan, body);
        // A record that fails keeps its headers, for a retry or a dead letter.
        if data.is_ok() {
            self.remove_id_headers(cx.headers_mut());
        }
        Some(data)
    }

    /// A tombstone, a body that is kept, or a record in another wire format. `None` leaves it to
    /// `decode_by`, which makes plans and explains errors.
    #[inline(never)]
    fn decode_unusual_at_once(
        &self,
        cx: &mut DecodeContext<'_>,
        bytes: Option<&[u8]>,
    ) -> Option<Result<Data>> {
        let data = match bytes {
            None => Ok(Data::NULL),
            Some(bytes) => {
                self.limits.check_message_bytes(bytes.len()).ok()?;
                let parts = self.wire().split(&self.wire_context(), cx.headers(), bytes);
                let (tag, body) = parts.ok()?;
                let reader = self.known_reader(tag, cx.topic())?;
                self.read_or_keep(reader.value.as_ref().ok()?, &body)
            }
        };
        Some(data.inspect(|_| self.remove_id_headers(cx.headers_mut())))
    }

    #[inline]
    fn known_reader(
        &self,
        tag: &[u8],
        topic: &str,
    ) -> Option<Cached<CachedPlan<Reader<F::ReadPlan>>>> {
        let known = self.plans.readers.get(&PlanKeyRef(tag, topic));
        known.filter(|known| known.is_fresh())
    }

    #[inline]
    fn known_writer(&self, schema: Option<&Schema>, topic: &str) -> Option<Cached<DataWriter<F>>> {
        let known = match schema {
            Some(schema) => self.plans.writers.get(schema, topic),
            None => self.plans.schemaless_writers.get(topic),
        };
        known.filter(|known| known.is_fresh())
    }

    #[inline]
    fn write(
        &self,
        writer: &DataWriter<F>,
        cx: &mut EncodeContext<'_>,
        data: &Data,
        out: &mut Vec<u8>,
    ) -> Result<Encoded> {
        let Writer { frame, plan, .. } = plan_of(writer)?;
        self.write_framed(frame, cx.headers_mut(), out, |out| match plan {
            Body::Encoded(plan) => self.format.write(plan, data.value(), out),
            Body::Kept => write_kept(data.value(), out),
        })
    }

    #[inline]
    fn write_framed(
        &self,
        frame: &Frame,
        headers: &mut Vec<Header>,
        out: &mut Vec<u8>,
        write: impl FnOnce(&mut Vec<u8>) -> Result<()>,
    ) -> Result<Encoded> {
        append_or_undo(out, |out| {
            let start = out.len();
            out.extend_from_slice(&frame.prefix);
            write(out)?;
            if frame.needs_finish {
                self.finish_body(out, start + frame.prefix.len())?;
            }
            self.limits.check_message_bytes(out.len() - start)
        })?;
        // The headers change only after the body is written, so an error leaves them as they were.
        self.remove_id_headers(headers);
        if !frame.headers.is_empty() {
            headers.extend_from_slice(&frame.headers);
        }
        Ok(Encoded::Bytes)
    }

    #[inline(never)]
    fn finish_body(&self, out: &mut Vec<u8>, body_start: usize) -> Result<()> {
        // A reader with the same limit would refuse the body once it is decompressed.
        self.limits.check_message_bytes(out.len() - body_start)?;
        self.wire().finish(out, body_start)
    }

    // Java passes these headers on. A reader prefers the header to the prefix,
    // so after a conversion it would take the old schema for the new bytes.
    #[inline]
    fn remove_id_headers(&self, headers: &mut Vec<Header>) {
        if headers.is_empty() {
            return;
        }
        match &self.wire {
            Wire::Confluent(wire) => headers.retain(|it| !wire.owns_header(self.side, &it.name)),
            Wire::Other(wire) => headers.retain(|it| !wire.owns_header(self.side, &it.name)),
        }
    }
}

#[inline]
fn plan_of<P>(cached: &CachedPlan<P>) -> Result<&P> {
    cached.value.as_ref().map_err(Error::clone)
}
