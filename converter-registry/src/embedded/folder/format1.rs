//! Format 1, whose `index.json` holds the whole catalog and whose ids count from 1.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::embedded::Tables;
use crate::model::json::SchemaJson;

#[derive(Deserialize)]
pub(super) struct Index {
    /// The ids of each subject's versions, from version 1.
    subjects: BTreeMap<String, Vec<i32>>,
    schemas: Vec<SchemaJson>,
}

impl Index {
    /// `None` unless ids count from 1 and every version has a schema.
    pub(super) fn into_tables(self) -> Option<Tables> {
        let mut tables = Tables::default();
        for entry in self.schemas {
            let (id, guid) = (entry.id?, entry.guid.as_ref()?.parse().ok()?);
            (tables.add_schema(guid, entry) == id).then_some(())?;
        }
        for (subject, ids) in self.subjects {
            ids.into_iter()
                .try_for_each(|id| tables.add_version(&subject, id))?;
        }
        Some(tables)
    }
}
