//! A plugin's settings as the fields of a form, in the JSON of Java's `ConfigInfos`.

use std::collections::HashMap;

use kconv::{Params, Plugin, Plugins, Role, Setting, SettingKind, Support};
use serde_json::{Value, json};

use super::labels::{self, COMMON, OTHER, display_name, known_group, own_group};
use crate::ConnectorPlugin;
use crate::config::settings;

const TYPE: Setting = Setting::text("type", "Its class.").required();
const PREDICATE: Setting = Setting::text("predicate", "Apply it only where this one matches.");
const NEGATE: Setting = Setting::boolean(
    "negate",
    "Apply it only where the predicate does not match.",
)
.with_default("false");
const UNDECLARED: Setting = Setting::text("", "A setting that has no field of its own.");
/// Each alias brings dozens of fields, so a request must not choose the size of its reply.
const MOST_ALIASES: usize = 100;

/// The fields for some settings. The converters and transforms that those name add their own.
pub(super) struct Form<'a> {
    plugins: &'a Plugins,
    /// As they may be shown.
    given: &'a Params,
    fields: Vec<Field>,
    /// The index of the field that has each name, main or other.
    by_name: HashMap<String, usize>,
}

struct Field {
    name: String,
    setting: Setting,
    display_name: String,
    group: String,
    /// Whether it belongs to a converter or a transform, and not to the connector.
    is_nested: bool,
    is_class: bool,
    is_visible: bool,
    given: Option<String>,
    recommended: Vec<String>,
    dependents: Vec<String>,
    errors: Vec<String>,
}

impl<'a> Form<'a> {
    pub(super) fn of_connector(
        connector: &ConnectorPlugin,
        plugins: &'a Plugins,
        given: &'a Params,
    ) -> Self {
        let mut form = Self::empty(plugins, given);
        let common = [
            settings::of_connector(connector.kind()),
            Plugins::pipeline_settings(),
        ];
        for setting in common.iter().flatten() {
            form.add("", setting, known_group(setting.name()).unwrap_or(COMMON));
        }
        form.add_own(connector.settings());
        form.add_converters();
        form.add_chain("transforms", Role::Transform);
        form.add_chain("predicates", Role::Predicate);
        form.link_switches();
        form
    }

    /// For a converter, a transform or a predicate alone.
    pub(super) fn of_plugin(plugin: &Plugin, plugins: &'a Plugins, given: &'a Params) -> Self {
        let mut form = Self::empty(plugins, given);
        form.add_own(plugin.settings());
        form.link_switches();
        form
    }

    /// A form shows errors only at fields, so a setting that has none gets one.
    pub(super) fn add_error(&mut self, name: &str, error: String) {
        let known = self.by_name.get(name).copied();
        let index = known.unwrap_or_else(|| self.push(name.to_owned(), name, UNDECLARED, OTHER));
        self.fields[index].errors.push(error);
    }

    pub(super) fn definitions(&self) -> Value {
        let groups = self.groups();
        let fields = groups.iter().flat_map(|fields| (1..).zip(fields));
        fields.map(|(order, it)| it.definition(order)).collect()
    }

    pub(super) fn validation(&self, class: &str) -> Value {
        let groups = self.groups();
        let fields = groups.iter().flat_map(|fields| (1..).zip(fields));
        let configs = fields
            .map(|(order, it)| json!({"definition": it.definition(order), "value": it.value()}));
        json!({
            "name": class,
            "error_count": self.fields.iter().map(|it| it.errors.len()).sum::<usize>(),
            "groups": Vec::from_iter(groups.iter().map(|fields| &fields[0].group)),
            "configs": configs.collect::<Value>(),
        })
    }

    fn empty(plugins: &'a Plugins, given: &'a Params) -> Self {
        Self {
            plugins,
            given,
            fields: Vec::new(),
            by_name: HashMap::new(),
        }
    }

    /// The fields of each group, in the order of the form. No group is empty.
    fn groups(&self) -> Vec<Vec<&Field>> {
        let mut groups: Vec<Vec<&Field>> = Vec::new();
        for field in &self.fields {
            match groups.iter_mut().find(|it| it[0].group == field.group) {
                Some(fields) => fields.push(field),
                None => groups.push(vec![field]),
            }
        }
        groups.sort_by_key(|fields| labels::rank(&fields[0].group));
        groups
    }

