//! A table, as its database describes it.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::{Arc, LazyLock};

use converter_core::cache::Equivalent;
use converter_core::text::{Quoted, closest};
use converter_core::{Error, Result};

/// A table, as its database describes it. It is cheap to clone and to compare.
///
/// ```
/// use converter_debezium::{Column, Table};
///
/// let columns = [Column::new("id", "bigint").not_null(), Column::new("total", "numeric(10,2)")];
/// let orders = Table::new("public", "orders", columns, &["id"])?;
/// assert_eq!(orders.key().next().map(Column::name), Some("id"));
/// # Ok::<(), converter_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table(Arc<Definition>);

#[derive(Debug, PartialEq, Eq)]
struct Definition {
    /// First, so that most comparisons end here.
    hash: u64,
    schema: String,
    name: String,
    columns: Vec<Column>,
    key: Vec<usize>,
    /// The key's order, or that there is no key, is only a guess.
    is_key_uncertain: bool,
    /// The columns' positions, sorted by name.
    by_name: Vec<usize>,
}

/// A column of a [`Table`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Column {
    name: String,
    type_name: String,
    pub(crate) is_nullable: bool,
    pub(crate) default: Option<String>,
    pub(crate) is_default_computed: bool,
    pub(crate) labels: Option<Vec<String>>,
    pub(crate) base: Option<String>,
}

/// Finds a table in a cache only if it is this very one, and so compares no columns.
#[derive(Hash)]
pub(crate) struct SameTable<'a>(pub(crate) &'a Table);

impl Equivalent<Table> for SameTable<'_> {
    #[inline]
    fn equivalent(&self, key: &Table) -> bool {
        Arc::ptr_eq(&self.0.0, &key.0)
    }
}

impl Table {
    /// A table of `columns`. For MySQL, `schema` is the database; for YDB it is empty.
    ///
    /// `key` names the columns of the primary key, or else of a unique index, in the key's order.
    ///
    /// # Errors
    ///
    /// A data error if two columns have one name, or the key names one twice or one that is missing.
    pub fn new(
        schema: impl Into<String>,
        name: impl Into<String>,
        columns: impl IntoIterator<Item = Column>,
        key: &[&str],
    ) -> Result<Self> {
        Self::with_uncertain_key(
            schema.into(),
            name.into(),
            columns.into_iter().collect(),
            key,
            false,
        )
    }

    pub(crate) fn with_uncertain_key(
        schema: String,
        name: String,
        columns: Vec<Column>,
        key: &[&str],
        is_key_uncertain: bool,
    ) -> Result<Self> {
        // All tables share one hasher, so that equal ones get equal hashes. A table is looked up
        // for each change, and is hashed only here.
        static HASHER: LazyLock<foldhash::fast::RandomState> = LazyLock::new(Default::default);

        let mut by_name: Vec<usize> = (0..columns.len()).collect();
        by_name.sort_unstable_by_key(|&index| columns[index].name());
        let hash = HASHER.hash_one((&schema, &name, &columns, key));
        let mut definition = Definition {
            hash,
            schema,
            name,
            columns,
            key: Vec::new(),
            is_key_uncertain,
            by_name,
        };
        definition.key = definition
            .check(key)
            .map_err(|error| definition.locate(error))?;
        Ok(Self(Arc::new(definition)))
    }

    /// The schema, or MySQL's database.
    pub fn schema(&self) -> &str {
        &self.0.schema
    }

    /// The table's name within its schema.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The columns, in the order of a row's cells.
    pub fn columns(&self) -> &[Column] {
        &self.0.columns
    }

    /// About the bytes of its events' schema, by which a cache weighs what is kept for it.
    pub(crate) fn schema_size(&self) -> usize {
        // A column stands in both `before` and `after`, with a type and often a logical name.
        const BYTES_PER_COLUMN: usize = 256;
        self.columns().len() * BYTES_PER_COLUMN
    }

    /// The key's columns, in the key's order.
    pub fn key(&self) -> impl ExactSizeIterator<Item = &Column> {
        self.0.key.iter().map(|&index| &self.0.columns[index])
    }

    pub(crate) fn key_positions(&self) -> &[usize] {
        &self.0.key
    }

    /// A hash of the name, the columns and the key.
    pub(crate) fn fingerprint(&self) -> u64 {
        self.0.hash
    }

    pub(crate) fn is_key_uncertain(&self) -> bool {
        self.0.is_key_uncertain
    }

