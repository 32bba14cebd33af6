//! Splitting rows by partition.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Date32Type, TimestampMicrosecondType};
use arrow_array::{ArrayRef, RecordBatch, UInt32Array};
use arrow_select::take::take_record_batch;
use iceberg::arrow::arrow_primitive_to_literal;
use iceberg::arrow::record_batch_projector::RecordBatchProjector;
use iceberg::spec::{Literal, PartitionSpec, PrimitiveType, SchemaRef, Struct, Transform, Type};
use iceberg::transform::create_transform_function;
use kconv::text::Quoted;
use kconv::{Error, Result};

use crate::errors::OrFail;

const MICROS_PER_DAY: i64 = 86_400_000_000;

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

fn apply(transform: Transform, source: ArrayRef) -> iceberg::Result<ArrayRef> {
    match (
        transform,
        source.as_primitive_opt::<TimestampMicrosecondType>(),
    ) {
        // `iceberg` puts the last second of a day before 1970 into the next day.
        (Transform::Day, Some(micros)) => {
            let days = micros.unary::<_, Date32Type>(|it| it.div_euclid(MICROS_PER_DAY) as i32);
            Ok(Arc::new(days))
        }
        _ => create_transform_function(&transform)?.transform(source),
    }
}
