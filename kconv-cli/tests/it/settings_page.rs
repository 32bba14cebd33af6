//! `docs/reference/settings.md` is made of the tables that the settings are declared in.

use std::fmt::Write as _;

use kconv::debezium::{Emitter, Receiver};
use kconv::registry::{Vendor, connection_settings};
use kconv::{Format, Limits, Loss, Plugin, Plugins, Role, Setting, SettingKind, Support};

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/reference/settings.md");
const UPDATE: &str = "KCONV_UPDATE_DOCS";

const OPENING: &str = "\
# Settings

This page is generated from the tables that the code reads. The names and defaults are Java's, unless Java lacks the
setting or the table gives Java's default too. A secret one appears in no message.
`kconv check FILE` shows what is in effect.

A converter's settings stand under `key.converter.`, `value.converter.` or `header.converter.`; a transform's under
`transforms.ALIAS.`, beside `type`, `predicate` and `negate`; a predicate's under `predicates.ALIAS.`, beside `type`.
";

#[derive(Default)]
struct Page(String);

impl Page {
    fn section(&mut self, heading: &str, settings: impl IntoIterator<Item = Setting>) {
        let settings: Vec<_> = settings.into_iter().collect();
        let with = |support| {
            settings
                .iter()
                .filter(move |setting| setting.support() == support)
        };
        write!(self.0, "\n{heading}\n").unwrap();
        if with(Support::Implemented).next().is_some() {
            self.0 += "\n| Setting | Takes | Default | Effect |\n| --- | --- | --- | --- |\n";
            self.0.extend(with(Support::Implemented).map(row));
        }
        if with(Support::Refused).next().is_some() {
            self.0 += "\n| Refused, unless at its default | Why, or what to do |\n| --- | --- |\n";
            self.0.extend(
                with(Support::Refused)
                    .map(|it| format!("| {} | {} |\n", names(it), cell(it.doc()))),
            );
        }
        let ignored: Vec<_> = with(Support::Ignored)
            .map(|setting| format!("`{}`", setting.name()))
            .collect();
        if !ignored.is_empty() {
            write!(
                self.0,
                "\nAccepted, and without effect here: {}.\n",
                ignored.join(", ")
            )
            .unwrap();
        }
    }

    /// A section for each plugin that has settings besides `shared`. `$Key` stands for `$Value` too.
    fn plugins<'a>(&mut self, plugins: impl Iterator<Item = &'a Plugin>, shared: &[Setting]) {
        for plugin in plugins.filter(|plugin| !plugin.class().ends_with("$Value")) {
            let own: Vec<_> = without(plugin.settings(), shared).collect();
            if !own.is_empty() {
                let class = plugin.class().replace("$Key", "$Key` and `$Value");
                self.section(&format!("### `{class}`"), own);
            }
        }
    }
}

fn without<'a>(
    settings: &'a [Setting],
    others: &'a [Setting],
) -> impl Iterator<Item = Setting> + 'a {
    settings
        .iter()
        .copied()
        .filter(|setting| !others.iter().any(|other| row(other) == row(setting)))
}

fn row(setting: &Setting) -> String {
    let takes = match setting.kind() {
        SettingKind::Boolean => "boolean".to_owned(),
        SettingKind::Integer { .. } => "integer".to_owned(),
        SettingKind::List => "list".to_owned(),
        SettingKind::Choice(words) => choices(words),
        SettingKind::Choices(words) => format!("a list of {}", choices(words)),
        _ if setting.is_secret() => "secret".to_owned(),
        _ => "text".to_owned(),
    };
    let default = match setting.default_value() {
        _ if setting.is_required() => "required".to_owned(),
        Some("") | None => String::new(),
        Some(default) => format!("`{default}`"),
    };
    let default = match setting.java_default() {
        Some((java, Loss::NONE)) => format!("{default}; Java's is `{java}`"),
        Some((java, kind)) => format!("{default}; Java's `{java}` under `allow.loss={kind}`"),
        None => default,
    };
    format!(
        "| {} | {takes} | {} | {} |\n",
        names(setting),
        cell(&default),
        cell(setting.doc())
    )
}

/// Classes of one package are listed by their simple names.
fn choices(words: &[&str]) -> String {
    let listed = format!("`{}`", words.join("`, `"));
    match words[0].rsplit_once('.') {
        Some((package, _)) if words.iter().all(|word| word.starts_with(package)) => {
            format!(
                "a class of `{package}`: {}",
                listed.replace(&format!("{package}."), "")
            )
        }
        _ => listed,
    }
}

fn names(setting: &Setting) -> String {
    let all = [setting.name()]
        .into_iter()
        .chain(setting.aliases().iter().copied());
    all.map(|name| format!("`{name}`"))
        .collect::<Vec<_>>()
        .join("<br>")
}

