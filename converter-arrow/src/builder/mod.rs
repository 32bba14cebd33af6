//! Appending Connect values to the columns of a given Arrow schema.

mod append;
mod column;
mod column_type;
mod numbers;
mod plan;
mod text;
mod times;

use std::fmt;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, RecordBatch, RecordBatchOptions};
use arrow_schema::{ArrowError, Field, FieldRef, SchemaRef};

use converter_core::borrowed::{AnyValue, BorrowedData};
use converter_core::{DataRef, Error, Loss, Result, Schema, Value};

use self::column::Column;
use self::plan::Plans;

/// Collects rows for an Arrow schema that is given, such as that of an existing table.
///
/// A row is a struct of any Connect schema, or a map with string keys. Its fields go to the columns
/// of their names, and a column without a field is null, or its [default](Self::with_defaults).
/// **The column's type wins:**
///
/// | column | takes |
/// | --- | --- |
/// | integer, float, decimal | any number that it holds exactly, or a string that spells one |
/// | boolean | a boolean, `true` or `false` |
/// | date, time, timestamp | Connect's and Debezium's types in their own unit, or a string in ISO 8601. A bare integer counts days for a date, and else milliseconds |
/// | string | a string, or any other value as [`ReadableConverter`](converter_core::ReadableConverter) prints it: a struct is JSON |
/// | binary | bytes. A fixed size of 16 also takes a string that is a UUID |
/// | list, map | an array, a map |
/// | struct | a struct, or a map with string keys |
///
/// A value in a field that has no column is an error. A null is not.
///
/// ```
/// use std::sync::Arc;
///
/// use arrow_schema::{DataType, Field, Schema};
/// use converter_arrow::BatchBuilder;
/// use converter_core::{Data, Map};
///
/// let table = Schema::new(vec![
///     Field::new("id", DataType::Int32, false),
///     Field::new("due", DataType::Date32, true),
/// ]);
/// let mut rows = BatchBuilder::new(Arc::new(table))?;
/// let row = |id, due| Data::schemaless(Map::from_iter([("id", id), ("due", due)]));
///
/// rows.append(row("7", "2024-02-29").as_ref())?;
/// let error = rows.append(row("8", "soon").as_ref()).unwrap_err();
/// assert_eq!(error.path().as_deref(), Some("due"));
/// assert_eq!(rows.finish()?.num_rows(), 1);
/// # Ok::<(), converter_core::Error>(())
/// ```
pub struct BatchBuilder {
    schema: SchemaRef,
    rows: ArrayBuilder,
}

/// How a field's name is matched with a column's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum NameCase {
    /// The names are equal.
    #[default]
    Sensitive,
    /// The names are equal or, if no column has the very name, equal in lower case.
    Insensitive,
}

/// What may happen to a value on its way into a column.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Rules {
    pub(crate) allowed: Loss,
    pub(crate) name_case: NameCase,
    /// Whether a value must be of its column's type, so that it is read back as it was.
    pub(crate) keeps_types: bool,
}

/// One column of any type, with the plans for the schemas that it has met.
pub(crate) struct ArrayBuilder {
    column: Column,
    plans: Plans,
    rules: Rules,
}

impl BatchBuilder {
    /// An empty builder, whose batches have this very schema.
    ///
    /// # Errors
    ///
    /// A configuration error, with the column's path, for a type that it cannot write: a
    /// dictionary, a view, a union, a duration or an interval, among others.
    pub fn new(schema: SchemaRef) -> Result<Self> {
        let row = Field::new_struct("", schema.fields().clone(), false);
        let rows = ArrayBuilder::new(Arc::new(row), Rules::default())?;
        Ok(Self { schema, rows })
    }

    /// Lets values change in the ways that `allow.loss` names.
    ///
    /// | kind | effect |
    /// | --- | --- |
    /// | `undeclared` | a field without a column is dropped |
    /// | `null` | so is one without a schema that holds only nulls and empty arrays or maps |
    /// | `precision` | a time is cut to the column's unit, and a float or a decimal is rounded |
    /// | `range` | Debezium's numbers for `infinity` and for a time outside the day are kept as they are |
    /// | `guess` | a bare integer counts milliseconds, even if that puts it outside the years 1 to 9999. A string for a binary column is base64 |
    #[must_use]
    pub fn with_allowed_loss(mut self, allowed: Loss) -> Self {
        self.rows.rules.allowed = allowed;
        self
    }

