//! The buffers of a column, which can be cut back to any earlier row.

use std::collections::HashMap;
use std::mem::take;
use std::sync::Arc;

use arrow_array::types::{BinaryType, ByteArrayType, LargeBinaryType, LargeUtf8Type, Utf8Type};
use arrow_array::{
    ArrayRef, ArrowPrimitiveType, BooleanArray, FixedSizeBinaryArray, GenericByteArray,
    GenericListArray, MapArray, OffsetSizeTrait, PrimitiveArray, StructArray, downcast_primitive,
};
use arrow_buffer::{
    BooleanBuffer, Buffer, MutableBuffer, NullBuffer, NullBufferBuilder, OffsetBuffer,
};
use arrow_schema::{ArrowError, DataType, Field, FieldRef};
use converter_core::{Error, Result, Value};

use super::NameCase;
use super::column_type::ColumnType;
use crate::schema::{labels, parts_of};

/// Arrow's own builders cannot take a value back, which a row that fails half-way needs.
pub(super) struct Column {
    pub(super) field: FieldRef,
    pub(super) column_type: ColumnType,
    pub(super) accepts_null: bool,
    /// What stands in for a field that a row lacks.
    pub(super) default: Option<Arc<Value>>,
    /// It gets a value's bit last, so its length is the number of whole values.
    pub(super) validity: NullBufferBuilder,
    pub(super) bytes: MutableBuffer,
    /// Where each value ends, in `bytes` or in the children. Only some types have these.
    ends: Vec<usize>,
    /// The largest offset that the type can hold.
    last_offset: usize,
    /// A struct's fields, a list's items, or a map's keys and values.
    pub(super) children: Vec<Column>,
    by_name: HashMap<String, usize>,
    by_lower_case: HashMap<String, usize>,
}

type Array = Result<ArrayRef, ArrowError>;

impl Column {
    pub(super) fn new(field: FieldRef) -> Result<Self> {
        let column_type = ColumnType::of(&field)?;
        let parts = parts_of(field.data_type());
        let children = parts
            .iter()
            .map(|part| Self::new(Arc::clone(part)).map_err(|error| error.in_field(part.name())))
            .collect::<Result<_>>()?;
        // Of columns with one name, the first is found.
        let names = parts.iter().map(|part| part.name()).zip(0..parts.len());
        let names = names.rev().filter(|_| column_type == ColumnType::Struct);
        Ok(Self {
            column_type,
            accepts_null: field.is_nullable() && labels::is_optional(&field),
            default: None,
            validity: NullBufferBuilder::new(0),
            bytes: MutableBuffer::new(0),
            ends: Vec::new(),
            last_offset: match field.data_type() {
                DataType::LargeUtf8 | DataType::LargeBinary | DataType::LargeList(_) => usize::MAX,
                _ => i32::MAX as usize,
            },
            children,
            by_name: (names.clone().map(|(name, index)| (name.clone(), index))).collect(),
            by_lower_case: (names.map(|(name, index)| (name.to_lowercase(), index))).collect(),
            field,
        })
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.validity.len()
    }

    pub(super) fn set_defaults(&mut self, default_of: &impl Fn(&Field) -> Option<Value>) {
        for child in &mut self.children {
            child.default = default_of(&child.field).map(Arc::new);
            child.set_defaults(default_of);
        }
    }

    /// The position of a struct's child.
    pub(super) fn position(&self, name: &str, name_case: NameCase) -> Option<usize> {
        let other_case = || match name_case {
            NameCase::Sensitive => None,
            NameCase::Insensitive => self.by_lower_case.get(&name.to_lowercase()),
        };
        self.by_name.get(name).or_else(other_case).copied()
    }

    /// Ends a value that has offsets, at all that has been appended.
    #[inline]
    pub(super) fn end_value(&mut self) -> Result<()> {
        let end = self.children.first().map_or(self.bytes.len(), Self::len);
        if end > self.last_offset {
            return Err(Error::data("the column has no room left in this batch")
                .with_help("finish a batch before it reaches 2 GiB"));
        }
        self.ends.push(end);
        Ok(())
    }

    /// Fills a row that has no value: with a null or, where the field has none, with zeros.
    #[inline(always)]
    pub(super) fn append_absent(&mut self) {
        if self.column_type.has_offsets() {
            self.ends.push(self.ends.last().copied().unwrap_or(0));
        } else {
            // Zeros of a fixed size need no call.
            match self.column_type.width() {
                0 => self.append_absent_children(),
                4 => self.bytes.push(0_u32),
                8 => self.bytes.push(0_u64),
                width => {
                    self.bytes.extend_zeros(width);
                    self.append_absent_children();
                }
            }
        }
        match self.field.is_nullable() {
            true => self.validity.append_null(),
            false => self.validity.append_non_null(),
        }
    }

