//! Reads Protobuf as Connect values.
//!
//! A message is read in two steps. A scan reads its scalars, and notes where the rest lies: nested
//! messages and members of oneofs. Those are read afterwards, when all their occurrences are known,
//! so merging copies nothing and a list of messages is allocated once.

mod compile;
mod input;
mod leaf;
mod logical;
mod plan;
mod scan;

use std::cell::Cell;
use std::ops::Range;

use converter_core::{Error, Limits, Loss, Map, Result, TimeUnit, Value};

pub(crate) use input::Input;
use logical::{Layout, Parts};
use plan::{EnumReadPlan, FieldReadPlan, Fill, Item, MessageReadPlan, Nested, Place, Read};

use crate::schema::Scalar;

/// Reads one message of a schema.
#[derive(Debug)]
pub(crate) struct Decoder {
    root: Nested,
    messages: Vec<MessageReadPlan>,
    enums: Vec<EnumReadPlan>,
    time_unit: TimeUnit,
    allowed: Loss,
    limits: Limits,
}

impl Decoder {
    #[inline]
    pub(crate) fn decode(&self, bytes: &[u8]) -> Result<Value> {
        let mut reading = RecordReader {
            decoder: self,
            pieces: Vec::new(),
            values: Cell::new(0),
            empty_values: 0,
            filling: Vec::new(),
        };
        reading.nested(self.root, &Body::of(bytes), 1)
    }
}

/// The state of reading one record.
struct RecordReader<'a> {
    decoder: &'a Decoder,
    /// A stack of what the scans of the open messages have deferred.
    pieces: Vec<Piece<'a>>,
    values: Cell<usize>,
    empty_values: usize,
    /// The plans of the absent messages that are being filled with defaults, outermost first.
    filling: Vec<usize>,
}

/// One occurrence of a field. A message's bytes are without their length.
#[derive(Clone, Copy)]
struct Piece<'a> {
    field: &'a FieldReadPlan,
    bytes: &'a [u8],
}

/// The occurrences of a message, which count as if they followed each other.
struct Body<'a> {
    first: &'a [u8],
    /// The positions of the later occurrences in `RecordReader::pieces`.
    further: Range<usize>,
}

impl<'a> Body<'a> {
    #[inline]
    fn of(bytes: &'a [u8]) -> Self {
        Self {
            first: bytes,
            further: 0..0,
        }
    }
}

impl<'a> RecordReader<'a> {
    fn nested(&mut self, nested: Nested, body: &Body<'a>, level: usize) -> Result<Value> {
        match nested {
            Nested::Struct(plan) => {
                let plan = &self.decoder.messages[plan];
                let mut values = Vec::with_capacity(plan.absent.len());
                self.message(plan, body, level, &mut values)?;
                Ok(Value::Struct(values))
            }
            Nested::Wrapper(scalar) => self.wrapper(scalar, body, level),
            Nested::DecimalWrapper => self.wrapper(Scalar::Uint64, body, level).map(leaf::decimal),
            Nested::Decimal => self
                .parts(Layout::DECIMAL, body, level)?
                .decimal(&self.decoder.limits),
            Nested::Date => self.parts(Layout::DATE, body, level)?.date(),
            Nested::Time => self.parts(Layout::TIME, body, level)?.time(self.decoder),
            Nested::Timestamp => self
                .parts(Layout::TIMESTAMP, body, level)?
                .timestamp(self.decoder),
            Nested::Variant => Ok(self.parts(Layout::VARIANT, body, level)?.variant()),
        }
    }

    /// Fills `values`, which is empty, with a value for each position.
    fn message(
        &mut self,
        plan: &'a MessageReadPlan,
        body: &Body<'a>,
        level: usize,
        values: &mut Vec<Value>,
    ) -> Result<()> {
        self.decoder.limits.check_nesting(level)?;
        self.count(plan.absent.len())?;
        let start = self.pieces.len();
        let mut found = self.scan(plan, Input(body.first), level, values)?;
        for piece in body.further.clone() {
            found += self.scan(plan, Input(self.pieces[piece].bytes), level, values)?;
        }
        // An absent field takes memory but no bytes, so a short message could stand for many
        // values.
        self.count_empty(plan.weight.saturating_sub(found))?;
        scan::fill_up_to(plan, plan.absent.len(), values);
        if self.pieces.len() > start {
            self.read_pieces(start, level, values)?;
        }
        if plan.gaps.is_empty() {
            Ok(())
        } else {
            self.fill_gaps(plan, level, values)
        }
    }

    /// Reads the pieces from `start` on, and takes them off the stack.
    fn read_pieces(&mut self, start: usize, level: usize, values: &mut [Value]) -> Result<()> {
        let end = self.pieces.len();
        // The sort must be stable: the order on the wire is that of a list's items, and decides
        // which member of a oneof wins.
        if !self.pieces[start..].is_sorted_by_key(|piece| piece.field.position) {
            self.pieces[start..].sort_by_key(|piece| piece.field.position);
        }
        let mut next = start;
        while next < end {
            let field = self.pieces[next].field;
            let same = self.pieces[next..end].iter();
            let run = next..next
                + same
                    .take_while(|piece| std::ptr::eq(piece.field, field))
                    .count();
            next = run.end;
            // Only the members of a oneof share a position, and then the last one wins.
            let wins = next == end || self.pieces[next].field.position != field.position;
            let value = self
                .run(field, run, level + 1)
                .map_err(|error| error.in_field(&field.name))?;
            match field.read {
                _ if !wins => {}
                Read::Member(_, Place::Flat { offset }) => values[field.position + offset] = value,
                _ => values[field.position] = value,
            }
        }
        self.pieces.truncate(start);
        Ok(())
    }

