use kconv::{Encoder, Format, Params, Plugin, Plugins, Role, Setting, Side, StringConverter};

#[test]
fn a_short_name_that_fits_two_classes_is_refused() {
    let own = Plugin::sync_converter("com.example.StringConverter", &[], StringConverter::new);
    let plugins = Plugins::new().with(own);
    let error = plugins.find(Role::Converter, "String").unwrap_err();
    assert!(
        error.message().contains("com.example.StringConverter"),
        "{error}"
    );
    assert_eq!(
        plugins
            .find(Role::Converter, StringConverter::CLASS)
            .unwrap()
            .class(),
        StringConverter::CLASS
    );
}

#[test]
fn unprefixed_credentials_reach_only_the_registry_that_they_were_set_for() {
    let params = Format::Avro
        .params(Side::Key)
        .over(&Format::Avro.params(Side::Value))
        .with("schema.registry.url", "https://cloud.example")
        .with("basic.auth.user.info", "ann:hunter2")
        .with("key.converter.schema.registry.url", "https://other.example");
    let plugins = Plugins::new();
    let credentials = |side| {
        plugins
            .converter_params(side, &params)
            .unwrap()
            .1
            .get("basic.auth.user.info")
            .is_some()
    };
    assert_eq!(
        [credentials(Side::Key), credentials(Side::Value)],
        [false, true]
    );
}

#[test]
fn a_check_shows_no_secret_and_no_setting_of_another_component() {
    let params = Format::Avro
        .params(Side::Value)
        .with(
            "value.converter.schema.registry.url",
            "https://registry.example",
        )
        .with("value.converter.basic.auth.credentials.source", "USER_INFO")
        .with("value.converter.basic.auth.user.info", "ann:hunter2")
        .with("connection.password", "hunter3");
    let shown = Plugins::new().check(&params).unwrap();
    assert!(shown.get("value.converter.basic.auth.user.info").is_some());
    assert!(shown.iter().all(|(_, value)| !value.contains("hunter")));
}

#[test]
fn every_format_names_a_converter_that_gives_it_back() {
    for &format in Format::ALL {
        assert_eq!(format.name().parse::<Format>().unwrap(), format);
        assert_eq!(
            Plugins::new().format(Side::Key, &format.params(Side::Key)),
            Some(format)
        );
    }
    assert_eq!(
        Plugins::new().format(Side::Key, &Params::new().with("key.converter", "Long")),
        None
    );
}

#[test]
fn a_serializers_settings_come_with_the_unprefixed_registry_unless_they_are_a_workers() {
    let client = Params::new()
        .with("schema.registry.url", "mock://client")
        .with("auto.register.schemas", "false")
        .with("max.retries", "10");
    let avro = Format::Avro.params(Side::Value);
    let given = |params: &Params, name| {
        Plugins::new()
            .converter_params(Side::Value, params)
            .unwrap()
            .1
            .get(name)
            .is_some()
    };
    assert!(given(&avro.over(&client), "auto.register.schemas"));
    assert!(!given(&avro.over(&client), "max.retries"));
    assert!(!given(&avro.over_worker(&client), "auto.register.schemas"));
    let own = avro.with("value.converter.schema.registry.url", "mock://own");
    assert!(!given(&own.over(&client), "auto.register.schemas"));
}

#[test]
fn a_declared_setting_is_checked_even_if_the_plugin_never_reads_it() {
    let build = |_: &Params| StringConverter::new(&Params::new());
    let own = Plugin::sync_converter("Own", &[Setting::boolean("loud", "Shout.")], build);
    let params = Params::new()
        .with("value.converter", "Own")
        .with("value.converter.loud", "banana");
    let error = Encoder::with_plugins(&params, &Plugins::new().with(own)).unwrap_err();
    assert_eq!(error.setting(), Some("value.converter.loud"));
}
