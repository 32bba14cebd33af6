//! The memory that decoding a column takes at its worst row.

use parquet::schema::types::ColumnDescriptor;

/// The numbers of rows that a batch may have.
pub(super) const BATCH_SIZES: [u64; 6] = [1, 4, 16, 64, 256, 1024];
/// The memory of a decoded value with its levels, unless it is of a fixed length.
const VALUE_BYTES: u64 = 24;
/// What each list around a value adds to that.
const LIST_BYTES: u64 = 8;
/// The view of a dictionary's entry.
const ENTRY_BYTES: u64 = 16;

/// It is given the pages and rows of one column in one row group, in their order.
///
/// An average would not do: a few bytes can say that one row of millions has most of the values.
pub(super) struct Footprint {
    value_bytes: u64,
    dictionary_bytes: u64,
    /// Those of the last page, which a batch holds from its start.
    page_bytes: u64,
    rows: u64,
    /// One for each of the `BATCH_SIZES`.
    batches: [Batches; BATCH_SIZES.len()],
}

/// The bytes of pages, and of the values after each row's first.
#[derive(Clone, Copy, Default)]
struct Batches {
    number: u64,
    present: u64,
    most: u64,
}

impl Footprint {
    pub(super) fn new(column: &ColumnDescriptor) -> Self {
        // Even a null takes up the length of a column of fixed-length bytes.
        let length = u64::try_from(column.type_length()).unwrap_or(0);
        let lists = u64::from(column.max_rep_level().unsigned_abs());
        Self {
            value_bytes: VALUE_BYTES.max(length) + lists * LIST_BYTES,
            dictionary_bytes: 0,
            page_bytes: 0,
            rows: 0,
            batches: Default::default(),
        }
    }

    pub(super) fn rows(&self) -> u64 {
        self.rows
    }

    /// The most bytes in use at once, for each of the `BATCH_SIZES`.
    pub(super) fn bytes(&self) -> impl Iterator<Item = u64> {
        (BATCH_SIZES.into_iter().zip(self.batches)).map(|(size, batches)| {
            let firsts = size.min(self.rows).saturating_mul(self.value_bytes);
            (firsts.saturating_add(batches.most)).saturating_add(self.dictionary_bytes)
        })
    }

    pub(super) fn add_dictionary(&mut self, bytes: u64, entries: u64) {
        let bytes = bytes + entries * ENTRY_BYTES;
        self.dictionary_bytes = self.dictionary_bytes.saturating_add(bytes);
    }

    /// Says that each later value may be a copy of this many bytes.
    pub(super) fn allow_for_copies(&mut self, bytes: u64) {
        self.value_bytes = self.value_bytes.saturating_add(bytes);
    }

    /// A batch keeps every page that it has read from, since its strings point into them.
    pub(super) fn add_page(&mut self, bytes: u64) {
        self.add_to_last_row(bytes);
        self.page_bytes = bytes;
    }

    /// Adds rows of one value each.
    pub(super) fn add_rows(&mut self, count: u64) {
        self.rows = self.rows.saturating_add(count);
    }

    /// Adds values to the last row.
    pub(super) fn add_items(&mut self, count: u64) {
        self.add_to_last_row(count.saturating_mul(self.value_bytes));
    }

    fn add_to_last_row(&mut self, bytes: u64) {
        let row = self.rows.saturating_sub(1);
        for (size, batches) in BATCH_SIZES.into_iter().zip(&mut self.batches) {
            let number = row >> size.ilog2();
            if number != batches.number {
                (batches.number, batches.present) = (number, self.page_bytes);
            }
            batches.present = batches.present.saturating_add(bytes);
            batches.most = batches.most.max(batches.present);
        }
    }
}