    #[inline(never)]
    fn append_absent_children(&mut self) {
        for child in &mut self.children {
            child.append_absent();
        }
    }

    /// Drops all after the first `len` values, a half-written one included.
    pub(super) fn truncate(&mut self, len: usize) {
        self.validity.truncate(len);
        self.ends.truncate(len);
        let (bytes, children) = if self.column_type.has_offsets() {
            let end = self.ends.last().copied().unwrap_or(0);
            (end, end)
        } else {
            (len * self.column_type.width(), len)
        };
        self.bytes.truncate(bytes);
        for child in &mut self.children {
            child.truncate(children);
        }
    }

    pub(super) fn size_in_bytes(&self) -> usize {
        let children: usize = self.children.iter().map(Self::size_in_bytes).sum();
        self.len().div_ceil(8) + self.bytes.len() + size_of_val(&*self.ends) + children
    }

    /// Takes the values out as an array.
    pub(super) fn finish(&mut self) -> Array {
        let (len, nulls) = (self.len(), self.validity.finish());
        let (bytes, ends) = (Buffer::from(take(&mut self.bytes)), take(&mut self.ends));
        let children = self.children.iter_mut().map(Self::finish);
        let mut children = children.collect::<Result<Vec<_>, _>>()?;
        let data_type = self.field.data_type();
        macro_rules! primitive {
            ($type:ty) => {
                primitives::<$type>(data_type, bytes, nulls)
            };
        }
        downcast_primitive! {
            data_type => (primitive),
            DataType::Boolean => {
                let bits = BooleanBuffer::collect_bool(len, |row| bytes[row] != 0);
                Ok(Arc::new(BooleanArray::new(bits, nulls)))
            }
            DataType::Utf8 => byte_strings::<Utf8Type>(&ends, bytes, nulls),
            DataType::LargeUtf8 => byte_strings::<LargeUtf8Type>(&ends, bytes, nulls),
            DataType::Binary => byte_strings::<BinaryType>(&ends, bytes, nulls),
            DataType::LargeBinary => byte_strings::<LargeBinaryType>(&ends, bytes, nulls),
            DataType::FixedSizeBinary(size) => {
                Ok(Arc::new(FixedSizeBinaryArray::try_new(*size, bytes, nulls)?))
            }
            DataType::List(item) => lists::<i32>(item, &ends, children.remove(0), nulls),
            DataType::LargeList(item) => lists::<i64>(item, &ends, children.remove(0), nulls),
            DataType::Map(entry, is_sorted) => {
                let entries = StructArray::try_new(parts_of(data_type).into(), children, None)?;
                let (entry, offsets) = (Arc::clone(entry), offsets(&ends));
                Ok(Arc::new(MapArray::try_new(entry, offsets, entries, nulls, *is_sorted)?))
            }
            _ => {
                let fields = parts_of(data_type).into();
                Ok(Arc::new(StructArray::try_new_with_length(fields, children, nulls, len)?))
            }
        }
    }
}

fn primitives<T: ArrowPrimitiveType>(
    data_type: &DataType,
    bytes: Buffer,
    nulls: Option<NullBuffer>,
) -> Array {
    let array = PrimitiveArray::<T>::try_new(bytes.into(), nulls)?;
    Ok(Arc::new(array.with_data_type(data_type.clone())))
}

fn byte_strings<T: ByteArrayType>(
    ends: &[usize],
    bytes: Buffer,
    nulls: Option<NullBuffer>,
) -> Array {
    let array = GenericByteArray::<T>::try_new(offsets(ends), bytes, nulls)?;
    Ok(Arc::new(array))
}

fn lists<O: OffsetSizeTrait>(
    item: &FieldRef,
    ends: &[usize],
    items: ArrayRef,
    nulls: Option<NullBuffer>,
) -> Array {
    let array = GenericListArray::<O>::try_new(Arc::clone(item), offsets(ends), items, nulls)?;
    Ok(Arc::new(array))
}

fn offsets<O: OffsetSizeTrait>(ends: &[usize]) -> OffsetBuffer<O> {
    let all = [0].iter().chain(ends).map(|&end| O::usize_as(end));
    OffsetBuffer::new(all.collect())
}