fn cell(text: &str) -> String {
    text.replace('|', "\\|")
}

fn generate() -> String {
    let (plugins, mut page) = (Plugins::new(), Page(OPENING.to_owned()));
    page.section(
        "## A connector",
        without(&Plugins::pipeline_settings(), Limits::SETTINGS),
    );
    page.section("## Limits", Limits::SETTINGS.iter().copied());
    let for_all = [Limits::SETTINGS, &[Loss::SETTING]].concat();
    let mut shared = for_all.clone();

    let connection: Vec<_> = connection_settings().collect();
    page.section("## Reaching a registry", without(&connection, &shared));
    shared.extend(connection);
    let [avro, json_schema, protobuf] =
        [Format::Avro, Format::JsonSchema, Format::Protobuf].map(|format| {
            plugins
                .find(Role::Converter, format.class())
                .unwrap()
                .settings()
        });
    let only_some: Vec<_> = without(avro, json_schema)
        .chain(without(avro, protobuf))
        .collect();
    let of_all_three: Vec<_> = without(avro, &[&shared[..], &only_some].concat()).collect();
    page.section(
        "## Avro, JSON Schema and Protobuf alike",
        of_all_three.iter().copied(),
    );
    shared.extend(of_all_three);

    let is_converter =
        |plugin: &&Plugin| plugin.plays(Role::Converter) || plugin.plays(Role::HeaderConverter);
    page.section("## Converters", []);
    let has_no_vendor = |plugin: &&Plugin| Vendor::of_class(plugin.class()).is_none();
    page.plugins(
        plugins.iter().filter(is_converter).filter(has_no_vendor),
        &shared,
    );
    for vendor in [Vendor::Apicurio, Vendor::Glue] {
        let heading = format!(
            "### {vendor}\n\nIts converters also take [some of the settings above](apicurio-and-glue.md#shared-settings)."
        );
        page.section(&heading, vendor.settings().iter().copied());
    }
    page.section("### Avro container files", [kconv::avro::blocks::CODEC]);
    page.section("## Transforms and predicates", []);
    page.plugins(
        plugins.iter().filter(|plugin| !is_converter(plugin)),
        &for_all,
    );
    page.section(
        "## Emitting Debezium's messages",
        without(&Emitter::all_settings(), &for_all),
    );
    page.section(
        "## Receiving Debezium's messages",
        without(Receiver::SETTINGS, &[Loss::SETTING]),
    );
    for (heading, settings) in kconv_worker::internal::TABLES {
        page.section(&format!("## {heading}"), settings.iter().copied());
    }
    page.section("## Connectors", []);
    #[cfg(feature = "postgres")]
    page.section(
        &format!("### `{}`", kconv_postgres::CLASS),
        without(
            kconv_postgres::plugin().settings(),
            &Emitter::all_settings(),
        ),
    );
    for plugin in kconv_worker::Worker::new().connectors() {
        let own = without(plugin.settings(), &for_all);
        page.section(&format!("### `{}`", plugin.class()), own);
    }
    #[cfg(feature = "kafka")]
    mirror_maker(&mut page);
    #[cfg(feature = "iceberg")]
    {
        let sink = kconv_iceberg::sink();
        let heading = format!("### `{}`", sink.class());
        page.section(&heading, sink.settings().iter().copied());
        page.plugins(kconv_iceberg::transforms().iter().take(1), &[]);
    }
    page.0
}

/// Each connector's section leaves out what an earlier section has.
#[cfg(feature = "kafka")]
fn mirror_maker(page: &mut Page) {
    use kconv_mirror::{checkpoint, heartbeat, source};
    let mut shared = Vec::new();
    for (heading, other) in [
        ("### All of MirrorMaker's connectors", heartbeat()),
        ("### MirrorMaker's source and checkpoints", checkpoint()),
    ] {
        let mut common = source().settings().to_vec();
        common.retain(|it| other.settings().contains(it) && !shared.contains(it));
        page.section(heading, common.iter().copied());
        shared.extend(common);
    }
    for plugin in [source(), checkpoint(), heartbeat()] {
        let own = without(plugin.settings(), &shared);
        page.section(&format!("### `{}`", plugin.class()), own);
    }
}

#[test]
#[cfg_attr(
    not(all(feature = "kafka", feature = "iceberg")),
    ignore = "the page has every connector"
)]
fn the_page_is_current() {
    if std::env::var_os(UPDATE).is_some() {
        std::fs::write(PATH, generate()).unwrap();
    }
    assert!(
        std::fs::read_to_string(PATH).unwrap() == generate(),
        "run this test with {UPDATE}=1"
    );
}
