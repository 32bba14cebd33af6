//! Which tables are written, and the settings of each.

use std::collections::HashMap;

use iceberg::spec::Transform;
use kconv::text::Quoted;
use kconv::transforms::JavaRegex;
use kconv::{Error, Result, Settings};

use super::{
    BRANCH, DYNAMIC, FieldPath, ID_COLUMNS, PARTITION_BY, PER_TABLE, ROUTE_FIELD, TABLES, TableName,
};

/// How a record's tables are found.
pub(crate) enum Routing {
    /// All of these, or those whose pattern matches the field if there is one.
    Listed {
        tables: Vec<ListedTable>,
        field: Option<FieldPath>,
    },
    /// The one that the field names.
    Dynamic(FieldPath),
}

pub(crate) struct ListedTable {
    pub(crate) name: TableName,
    pub(crate) route: Option<JavaRegex>,
}

#[derive(Clone)]
pub(crate) struct TableConfig {
    pub(crate) partition_by: Vec<Partitioning>,
    pub(crate) id_columns: Vec<String>,
    pub(crate) branch: String,
}

/// One field of a partition spec.
#[derive(Clone)]
pub(crate) struct Partitioning {
    pub(crate) column: String,
    pub(crate) name: String,
    pub(crate) transform: Transform,
}

impl Routing {
    pub(super) fn new(settings: &Settings) -> Result<Self> {
        let field = settings.get(&ROUTE_FIELD).map(FieldPath::new);
        let mut names = items(settings.text(&TABLES));
        names.sort();
        names.dedup();
        if names.is_empty() != settings.boolean(&DYNAMIC) {
            let problem = "set either this or `iceberg.tables.dynamic-enabled`, not both";
            return Err(settings.invalid(&TABLES, problem));
        }
        if names.is_empty() {
            let unset = || settings.invalid(&ROUTE_FIELD, "dynamic routing needs it");
            return field.map(Self::Dynamic).ok_or_else(unset);
        }
        let tables = names.iter().map(|name| ListedTable::new(name, settings));
        let tables = tables.collect::<Result<Vec<_>>>()?;
        if field.is_some() && tables.iter().all(|it| it.route.is_none()) {
            return Err(settings
                .invalid(&ROUTE_FIELD, "no table would get a record")
                .with_help("set `iceberg.table.NAMESPACE.NAME.route-regex` for each table"));
        }
        Ok(Self::Listed { tables, field })
    }
}

impl ListedTable {
    fn new(name: &str, settings: &Settings) -> Result<Self> {
        let (params, key) = (
            settings.params(),
            format!("iceberg.table.{name}.route-regex"),
        );
        let route = params.get(&key).map(|it| JavaRegex::new(it.trim()));
        Ok(Self {
            name: TableName::new(name).map_err(|it| settings.invalid(&TABLES, it.message()))?,
            route: (route.transpose()).map_err(|it| params.invalid(&key, it.message()))?,
        })
    }
}

impl TableConfig {
    pub(super) fn default_of(settings: &Settings) -> Result<Self> {
        let partition_by = Partitioning::list(settings.text(&PARTITION_BY));
        Ok(Self {
            partition_by: partition_by
                .map_err(|it| settings.invalid(&PARTITION_BY, it.message()))?,
            id_columns: items(settings.text(&ID_COLUMNS)),
            branch: settings.get(&BRANCH).unwrap_or("main").to_owned(),
        })
    }

    /// Those of the tables that have settings of their own, by name.
    pub(super) fn own(settings: &Settings, default: &Self) -> Result<HashMap<String, Self>> {
        let mut tables = HashMap::new();
        for (key, value) in settings.family(&PER_TABLE) {
            let (table, name) = key.rsplit_once('.').unwrap_or_default();
            let own = (tables.entry(table.to_owned())).or_insert_with(|| default.clone());
            let outcome = own.set(name, value);
            outcome
                .and(check_reach(table, name, settings))
                .map_err(|error| {
                    (settings.params()).invalid(&format!("iceberg.table.{key}"), error.message())
                })?;
        }
        Ok(tables)
    }

    fn set(&mut self, name: &str, value: &str) -> Result<()> {
        match name {
            "partition-by" => self.partition_by = Partitioning::list(value)?,
            "id-columns" => self.id_columns = items(value),
            "commit-branch" if !value.is_empty() => value.clone_into(&mut self.branch),
            "commit-branch" | "route-regex" => {}
            _ => {
                return Err(Error::config(
                    "a table has only `partition-by`, `id-columns`, `commit-branch` and `route-regex`",
                ));
            }
        }
        Ok(())
    }
}

impl Partitioning {
    fn list(text: &str) -> Result<Vec<Self>> {
        let mut is_inside = false;
        let terms = text.split(|it| {
            is_inside = it == '(' || is_inside && it != ')';
            it == ',' && !is_inside
        });
        let terms = terms.map(str::trim).filter(|it| !it.is_empty());
        let parse = |term| {
            Self::new(term).ok_or_else(|| {
                Error::config(format!(
                    "expected a column C, `year(C)`, `month(C)`, `day(C)`, `hour(C)`, \
                     `bucket(C, N)` or `truncate(C, N)`, found {}",
                    Quoted(term)
                ))
            })
        };
        terms.map(parse).collect()
    }

    fn new(term: &str) -> Option<Self> {
        let (function, arguments) = match term.split_once('(') {
            Some((function, rest)) => (function.trim(), rest.strip_suffix(')')?),
            None => ("", term),
        };
        let width = |text: &str| {
            u32::try_from(text.parse::<i32>().ok()?)
                .ok()
                .filter(|&it| it > 0)
        };
        let arguments = items(arguments);
        let (column, rest) = arguments.split_first()?;
        let (transform, suffix) = match (function, rest) {
            ("", []) => (Transform::Identity, ""),
            ("year" | "years", []) => (Transform::Year, "_year"),
            ("month" | "months", []) => (Transform::Month, "_month"),
            ("day" | "days", []) => (Transform::Day, "_day"),
            ("hour" | "hours", []) => (Transform::Hour, "_hour"),
            ("bucket", [count]) => (Transform::Bucket(width(count)?), "_bucket"),
            ("truncate", [length]) => (Transform::Truncate(width(length)?), "_trunc"),
            _ => return None,
        };
        Some(Self {
            column: column.clone(),
            name: format!("{column}{suffix}"),
            transform,
        })
    }
}

/// Refuses a table's setting that would leave the default in force.
fn check_reach(table: &str, setting: &str, settings: &Settings) -> Result<()> {
    let problem = if setting == "route-regex" {
        return Ok(());
    } else if TableName::new(table).is_ok_and(|it| it.is_pattern()) {
        "name each table, or use the `iceberg.tables.default-` setting: `{topic}` is not filled in here"
    } else if settings.boolean(&DYNAMIC) && table != table.to_lowercase() {
        "with dynamic routing, a table's name is in lower case"
    } else {
        return Ok(());
    };
    Err(Error::config(problem))
}

fn items(list: &str) -> Vec<String> {
    let items = list.split(',').map(str::trim).filter(|it| !it.is_empty());
    items.map(str::to_owned).collect()
}
