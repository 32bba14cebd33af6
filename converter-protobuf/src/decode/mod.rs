//! Reads Protobuf as Connect values.
//!
//! A message is read in two steps. A scan reads its scalars, and notes where the rest lies: nested
//! messages, lists and members of oneofs. Those are read afterwards, when all their occurrences are
//! known, so merging copies nothing and a list is allocated once.

mod compile;
mod input;
mod leaf;
mod logical;
mod plan;
mod scan;

use std::cell::Cell;
use std::ops::Range;

use converter_core::borrowed::{AnyValue, Store, Tree};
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
    pub(crate) fn decode<'a, S: Store<'a>>(&self, store: S, bytes: &'a [u8]) -> Result<S::Value> {
        let mut reading = RecordReader {
            decoder: self,
            pieces: Vec::new(),
            values: Cell::new(0),
            empty_values: 0,
            filling: Vec::new(),
        };
        let mut value = S::Value::default();
        reading.nested(store, self.root, &Body::of(bytes), 1, &mut value)?;
        Ok(value)
    }
}

/// The state of reading one record.
struct RecordReader<'p, 'a> {
    decoder: &'p Decoder,
    /// A stack of what the scans of the open messages have deferred.
    pieces: Vec<Piece<'p, 'a>>,
    values: Cell<usize>,
    empty_values: usize,
    /// The plans of the absent messages that are being filled with defaults, outermost first.
    filling: Vec<usize>,
}

/// One occurrence of a field. A message's bytes are without their length.
#[derive(Clone, Copy)]
struct Piece<'p, 'a> {
    field: &'p FieldReadPlan,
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

// Each method that takes a `place` fills it, and it must hold a null.
impl<'p, 'a> RecordReader<'p, 'a> {
    #[inline(always)]
    fn nested<S: Store<'a>>(
        &mut self,
        store: S,
        nested: Nested,
        body: &Body<'a>,
        level: usize,
        place: &mut S::Value,
    ) -> Result<()> {
        match nested {
            Nested::Struct(plan) => {
                let plan = &self.decoder.messages[plan];
                let mut values = store.nulls(plan.absent.len());
                self.message(store, plan, body, level, &mut values)?;
                store.put_struct(place, values);
            }
            Nested::Decimal => {
                let parts = self.parts(Layout::DECIMAL, body, level)?;
                store.put(place, parts.decimal(&self.decoder.limits)?);
            }
            _ => store.put(place, self.well_known(nested, body, level)?),
        }
        Ok(())
    }

    #[inline(never)]
    fn well_known(&self, nested: Nested, body: &Body<'a>, level: usize) -> Result<Value> {
        match nested {
            Nested::Wrapper(scalar) => self.wrapper(scalar, body, level),
            Nested::DecimalWrapper => self.wrapper(Scalar::Uint64, body, level).map(leaf::decimal),
            Nested::Date => self.parts(Layout::DATE, body, level)?.date(),
            Nested::Time => self.parts(Layout::TIME, body, level)?.time(self.decoder),
            Nested::Timestamp => self
                .parts(Layout::TIMESTAMP, body, level)?
                .timestamp(self.decoder),
            Nested::Variant => Ok(self.parts(Layout::VARIANT, body, level)?.variant()),
            // `nested` reads these itself.
            Nested::Struct(_) | Nested::Decimal => Ok(Value::Null),
        }
    }

