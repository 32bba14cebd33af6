use std::borrow::Cow;
use std::ops::Range;

use converter_core::variant::{VERSION, basic_type, primitive};
use converter_core::{Decimal, Error, Loss, Result, float};
use converter_json::internal::{Decoder, Number, Token, repeated_member};
use indexmap::IndexSet;

/// A short string has its length in the six upper bits of its first byte.
const LONGEST_SHORT_STRING: usize = 63;
/// The most digits, and the largest scale, of a Variant's widest decimal.
const MOST_DIGITS: usize = 38;

/// Reads the next value as a Variant's `metadata` and `value`.
pub(super) fn read(decoder: &mut Decoder<'_, '_>) -> Result<[Vec<u8>; 2]> {
    let mut builder = Builder {
        decoder,
        keys: IndexSet::default(),
        out: Vec::new(),
    };
    builder.value(1)?;
    Ok([builder.metadata(), builder.out])
}

struct Builder<'r, 'p, 'a> {
    decoder: &'r mut Decoder<'p, 'a>,
    keys: IndexSet<Cow<'a, str>, foldhash::fast::RandomState>,
    out: Vec<u8>,
}

impl Builder<'_, '_, '_> {
    fn metadata(&self) -> Vec<u8> {
        let lengths = self.keys.iter().map(|key| key.len());
        let width = width_of(lengths.clone().sum::<usize>().max(self.keys.len()));
        // The two highest bits hold the width of the offsets, minus one.
        let mut metadata = vec![VERSION | (width - 1) << 6];
        append_unsigned(&mut metadata, self.keys.len(), width);
        append_offsets(&mut metadata, lengths, width);
        metadata.extend(self.keys.iter().flat_map(|key| key.bytes()));
        metadata
    }

    fn value(&mut self, level: usize) -> Result<()> {
        match self.decoder.reader.token()? {
            Token::Null if self.decoder.reader.null() => self.primitive(primitive::NULL, &[]),
            Token::Null | Token::Boolean => match self.decoder.reader.boolean()? {
                true => self.primitive(primitive::TRUE, &[]),
                false => self.primitive(primitive::FALSE, &[]),
            },
            Token::Number => self.number()?,
            Token::String => self.string()?,
            Token::Array => self.array(level)?,
            Token::Object => self.object(level)?,
        }
        Ok(())
    }

    fn primitive(&mut self, primitive: u8, bytes: &[u8]) {
        self.out.push(primitive << 2 | basic_type::PRIMITIVE);
        self.out.extend_from_slice(bytes);
    }

    fn number(&mut self) -> Result<()> {
        if let Some(integer) = self.decoder.reader.integer() {
            match i32::try_from(integer) {
                Ok(small) => self.primitive(primitive::INT32, &small.to_le_bytes()),
                Err(_) => self.primitive(primitive::INT64, &integer.to_le_bytes()),
            }
            return Ok(());
        }
        let number = self.decoder.reader.number()?;
        let exact = number
            .is_finite()
            .then(|| self.decoder.limits().decimal_from_str(number.text));
        // Only a double has a negative zero.
        let keeps_sign = !number.is_integer && !self.decoder.rules().allows(Loss::PRECISION);
        let has_its_sign = |exact: &Decimal| exact.is_negative() == number.text.starts_with('-');
        let exact = exact
            .transpose()?
            .filter(|exact| !keeps_sign || has_its_sign(exact));
        if exact.and_then(|exact| self.decimal(&exact)).is_none() {
            self.primitive(primitive::DOUBLE, &double(number)?.to_le_bytes());
        }
        Ok(())
    }

    /// Appends a decimal, if one of the format's can hold it.
    fn decimal(&mut self, exact: &Decimal) -> Option<()> {
        let is_near = exact.scale().unsigned_abs() as usize <= MOST_DIGITS;
        // A Variant's scale cannot be negative, so `1E+3` is stored as 1000.
        let decimal = is_near.then(|| exact.rescale(exact.scale().max(0)))??;
        let unscaled = decimal.unscaled()?.to_le_bytes();
        let (primitive, width) = match decimal.precision() {
            ..=9 => (primitive::DECIMAL4, 4),
            10..=18 => (primitive::DECIMAL8, 8),
            19..=MOST_DIGITS => (primitive::DECIMAL16, 16),
            _ => return None,
        };
        self.primitive(primitive, &[decimal.scale() as u8]);
        self.out.extend_from_slice(&unscaled[..width]);
        Some(())
    }

    fn string(&mut self) -> Result<()> {
        let text = self.decoder.reader.string()?;
        if text.len() <= LONGEST_SHORT_STRING {
            self.out
                .push((text.len() as u8) << 2 | basic_type::SHORT_STRING);
        } else {
            self.primitive(primitive::STRING, &(text.len() as u32).to_le_bytes());
        }
        self.out.extend_from_slice(text.as_bytes());
        Ok(())
    }

    /// Appends a value, and says where it lies after `start`.
    fn part(&mut self, start: usize, level: usize) -> Result<Range<usize>> {
        self.decoder.count(1)?;
        let offset = self.out.len() - start;
        self.value(level + 1)
            .map(|()| offset..self.out.len() - start)
    }

    fn array(&mut self, level: usize) -> Result<()> {
        self.decoder.limits().check_nesting(level)?;
        let (start, mut items) = (self.out.len(), Vec::new());
        let mut more = self.decoder.reader.open_array()?;
        while more {
            items.push(
                self.part(start, level)
                    .map_err(|error| error.at_index(items.len()))?,
            );
            more = self.decoder.reader.next_item()?;
        }
        // The header's widths depend on the items, so it is written after them and put in front.
        let values = self.out.split_off(start);
        let (width, is_large) = (width_of(values.len()), items.len() > u8::MAX.into());
        self.out
            .push(basic_type::ARRAY | (width - 1) << 2 | u8::from(is_large) << 4);
        append_unsigned(&mut self.out, items.len(), if is_large { 4 } else { 1 });
        append_offsets(&mut self.out, items.iter().map(Range::len), width);
        self.out.extend(values);
        Ok(())
    }

    fn object(&mut self, level: usize) -> Result<()> {
        self.decoder.limits().check_nesting(level)?;
        let (start, mut members) = (self.out.len(), Vec::new());
        let mut more = self.decoder.reader.open_object()?;
        while more {
            let (id, _) = self.keys.insert_full(self.decoder.reader.name()?);
            let value = self
                .part(start, level)
                .map_err(|error| error.in_field(&self.keys[id]))?;
            members.push((id, value));
            more = self.decoder.reader.next_member()?;
        }
        // The format wants members sorted by key. Reversing before the stable sort makes
        // `dedup_by_key` keep the last of repeated members.
        members.reverse();
        members.sort_by_key(|&(id, _)| &self.keys[id]);
        let values = self.out.split_off(start);
        let differs = |[(id, one), (other_id, other)]: &&[(usize, Range<usize>); 2]| {
            id == other_id && values[one.clone()] != values[other.clone()]
        };
        if !self.decoder.rules().allows(Loss::GUESS)
            && let Some([(id, _), _]) = members.array_windows().find(differs)
        {
            return Err(repeated_member(&self.keys[*id]));
        }
        members.dedup_by_key(|(id, _)| *id);
        self.append_object(&members, &values);
        Ok(())
    }

    fn append_object(&mut self, members: &[(usize, Range<usize>)], values: &[u8]) {
        let ids = members.iter().map(|&(id, _)| id);
        let lengths = members.iter().map(|(_, value)| value.len());
        let (id_width, width) = (
            width_of(ids.clone().max().unwrap_or(0)),
            width_of(lengths.clone().sum()),
        );
        let is_large = members.len() > u8::MAX.into();
        // From bit 2 on: the widths of offsets and of key ids, each minus one, and then whether the
        // count has four bytes.
        let widths = (width - 1) << 2 | (id_width - 1) << 4 | u8::from(is_large) << 6;
        self.out.push(basic_type::OBJECT | widths);
        append_unsigned(&mut self.out, members.len(), if is_large { 4 } else { 1 });
        ids.for_each(|id| append_unsigned(&mut self.out, id, id_width));
        append_offsets(&mut self.out, lengths, width);
        members
            .iter()
            .for_each(|(_, value)| self.out.extend_from_slice(&values[value.clone()]));
    }
}

/// The double that holds the number, or the one that a word such as `NaN` stands for.
fn double(number: Number<'_>) -> Result<f64> {
    let is_exact = |&double: &f64| !number.is_finite() || float::holds(double, number.text);
    number.text.parse().ok().filter(is_exact).ok_or_else(|| {
        Error::data(format!(
            "a Variant cannot hold a number of more than {MOST_DIGITS} digits"
        ))
        .with_content(number.text)
        .with_help("declare it as a Decimal")
    })
}

/// The bytes that a number needs, from 1 to 4.
fn width_of(number: usize) -> u8 {
    (number.checked_ilog(256).unwrap_or(0) + 1).min(4) as u8
}

fn append_unsigned(out: &mut Vec<u8>, number: usize, width: u8) {
    out.extend_from_slice(&number.to_le_bytes()[..width.into()]);
}

/// Appends where each part starts, and where the last ends.
fn append_offsets(out: &mut Vec<u8>, lengths: impl Iterator<Item = usize>, width: u8) {
    let mut offset = 0;
    for length in lengths.chain([0]) {
        append_unsigned(out, offset, width);
        offset += length;
    }
}