    /// The value of a field, from its pieces.
    fn run(&mut self, field: &FieldReadPlan, run: Range<usize>, level: usize) -> Result<Value> {
        match field.read {
            // The scan reads these at once, so they have no pieces.
            Read::Scalar(_) => Ok(Value::Null),
            Read::One(item) | Read::Member(item, Place::Flat { .. }) => self.item(item, run, level),
            Read::List(item) => self.list(item, run, level),
            Read::Map(entry) => self.map(&self.decoder.messages[entry], run, level),
            Read::Member(item, Place::Union { index, arity }) => {
                self.decoder.limits.check_nesting(level)?;
                self.count(arity)?;
                self.count_empty(arity - 1)?;
                let mut members = vec![Value::Null; arity];
                members[index] = self.item(item, run, level + 1)?;
                Ok(Value::Struct(members))
            }
        }
    }

    #[inline]
    fn item(&mut self, item: Item, run: Range<usize>, level: usize) -> Result<Value> {
        match item {
            Item::Nested(nested) => {
                let body = Body {
                    first: self.pieces[run.start].bytes,
                    further: run.start + 1..run.end,
                };
                self.nested(nested, &body, level)
            }
            // The last occurrence wins, but the earlier ones are still checked.
            Item::Leaf(leaf) => self.pieces[run].iter().try_fold(Value::Null, |_, piece| {
                Ok(self
                    .leaf(leaf, &mut Input(piece.bytes))?
                    .unwrap_or_default())
            }),
        }
    }

    fn list(&mut self, item: Item, run: Range<usize>, level: usize) -> Result<Value> {
        self.decoder.limits.check_nesting(level)?;
        self.count(run.len())?;
        let mut items = Vec::with_capacity(run.len());
        for piece in run {
            let item = self.item(item, piece..piece + 1, level + 1);
            items.push(item.map_err(|error| error.at_index(items.len()))?);
        }
        Ok(Value::Array(items))
    }

    fn map(
        &mut self,
        entry: &'a MessageReadPlan,
        run: Range<usize>,
        level: usize,
    ) -> Result<Value> {
        let mut entries = Vec::with_capacity(run.len());
        let mut pair = Vec::with_capacity(2);
        for piece in run {
            let read = self.message(entry, &Body::of(self.pieces[piece].bytes), level, &mut pair);
            read.map_err(|error| error.at_index(entries.len()))?;
            // An entry's plan has the key first and the value second, whatever their numbers.
            let value = pair.pop().unwrap_or_default();
            entries.push((pair.pop().unwrap_or_default(), value));
        }
        let (count, map) = (entries.len(), Map::from(entries));
        if map.len() < count && !entry.may_repeat_keys {
            return Err(repeated_key());
        }
        Ok(Value::Map(map))
    }

    fn wrapper(&self, scalar: Scalar, body: &Body<'a>, level: usize) -> Result<Value> {
        // Protobuf merges the occurrences of a message, so the last value wins.
        let mut value = None;
        for mut input in self.inputs(body) {
            while !input.is_empty() {
                match input.tag()? {
                    tag if tag == scalar.wire_type().tag(1) => {
                        value = Some(input.scalar(scalar, self.decoder.allowed)?);
                    }
                    tag => input = self.decoder.undeclared(input, tag, level)?,
                }
            }
        }
        Ok(value.unwrap_or_else(|| compile::zero(scalar)))
    }

    fn parts(&self, layout: Layout, body: &Body<'a>, level: usize) -> Result<Parts<'a>> {
        let mut parts = Parts::default();
        for input in self.inputs(body) {
            parts.merge(layout, input, level, self.decoder)?;
        }
        Ok(parts)
    }

    #[inline]
    fn inputs(&self, body: &Body<'a>) -> impl Iterator<Item = Input<'a>> {
        let further = self.pieces[body.further.clone()]
            .iter()
            .map(|piece| piece.bytes);
        std::iter::once(body.first).chain(further).map(Input)
    }

    fn fill_gaps(
        &mut self,
        plan: &MessageReadPlan,
        level: usize,
        values: &mut [Value],
    ) -> Result<()> {
        for gap in &plan.gaps {
            if !values[gap.position].is_null() {
                continue;
            }
            let value = match gap.fill {
                // A `required` field is missing only if its message was really on the wire.
                Fill::Required(_) if self.filling.is_empty() => Err(missing()),
                Fill::Required(ref default) => Ok(default.clone()),
                Fill::Empty(plan) => self.empty_message(plan, level + 1),
            };
            values[gap.position] = value.map_err(|error| error.in_field(&gap.name))?;
        }
        Ok(())
    }

    /// A message with only defaults. Inside one of its own type it is null, so that a recursive
    /// message ends.
    fn empty_message(&mut self, plan: usize, level: usize) -> Result<Value> {
        if self.filling.contains(&plan) {
            return Ok(Value::Null);
        }
        self.filling.push(plan);
        let message = self.nested(Nested::Struct(plan), &Body::of(&[]), level);
        self.filling.pop();
        message
    }

    #[inline]
    fn count(&self, values: usize) -> Result<()> {
        self.values.set(self.values.get() + values);
        self.decoder.limits.check_values(self.values.get())
    }

    #[inline]
    fn count_empty(&mut self, count: usize) -> Result<()> {
        self.empty_values += count;
        self.decoder.limits.check_empty_values(self.empty_values)
    }
}

#[cold]
fn repeated_key() -> Error {
    let problem = "two items have one key, and a list of `…Entry` messages is read as a map";
    Loss::GUESS.refusal(
        problem,
        Some("give the message a name that does not end in `Entry`"),
    )
}

#[cold]
fn missing() -> Error {
    Error::data("the field is `required`, but absent")
}
