//! Removing the fields that a header names.

use converter_core::cache::SchemaCache;
use converter_core::{Data, Error, Field, Loss, Record, Result, Settings, Value};

use super::settings::{DROP_FROM_KEY, DROP_HEADER, DROP_ONLY_OPTIONAL};
use crate::CACHE_CAPACITY;
use crate::operand::{has_no_fields, require_struct};
use crate::reshape::Reshape;
use crate::settings::REPLACE_NULL;

#[derive(Debug)]
pub(super) struct DropFields {
    header: String,
    from_key: bool,
    only_optional: bool,
    replaces_nulls: bool,
    /// Of a header that repeats, Debezium reads the first, and everything else in Connect the last.
    reads_first: bool,
    /// By the schema, and the positions that go.
    plans: SchemaCache<Reshape>,
}

impl DropFields {
    pub(super) fn new(settings: &Settings) -> Option<Self> {
        let allowed = settings.allowed_loss();
        Some(Self {
            header: settings.get(&DROP_HEADER)?.to_owned(),
            from_key: settings.boolean(&DROP_FROM_KEY),
            only_optional: settings.boolean(&DROP_ONLY_OPTIONAL),
            replaces_nulls: settings.boolean(&REPLACE_NULL) || allowed.contains(Loss::NULL),
            reads_first: allowed.contains(Loss::GUESS),
            plans: SchemaCache::new(CACHE_CAPACITY),
        })
    }

    /// The value's last `protected` fields stay.
    pub(super) fn apply(&self, record: &mut Record, protected: usize) -> Result<()> {
        let mut named = record
            .headers
            .iter()
            .filter(|header| header.name == *self.header);
        let header = if self.reads_first {
            named.next()
        } else {
            named.next_back()
        };
        let names = match header.map(|header| header.value.value()) {
            None | Some(Value::Null) => return Ok(()),
            Some(Value::Array(names)) => names,
            Some(other) => {
                return Err(Error::data(format!(
                    "expected an array in the header that `{}` names, found {}",
                    DROP_HEADER.name(),
                    other.describe()
                )));
            }
        };
        if names.is_empty() {
            return Ok(());
        }
        if self.from_key && !record.key.is_null() {
            self.drop_from(&mut record.key, names, 0)
                .map_err(|error| error.context("in the key"))?;
        }
        self.drop_from(&mut record.value, names, protected)
    }

    fn drop_from(&self, data: &mut Data, names: &[Value], protected: usize) -> Result<()> {
        let schema = data
            .schema()
            .ok_or_else(|| has_no_fields("a struct", data.value().describe()))?;
        require_struct(schema.as_ref())?;
        // One sign for each field. As text, these are the scope under which the plan is cached.
        let (mut marks, mut drops_any) = (vec![b'+'; schema.fields().len()], false);
        for name in names {
            if let Value::String(name) = name
                && let Some(field) = schema.field(name)
                && field.index() + protected < marks.len()
                // Dropping a required field would make the schema incompatible with the registered
                // one.
                && (field.schema().is_optional() || !self.only_optional)
            {
                (marks[field.index()], drops_any) = (b'-', true);
            }
        }
        // Without that test of the schema, Java rebuilds the struct even if it has none of them.
        if !drops_any && self.only_optional {
            return Ok(());
        }
        let stays = |field: &Field<'_>| marks[field.index()] == b'+';
        let plan = self
            .plans
            .get_or_make(schema, &String::from_utf8_lossy(&marks), || {
                Reshape::keeping(
                    schema.as_ref(),
                    |field| Some(field).filter(stays).map(Field::name),
                    self.replaces_nulls,
                )
            })?;
        *data = plan.apply(data.value_mut().take(), [])?;
        Ok(())
    }
}