    /// The position of a column, which is most likely `guess`.
    pub(crate) fn position(&self, name: &str, guess: usize) -> Option<usize> {
        match self.0.columns.get(guess) {
            Some(column) if column.name == name => Some(guess),
            _ => self.0.position(name),
        }
    }

    pub(crate) fn no_such_column(&self, name: &str) -> Error {
        self.0.no_such_column(name)
    }

    /// `schema.name`, as Debezium's lists match it.
    pub(crate) fn full_name(&self) -> String {
        full_name(self.schema(), self.name())
    }

    /// Says that an error is about this table.
    pub(crate) fn locate(&self, error: Error) -> Error {
        self.0.locate(error)
    }
}

impl Hash for Table {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}

impl Definition {
    /// Gives the positions of the key's columns.
    fn check(&self, key: &[&str]) -> Result<Vec<usize>> {
        let names = || self.by_name.iter().map(|&index| self.columns[index].name());
        if let Some((name, _)) = names().zip(names().skip(1)).find(|(a, b)| a == b) {
            return Err(Error::data(format!(
                "two columns are named {}",
                Quoted(name)
            )));
        }
        let mut is_in_key = vec![false; self.columns.len()];
        let position = |&name: &&str| {
            let index = self
                .position(name)
                .ok_or_else(|| self.no_such_column(name))?;
            if std::mem::replace(&mut is_in_key[index], true) {
                return Err(Error::data(format!("{} is named twice", Quoted(name))));
            }
            Ok(index)
        };
        key.iter()
            .map(position)
            .collect::<Result<_>>()
            .map_err(|error| error.context("its key"))
    }

    fn position(&self, name: &str) -> Option<usize> {
        let rank = self
            .by_name
            .binary_search_by_key(&name, |&index| self.columns[index].name());
        Some(self.by_name[rank.ok()?])
    }

    fn no_such_column(&self, name: &str) -> Error {
        no_such_column(name, self.columns.iter().map(Column::name))
    }

    #[cold]
    fn locate(&self, error: Error) -> Error {
        error.context(format!(
            "table {}",
            Quoted(&full_name(&self.schema, &self.name))
        ))
    }
}

impl Column {
    /// A nullable column. `type_name` is the database's own spelling: PostgreSQL's `format_type`,
    /// MySQL's `COLUMN_TYPE`, or YDB's.
    pub fn new(name: impl Into<String>, type_name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            type_name: type_name.into(),
            is_nullable: true,
            default: None,
            is_default_computed: false,
            labels: None,
            base: None,
        }
    }

    /// Forbids NULL.
    pub fn not_null(self) -> Self {
        Self {
            is_nullable: false,
            ..self
        }
    }

    /// Allows NULL.
    pub fn nullable(self) -> Self {
        Self {
            is_nullable: true,
            ..self
        }
    }

    /// Sets the default: PostgreSQL's `pg_get_expr`, or a literal from MySQL's `COLUMN_DEFAULT`.
    pub fn with_default(self, default: impl Into<String>) -> Self {
        Self {
            default: Some(default.into()),
            is_default_computed: false,
            ..self
        }
    }

    /// Sets a default that MySQL marks as an expression (`DEFAULT_GENERATED`).
    pub fn with_computed_default(self, expression: impl Into<String>) -> Self {
        Self {
            is_default_computed: true,
            ..self.with_default(expression)
        }
    }

    /// Says that the type is a PostgreSQL enum with these labels, or an array of one.
    pub fn with_labels(self, labels: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            labels: Some(labels.into_iter().map(Into::into).collect()),
            ..self
        }
    }

    /// Says that the type is a PostgreSQL domain, and which type it resolves to.
    pub fn with_base_type(self, type_name: impl Into<String>) -> Self {
        Self {
            base: Some(type_name.into()),
            ..self
        }
    }

    /// The name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The type, in the database's own spelling.
    pub fn type_name(&self) -> &str {
        &self.type_name
    }

    /// Whether NULL is allowed.
    pub fn is_nullable(&self) -> bool {
        self.is_nullable
    }
}

pub(crate) fn full_name(schema: &str, name: &str) -> String {
    if schema.is_empty() {
        name.to_owned()
    } else {
        format!("{schema}.{name}")
    }
}

#[cold]
pub(crate) fn no_such_column<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    let error = Error::data(format!("there is no column {}", Quoted(name)));
    match closest(name, known) {
        Some(meant) => error.with_help(format!("did you mean {}?", Quoted(meant))),
        None => error,
    }
}