    fn add_own(&mut self, table: &[Setting]) {
        let mut table = table.to_vec();
        table.retain(|it| works(it) && !self.by_name.contains_key(it.name()));
        // A connector may read its converters' settings, which have their fields with those.
        table.retain(|it| !it.name().contains(".converter."));
        let start = labels::shared_start(&table);
        let names = Vec::from_iter(table.iter().map(|it| &it.name()[start.len()..]));
        for (setting, name) in table.iter().zip(&names) {
            if let Some(field) = self.add("", setting, &own_group(name, &names)) {
                field.display_name = display_name(name);
            }
        }
    }

    fn add_converters(&mut self) {
        for index in 0..self.fields.len() {
            let name = self.fields[index].setting.name();
            let role = match name.strip_suffix(".converter") {
                Some(side) if side.ends_with("header") => Role::HeaderConverter,
                Some(_) => Role::Converter,
                None => continue,
            };
            self.add_chosen(index, role, &format!("{name}."), &display_name(name));
        }
    }

    /// Adds a group for each alias that the setting `list` names.
    fn add_chain(&mut self, list: &str, role: Role) {
        for alias in self.aliases(list) {
            let prefix = format!("{list}.{alias}.");
            let group = format!("{}: {alias}", display_name(list));
            let index = self.fields.len();
            if self.add(&prefix, &TYPE, &group).is_none() {
                continue;
            }
            let class = self.fields[index].name.clone();
            self.fields[self.by_name[list]].dependents.push(class);
            self.add_chosen(index, role, &prefix, &group);
            if role == Role::Transform {
                let predicates = self.aliases("predicates");
                if let Some(field) = self.add(&prefix, &PREDICATE, &group) {
                    field.recommended = predicates.into_iter().map(str::to_owned).collect();
                }
                self.add(&prefix, &NEGATE, &group);
            }
        }
    }

    fn aliases(&self, list: &str) -> Vec<&'a str> {
        let items = self.given.get(list).unwrap_or_default().split(',');
        let aliases = items.map(str::trim).filter(|it| !it.is_empty());
        aliases.take(MOST_ALIASES).collect()
    }

    /// Lets the field at `index` choose among the classes of a role, and adds the settings of the
    /// one that it names.
    fn add_chosen(&mut self, index: usize, role: Role, prefix: &str, group: &str) {
        let (plugins, first_added) = (self.plugins, self.fields.len());
        let class = self.fields[index].given.as_deref();
        let chosen = class.and_then(|it| plugins.find(role, it.trim()).ok());
        let shared = Plugins::pipeline_settings();
        for setting in chosen.into_iter().flat_map(Plugin::settings) {
            // A limit that the connector has a field for holds for its plugins too.
            let is_given = (self.given.get(&format!("{prefix}{}", setting.name()))).is_some();
            if is_given || !shared.contains(setting) {
                self.add(prefix, setting, group);
            }
        }
        let added = Vec::from_iter(self.fields[first_added..].iter().map(|it| it.name.clone()));
        let classes = plugins.iter().filter(|it| it.plays(role));
        let field = &mut self.fields[index];
        field.is_class = true;
        field.dependents = added;
        field.recommended = classes.map(|it| it.class().to_owned()).collect();
        field.recommended.sort_unstable();
    }

    /// `X.enabled` has the other settings under `X.` as dependents, and hides them while it is off.
    fn link_switches(&mut self) {
        for index in 0..self.fields.len() {
            let Some(stem) = self.fields[index].switched_stem() else {
                continue;
            };
            let is_on = self.fields[index].is_true();
            let mut dependents = Vec::new();
            for (other, field) in self.fields.iter_mut().enumerate() {
                if other != index && field.name.starts_with(&stem) {
                    field.is_visible &= is_on;
                    dependents.push(field.name.clone());
                }
            }
            self.fields[index].dependents = dependents;
        }
    }

    /// Gives the field, if it is new. A family has none itself, but one for each member that is set.
    fn add(&mut self, prefix: &str, setting: &Setting, group: &str) -> Option<&mut Field> {
        let name = format!("{prefix}{}", setting.name());
        if !works(setting) || self.by_name.contains_key(&name) {
            return None;
        }
        if name.ends_with('*') {
            self.add_members(prefix, setting, group);
            return None;
        }
        let index = self.push(name, setting.name(), *setting, group);
        let field = &mut self.fields[index];
        field.is_nested = !prefix.is_empty();
        for alias in setting.aliases().iter().map(|it| format!("{prefix}{it}")) {
            let value = self.given.get(&alias).map(str::to_owned);
            field.given = field.given.take().or(value);
            self.by_name.entry(alias).or_insert(index);
        }
        Some(field)
    }

    fn add_members(&mut self, prefix: &str, family: &Setting, group: &str) {
        for (name, _) in self.given.iter() {
            let member = name.strip_prefix(prefix).filter(|it| family.matches(it));
            if let Some(member) = member.filter(|_| !self.by_name.contains_key(name)) {
                self.push(name.to_owned(), member, *family, group);
            }
        }
    }

    fn push(&mut self, name: String, short_name: &str, setting: Setting, group: &str) -> usize {
        let words = match setting.kind() {
            SettingKind::Choice(words) | SettingKind::Choices(words) => words,
            _ => &[],
        };
        let index = self.fields.len();
        self.by_name.insert(name.clone(), index);
        self.fields.push(Field {
            given: self.given.get(&name).map(str::to_owned),
            name,
            setting,
            display_name: display_name(short_name),
            group: group.to_owned(),
            is_nested: false,
            is_class: false,
            is_visible: true,
            recommended: words.iter().map(|it| (*it).to_owned()).collect(),
            dependents: Vec::new(),
            errors: Vec::new(),
        });
        index
    }
}