    /// Gives columns a value for the rows that lack their field. A field that is null stays null.
    ///
    /// `default_of` is asked about the columns at every depth. Its values have no schema, and are
    /// fitted to their columns like any others.
    #[must_use]
    pub fn with_defaults(mut self, default_of: impl Fn(&Field) -> Option<Value>) -> Self {
        self.rows.column.set_defaults(&default_of);
        self
    }

    /// Sets how names are matched.
    #[must_use]
    pub fn with_name_case(mut self, name_case: NameCase) -> Self {
        self.rows.rules.name_case = name_case;
        self.rows.plans = Plans::default();
        self
    }

    /// The schema of the batches.
    pub fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    /// Appends a row.
    ///
    /// # Errors
    ///
    /// A data error, with the field's path, if the row is null or does not fit. Every column is
    /// then as it was.
    pub fn append(&mut self, row: DataRef<'_>) -> Result<()> {
        self.rows.append(row)
    }

    /// [`append`](Self::append) for a row that [`Arena::decode`](converter_core::borrowed::Arena::decode)
    /// has read. This is the quickest way from messages to a batch.
    ///
    /// # Errors
    ///
    /// Those of `append`.
    pub fn append_borrowed(&mut self, row: &BorrowedData<'_>) -> Result<()> {
        self.rows
            .append_value(row.schema().map(Schema::as_ref), row.value())
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// About the bytes that the rows take up. Spare capacity may double the memory in use.
    pub fn size_in_bytes(&self) -> usize {
        self.rows.size_in_bytes()
    }

    /// Keeps only the first `len` rows. This takes a row back that another table has refused.
    pub fn truncate(&mut self, len: usize) {
        self.rows.truncate(len);
    }

    /// Takes the rows out. The builder is then empty, and can be used again.
    ///
    /// # Errors
    ///
    /// A configuration error if Arrow finds fault with the schema.
    pub fn finish(&mut self) -> Result<RecordBatch> {
        let rows = self.rows.finish()?;
        let columns = rows.as_struct().columns().to_vec();
        batch_of(&self.schema, columns, rows.len())
    }
}

impl fmt::Debug for BatchBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BatchBuilder")
            .field("rows", &self.len())
            .finish_non_exhaustive()
    }
}

impl ArrayBuilder {
    pub(crate) fn new(field: FieldRef, rules: Rules) -> Result<Self> {
        Ok(Self {
            column: Column::new(field)?,
            plans: Plans::default(),
            rules,
        })
    }

    /// Appends a value, or leaves the column as it was.
    pub(crate) fn append(&mut self, data: DataRef<'_>) -> Result<()> {
        self.append_value(data.schema(), data.value())
    }

    fn append_value(
        &mut self,
        schema: Option<converter_core::SchemaRef<'_>>,
        value: &impl AnyValue,
    ) -> Result<()> {
        let plan = self.plans.get(schema, &self.column, self.rules);
        let len = self.column.len();
        // Undoing a rare failure is cheaper than walking every value twice.
        let outcome = self.column.append(value, plan, self.rules);
        outcome.inspect_err(|_| self.column.truncate(len))
    }

    /// Appends a null or, for a required struct, a null to each of its fields.
    pub(crate) fn append_absent(&mut self) {
        self.column.append_absent();
    }

    pub(crate) fn len(&self) -> usize {
        self.column.len()
    }

    pub(crate) fn size_in_bytes(&self) -> usize {
        self.column.size_in_bytes()
    }

    pub(crate) fn truncate(&mut self, len: usize) {
        self.column.truncate(len.min(self.len()));
    }

    pub(crate) fn finish(&mut self) -> Result<ArrayRef> {
        self.column.finish().map_err(|error| invalid(&error))
    }
}

/// A batch of `len` rows, even if it has no columns.
pub(crate) fn batch_of(
    schema: &SchemaRef,
    columns: Vec<ArrayRef>,
    len: usize,
) -> Result<RecordBatch> {
    let options = RecordBatchOptions::new().with_row_count(Some(len));
    RecordBatch::try_new_with_options(Arc::clone(schema), columns, &options)
        .map_err(|error| invalid(&error))
}

fn invalid(error: &ArrowError) -> Error {
    Error::config(format!("Arrow refuses the batch: {error}"))
}