    /// Fills `values`, which has a null for each position.
    #[inline(never)]
    fn message<S: Store<'a>>(
        &mut self,
        store: S,
        plan: &'p MessageReadPlan,
        body: &Body<'a>,
        level: usize,
        values: &mut [S::Value],
    ) -> Result<()> {
        self.decoder.limits.check_nesting(level)?;
        self.count(plan.absent.len())?;
        let (start, mut found) = (self.pieces.len(), 0);
        let (mut bytes, mut further) = (body.first, body.further.clone());
        loop {
            found += self.scan(store, plan, Input(bytes), level, values)?;
            let Some(piece) = further.next() else { break };
            bytes = self.pieces[piece].bytes;
        }
        // An absent field takes memory but no bytes, so a short message could stand for many
        // values.
        self.count_empty(plan.weight.saturating_sub(found))?;
        if self.pieces.len() > start {
            self.read_pieces(store, start, level, values)?;
        }
        for &position in &plan.defaulted {
            if values[position].is_null() {
                put_absent(store, &mut values[position], &plan.absent[position]);
            }
        }
        if plan.gaps.is_empty() {
            Ok(())
        } else {
            self.fill_gaps(store, plan, level, values)
        }
    }

    /// Reads the pieces from `start` on, and takes them off the stack.
    #[inline(never)]
    fn read_pieces<S: Store<'a>>(
        &mut self,
        store: S,
        start: usize,
        level: usize,
        values: &mut [S::Value],
    ) -> Result<()> {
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
            let mut displaced = S::Value::default();
            let place = match field.read {
                _ if !wins => &mut displaced,
                Read::Member(_, Place::Flat { offset }) => &mut values[field.position + offset],
                _ => &mut values[field.position],
            };
            self.run(store, field, run, level + 1, place)
                .map_err(|error| error.in_field(&field.name))?;
        }
        self.pieces.truncate(start);
        Ok(())
    }

    /// Reads a field from its pieces.
    #[inline(always)]
    fn run<S: Store<'a>>(
        &mut self,
        store: S,
        field: &FieldReadPlan,
        run: Range<usize>,
        level: usize,
        place: &mut S::Value,
    ) -> Result<()> {
        match field.read {
            // The scan reads these at once, so they have no pieces.
            Read::Scalar(_) => {}
            Read::One(item) | Read::Member(item, Place::Flat { .. }) => {
                self.item(store, item, run, level, place)?
            }
            Read::List(item) => store.put_array(place, self.list(store, item, run, level)?),
            Read::Map(entry) => {
                store.put(place, self.map(&self.decoder.messages[entry], run, level)?)
            }
            Read::Member(item, Place::Union { index, arity }) => {
                self.decoder.limits.check_nesting(level)?;
                self.count(arity)?;
                self.count_empty(arity - 1)?;
                let mut members = Tree.nulls(arity);
                self.item(Tree, item, run, level + 1, &mut members[index])?;
                store.put(place, Value::Struct(members));
            }
        }
        Ok(())
    }

    #[inline]
    fn item<S: Store<'a>>(
        &mut self,
        store: S,
        item: Item,
        run: Range<usize>,
        level: usize,
        place: &mut S::Value,
    ) -> Result<()> {
        match item {
            Item::Nested(nested) => {
                let body = Body {
                    first: self.pieces[run.start].bytes,
                    further: run.start + 1..run.end,
                };
                self.nested(store, nested, &body, level, place)
            }
            // The last occurrence wins, but the earlier ones are still checked.
            Item::Leaf(leaf) => {
                let read = |_, piece: &Piece<'_, '_>| self.leaf(leaf, &mut Input(piece.bytes));
                let last = self.pieces[run].iter().try_fold(None, read)?;
                store.put(place, last.unwrap_or_default());
                Ok(())
            }
        }
    }

    #[inline(never)]
    fn list<S: Store<'a>>(
        &mut self,
        store: S,
        item: Item,
        run: Range<usize>,
        level: usize,
    ) -> Result<S::Parts> {
        self.decoder.limits.check_nesting(level)?;
        let nested = match item {
            Item::Leaf(leaf) => return self.leaves(store, leaf, &self.pieces[run]),
            Item::Nested(nested) => nested,
        };
        self.count(run.len())?;
        let mut items = store.nulls(run.len());
        for (index, (piece, place)) in run.zip(&mut *items).enumerate() {
            let body = Body::of(self.pieces[piece].bytes);
            self.nested(store, nested, &body, level + 1, place)
                .map_err(|error| error.at_index(index))?;
        }
        Ok(items)
    }

    #[inline(never)]
    fn map(
        &mut self,
        entry: &'p MessageReadPlan,
        run: Range<usize>,
        level: usize,
    ) -> Result<Value> {
        let mut entries = Vec::with_capacity(run.len());
        for piece in run {
            // An entry's plan has the key first and the value second, whatever their numbers.
            let (body, mut pair) = (
                Body::of(self.pieces[piece].bytes),
                [Value::Null, Value::Null],
            );
            let read = self.message(Tree, entry, &body, level, &mut pair);
            read.map_err(|error| error.at_index(entries.len()))?;
            entries.push(pair.into());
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
    fn inputs(&self, body: &Body<'a>) -> impl Iterator<Item = Input<'a>> + use<'_, 'p, 'a> {
        let further = self.pieces[body.further.clone()]
            .iter()
            .map(|piece| piece.bytes);
        std::iter::once(body.first).chain(further).map(Input)
    }

    fn fill_gaps<S: Store<'a>>(
        &mut self,
        store: S,
        plan: &MessageReadPlan,
        level: usize,
        values: &mut [S::Value],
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
            let value = value.map_err(|error| error.in_field(&gap.name))?;
            store.put(&mut values[gap.position], value);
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
        let mut message = Value::Null;
        let read = self.nested(
            Tree,
            Nested::Struct(plan),
            &Body::of(&[]),
            level,
            &mut message,
        );
        self.filling.pop();
        read.map(|()| message)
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

#[inline(always)]
fn put_absent<'a, S: Store<'a>>(store: S, place: &mut S::Value, absent: &Value) {
    // A clone would be built elsewhere, and moved.
    match *absent {
        Value::Int32(number) => store.put(place, Value::Int32(number)),
        Value::Int64(number) => store.put(place, Value::Int64(number)),
        Value::Boolean(value) => store.put(place, Value::Boolean(value)),
        Value::String(ref text) if text.is_empty() => store.put_text(place, ""),
        _ => store.put(place, absent.clone()),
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