impl Field {
    fn definition(&self, order: usize) -> Value {
        json!({
            "name": self.name,
            "type": self.type_name(),
            "required": self.setting.is_required(),
            "default_value": self.default(),
            "importance": self.importance(),
            "documentation": self.setting.doc(),
            "group": self.group,
            "order_in_group": order,
            "width": if self.is_class { "LONG" } else { labels::width(&self.setting) },
            "display_name": self.display_name,
            "dependents": self.dependents,
        })
    }

    fn value(&self) -> Value {
        json!({
            "name": self.name,
            "value": self.given.as_deref().or(self.default()),
            "recommended_values": self.recommended,
            "errors": self.errors,
            "visible": self.is_visible || self.given.is_some() || !self.errors.is_empty(),
        })
    }

    fn type_name(&self) -> &'static str {
        match self.setting.kind() {
            _ if self.is_class => "CLASS",
            _ if self.setting.is_secret() => "PASSWORD",
            SettingKind::Boolean => "BOOLEAN",
            SettingKind::Integer { max, .. } if max <= i32::MAX.into() => "INT",
            SettingKind::Integer { .. } => "LONG",
            SettingKind::List | SettingKind::Choices(_) => "LIST",
            _ => "STRING",
        }
    }

    fn importance(&self) -> &'static str {
        match labels::is_essential(&self.setting) {
            true => "HIGH",
            false if self.is_nested || self.name.starts_with("limits.") => "LOW",
            false => "MEDIUM",
        }
    }

    /// Unset, a connector's converter is the worker's, and a UI must not fill in another.
    fn default(&self) -> Option<&str> {
        self.setting.default_value().filter(|_| !self.is_class)
    }

    fn is_true(&self) -> bool {
        let value = self.given.as_deref().or(self.default());
        value.is_some_and(|it| it.trim().eq_ignore_ascii_case("true"))
    }

    /// `errors.log.` for `errors.log.enable`.
    fn switched_stem(&self) -> Option<String> {
        let (stem, last_part) = self.name.rsplit_once('.')?;
        let is_boolean = self.setting.kind() == SettingKind::Boolean;
        (is_boolean && matches!(last_part, "enable" | "enabled")).then(|| format!("{stem}."))
    }
}

fn works(setting: &Setting) -> bool {
    setting.support() == Support::Implemented
}
