//! Splitting rows by partition.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Int32Type, Int64Type, TimestampMicrosecondType, TimestampNanosecondType};
use arrow_array::{ArrayRef, Date32Array, RecordBatch, UInt32Array};
use arrow_select::take::take_record_batch;
use iceberg::arrow::arrow_primitive_to_literal;
use iceberg::arrow::record_batch_projector::RecordBatchProjector;
use iceberg::spec::{Literal, PartitionSpec, PrimitiveType, SchemaRef, Struct, Transform, Type};
use iceberg::transform::create_transform_function;
use kconv::text::Quoted;
use kconv::time::{CivilDate, NANOS_PER_DAY};
use kconv::{Error, Result};

use crate::errors::OrFail;

/// Works out values from some columns of each row.
pub(super) struct Partitioner {
    sources: RecordBatchProjector,
    /// With the type of its result.
    transforms: Vec<(Transform, Type)>,
}

impl Partitioner {
    /// For the partitions of a spec.
    pub(super) fn new(spec: &PartitionSpec, schema: &SchemaRef) -> Result<Self> {
        let fields = spec.fields().iter();
        let partitioner = Self::of(schema, fields.map(|it| (it.source_id, it.transform)))?;
        for (field, (transform, result)) in spec.fields().iter().zip(&partitioner.transforms) {
            // `iceberg` writes a UUID into a manifest as text, and truncates no binary.
            if let (Transform::Unknown, _)
            | (Transform::Identity, Type::Primitive(PrimitiveType::Uuid))
            | (Transform::Truncate(_), Type::Primitive(PrimitiveType::Binary)) =
                (transform, result)
            {
                let name = Quoted(&field.name);
                let problem = format!("its partition field {name} is not supported");
                return Err(Error::config(problem).with_help("use `bucket`"));
            }
        }
        Ok(partitioner)
    }

    /// For the values of these columns, as they are.
    pub(super) fn of_columns(schema: &SchemaRef, ids: &[i32]) -> Result<Self> {
        Self::of(schema, ids.iter().map(|&id| (id, Transform::Identity)))
    }

    fn of(schema: &SchemaRef, fields: impl Iterator<Item = (i32, Transform)>) -> Result<Self> {
        let (mut ids, mut transforms) = (Vec::new(), Vec::new());
        for (id, transform) in fields {
            let source = schema.field_by_id(id);
            let source = source.ok_or_else(|| Error::config("a partition's column is missing"))?;
            let result = transform.result_type(&source.field_type);
            transforms.push((transform, result.or_fail("partition the table")?));
            ids.push(id);
        }
        let sources = RecordBatchProjector::from_iceberg_schema(Arc::clone(schema), &ids);
        let sources = sources.or_fail("partition the table")?;
        Ok(Self {
            sources,
            transforms,
        })
    }

    /// The rows of each partition, in their order.
    pub(super) fn split(&self, batch: &RecordBatch) -> Result<Vec<(Struct, RecordBatch)>> {
        if self.transforms.is_empty() {
            return Ok(vec![(Struct::empty(), batch.clone())]);
        }
        let mut partitions = HashMap::<_, Vec<u32>>::new();
        for (row, values) in (0..).zip(self.values(batch)?) {
            partitions.entry(values).or_default().push(row);
        }
        let take = |(values, rows): (Vec<_>, Vec<u32>)| {
            let rows = take_record_batch(batch, &UInt32Array::from(rows));
            Ok((Struct::from_iter(values), rows.or_fail("split the rows")?))
        };
        partitions.into_iter().map(take).collect()
    }

    /// For each row, one value for each field.
    pub(super) fn values(&self, batch: &RecordBatch) -> Result<Vec<Vec<Option<Literal>>>> {
        let failed = "work out the partitions";
        let sources = self.sources.project_column(batch.columns());
        let row = || Vec::with_capacity(self.transforms.len());
        let mut rows = Vec::from_iter(std::iter::repeat_with(row).take(batch.num_rows()));
        for (source, (transform, result)) in
            sources.or_fail(failed)?.into_iter().zip(&self.transforms)
        {
            let values = apply(*transform, source).or_fail(failed)?;
            let values = arrow_primitive_to_literal(&values, result).or_fail(failed)?;
            for (row, value) in rows.iter_mut().zip(values) {
                row.push(value);
            }
        }
        Ok(rows)
    }
}

/// `iceberg` puts the last second of a day before 1970 into the next day, has no
/// year or month for a time beyond the year 262142, and overflows when it
/// truncates the smallest integers.
fn apply(transform: Transform, source: ArrayRef) -> iceberg::Result<ArrayRef> {
    if let Transform::Truncate(width @ 1..) = transform
        && let Some(truncated) = truncated(&source, width.into())
    {
        return Ok(truncated);
    }
    let is_by_date = matches!(
        transform,
        Transform::Year | Transform::Month | Transform::Day
    );
    let Some(days) = is_by_date.then(|| days(&source)).flatten() else {
        return create_transform_function(&transform)?.transform(source);
    };
    let since_1970 = |days: i32| {
        let date = CivilDate::from_epoch_days(days.into());
        let years = date.year as i32 - 1970;
        match transform {
            Transform::Year => years,
            _ => 12 * years + i32::from(date.month) - 1,
        }
    };
    Ok(match transform {
        Transform::Day => Arc::new(days),
        _ => Arc::new(days.unary::<_, Int32Type>(since_1970)),
    })
}

/// `None` if the column has no integers. The smallest wrap around as in Java,
/// since that is the partition in which readers look for them.
fn truncated(source: &ArrayRef, width: i64) -> Option<ArrayRef> {
    let truncate = |number: i64| number.wrapping_sub(number.rem_euclid(width));
    if let Some(ints) = source.as_primitive_opt::<Int32Type>() {
        return Some(Arc::new(
            ints.unary::<_, Int32Type>(|it| truncate(it.into()) as i32),
        ));
    }
    let longs = source.as_primitive_opt::<Int64Type>()?;
    Some(Arc::new(longs.unary::<_, Int64Type>(truncate)))
}

/// `None` if the column has neither dates nor timestamps.
fn days(source: &ArrayRef) -> Option<Date32Array> {
    let in_units = |per_day: i64| move |time: i64| time.div_euclid(per_day) as i32;
    if let Some(micros) = source.as_primitive_opt::<TimestampMicrosecondType>() {
        return Some(micros.unary(in_units(NANOS_PER_DAY / 1000)));
    }
    if let Some(nanos) = source.as_primitive_opt::<TimestampNanosecondType>() {
        return Some(nanos.unary(in_units(NANOS_PER_DAY)));
    }
    source.as_primitive_opt().cloned()
}
