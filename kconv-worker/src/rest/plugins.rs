//! The routes that list plugins, describe their settings and validate a connector's.

use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use kconv::text::Quoted;
use kconv::{Error, Params, Plugins, Role, Setting, SettingKind, Support};
use serde_json::{Value, json};

use super::connectors::{Parameters, flag, type_name};
use super::reply::{ApiError, Body, Reply, reply};
use super::{Api, Shared, VERSION};
use crate::ConnectorPlugin;
use crate::config::settings::{self, CLASS, NAME};

const ROLES: [(Role, &str); 4] = [
    (Role::Converter, "converter"),
    (Role::HeaderConverter, "header_converter"),
    (Role::Transform, "transformation"),
    (Role::Predicate, "predicate"),
];

/// The headings that a UI shows settings under.
const COMMON: &str = "Common";
const OWN: &str = "Plugin";

/// A setting as a UI shows it in a form.
struct Field {
    name: String,
    group: &'static str,
    setting: Setting,
    errors: Vec<String>,
}

pub(super) async fn list(State(api): Shared, Query(query): Parameters) -> Reply {
    let catalog = &api.host().catalog;
    let mut plugins: Vec<_> = catalog
        .connectors()
        .map(|it| (it.class(), type_name(Some(it.kind()))))
        .collect();
    if flag(&query, "connectorsOnly")? == Some(false) {
        for (role, name) in ROLES {
            let with_role = catalog.plugins.iter().filter(|plugin| plugin.plays(role));
            plugins.extend(with_role.map(|plugin| (plugin.class(), name)));
        }
    }
    let described = plugins
        .iter()
        .map(|(class, kind)| json!({"class": class, "type": kind, "version": VERSION}));
    reply(StatusCode::OK, &described.collect())
}

pub(super) async fn config(State(api): Shared, Path(class): Path<String>) -> Reply {
    let catalog = &api.host().catalog;
    let other = ROLES
        .iter()
        .find_map(|(role, _)| catalog.plugins.find(*role, &class).ok());
    let table = match (catalog.connector(&class), other) {
        (Ok(connector), _) => table_of(connector),
        (_, Some(other)) => offered(OWN, other.settings()),
        (Err(error), None) => return Err(ApiError::new(StatusCode::NOT_FOUND, error.to_string())),
    };
    reply(
        StatusCode::OK,
        &(1..)
            .zip(&table)
            .map(|(order, it)| it.definition(order))
            .collect(),
    )
}

pub(super) async fn validate(State(api): Shared, Path(class): Path<String>, body: Body) -> Reply {
    let (catalog, (given, _)) = (&api.host().catalog, body.settings()?);
    let plugin = catalog.connector(&class)?;
    let named = given.get(CLASS.name()).unwrap_or(&class).trim();
    if catalog
        .connector(named)
        .map_or(true, |named| named.class() != plugin.class())
    {
        let (class, named) = (Quoted(&class), Quoted(named));
        return Err(ApiError::bad_request(format!(
            "the path names {class}, but the body {named}"
        )));
    }
    let given = given.over(&Params::new().with(CLASS.name(), plugin.class()));
    let problems = problems_in(&api, &given).await?;

    let mut fields = table_of(plugin);
    for problem in &problems {
        // A form shows errors only at fields, so one about no setting goes to the class.
        let name = problem.setting().unwrap_or(CLASS.name());
        match fields
            .iter_mut()
            .find(|field| field.name == name || field.setting.matches(name))
        {
            Some(field) => field.errors.push(problem.to_string()),
            // A converter's or a transform's setting is listed only if it is at fault.
            None => fields.push(Field {
                name: super::salts::hide(name, &Params::new()),
                errors: vec![problem.to_string()],
                ..Field::new(OWN, Setting::text("", "A setting of another plugin."))
            }),
        }
    }
    let configs = (1..).zip(&fields).map(|(order, field)| {
        let value = given
            .get(&field.name)
            .map(|value| api.secrets.hide(&field.name, value));
        json!({"definition": field.definition(order), "value": field.value(value.as_deref())})
    });
    let validation = json!({
        "name": plugin.class(),
        "error_count": problems.len(),
        "groups": [COMMON, OWN],
        "configs": configs.collect::<Value>(),
    });
    reply(StatusCode::OK, &validation)
}

/// A UI validates the settings that it has read, so hidden values are those of the stored connector.
async fn problems_in(api: &Api, given: &Params) -> Result<Vec<Error>, ApiError> {
    let stored = api.find(given.get(NAME.name()).unwrap_or_default()).await?;
    let checked = match api
        .secrets
        .restore(given, stored.as_ref().map(|it| &it.params))
    {
        Ok(params) => api.validate(&params).await.map(drop),
        Err(error) => Err(error),
    };
    Ok(checked.err().iter().flat_map(Error::problems).collect())
}

fn table_of(plugin: &ConnectorPlugin) -> Vec<Field> {
    let common = [
        settings::of_connector(plugin.kind()),
        Plugins::pipeline_settings(),
    ]
    .concat();
    let mut own = offered(OWN, plugin.settings());
    own.retain(|field| common.iter().all(|setting| setting.name() != field.name));
    offered(COMMON, &common).into_iter().chain(own).collect()
}

/// Those that a form can have a field for.
fn offered(group: &'static str, table: &[Setting]) -> Vec<Field> {
    let works = table
        .iter()
        .filter(|setting| setting.support() == Support::Implemented);
    works
        .filter(|it| !it.name().ends_with('*'))
        .map(|it| Field::new(group, *it))
        .collect()
}

impl Field {
    fn new(group: &'static str, setting: Setting) -> Self {
        Self {
            name: setting.name().to_owned(),
            group,
            setting,
            errors: Vec::new(),
        }
    }

    fn definition(&self, order: usize) -> Value {
        let Self {
            name,
            group,
            setting,
            ..
        } = self;
        let kind = match setting.kind() {
            _ if setting.is_secret() => "PASSWORD",
            SettingKind::Boolean => "BOOLEAN",
            SettingKind::Integer { max, .. } if max <= i32::MAX.into() => "INT",
            SettingKind::Integer { .. } => "LONG",
            SettingKind::List | SettingKind::Choices(_) => "LIST",
            _ => "STRING",
        };
        json!({
            "name": name,
            "type": kind,
            "required": setting.is_required(),
            "default_value": self.default(),
            "importance": if setting.is_required() { "HIGH" } else { "MEDIUM" },
            "documentation": setting.doc(),
            "group": group,
            "order_in_group": order,
            "width": "MEDIUM",
            "display_name": name,
            "dependents": [],
        })
    }

    fn value(&self, given: Option<&str>) -> Value {
        let choices = match self.setting.kind() {
            SettingKind::Choice(words) | SettingKind::Choices(words) => words,
            _ => &[],
        };
        json!({
            "name": self.name,
            "value": given.or(self.default()),
            "recommended_values": choices,
            "errors": self.errors,
            "visible": true,
        })
    }

    /// Unset, a connector's converter is the worker's, and a UI must not fill in another.
    fn default(&self) -> Option<&str> {
        self.setting
            .default_value()
            .filter(|_| !self.name.ends_with(".converter"))
    }
}
