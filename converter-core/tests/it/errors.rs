use std::error::Error as _;
use std::io;

use converter_core::{
    Error, ErrorKind, Params, Plugin, Role, Setting, Side, SimpleHeaderConverter,
};

use crate::support::complaint;

#[test]
fn an_error_is_one_pointer() {
    assert_eq!(size_of::<converter_core::Result<()>>(), size_of::<usize>());
}

#[test]
fn the_text_has_the_place_but_neither_contents_nor_control_characters() {
    let error = Error::data("bad")
        .with_content("hunter2")
        .in_field("a\x1b[2J")
        .at_index(3);
    let error = error.in_field("rows").context("inner").context("outer");
    assert_eq!(
        format!("{error:?}"),
        r"Data error: outer: inner: field `rows[3].a\u{1b}[2J`: bad"
    );
    assert_eq!(error.content(), Some("hunter2"));
}

#[test]
fn the_text_leaves_out_the_middle_of_a_long_path() {
    let nested = |levels| {
        let error = Error::data("bad").in_field("leaf");
        (0..levels)
            .fold(error, |it, _| it.at_index(0))
            .in_field("root")
    };
    let zeros = |count| "[0]".repeat(count);
    let whole = format!("field `root{}.leaf`: bad", zeros(14));
    assert_eq!(nested(14).to_string(), whole);
    let cut = format!("field `root{0}…{0}.leaf`: bad", zeros(7));
    assert_eq!(nested(128).to_string(), cut);
    assert_eq!(nested(128).path(), Some(format!("root{}.leaf", zeros(128))));
}

#[test]
fn changing_a_clone_leaves_the_original() {
    let original = Error::data("bad");
    assert_eq!(original.clone().in_field("a").path().as_deref(), Some("a"));
    assert_eq!(original.path(), None);
}

#[test]
fn joined_errors_are_flat_and_distinct() {
    let join = |names: [&str; 2]| Error::all(names.map(Error::config)).unwrap_err();
    let all = Error::all([join(["a", "b"]), join(["b", "c"])])
        .unwrap_err()
        .context("file");
    assert_eq!(all.to_string(), "file: a\nfile: b\nfile: c");
    assert_eq!(all.problems().count(), 3);
    assert!(Error::all([]).is_ok());
}

#[test]
fn an_error_keeps_its_kind_through_io() {
    assert_eq!(
        Error::from(io::Error::other(Error::data("bad"))).kind(),
        ErrorKind::Data
    );
    assert_eq!(Error::from(io::Error::other("full")).kind(), ErrorKind::Io);
}

#[test]
fn a_plugin_is_built_only_in_its_roles() {
    for plugin in Plugin::basic_converters() {
        plugin.build_header_converter(&Params::new()).unwrap();
        let converter = plugin.build_converter(Side::Key, &Params::new());
        assert_eq!(
            plugin.plays(Role::Converter),
            plugin.class() != SimpleHeaderConverter::CLASS
        );
        assert_eq!(converter.is_ok(), plugin.plays(Role::Converter));
        assert!(complaint(plugin.build_transform(&Params::new())).ends_with("is no transform"));
    }
}

#[test]
fn the_cause_of_an_io_error_is_its_source() {
    let folder = tempfile::tempdir().unwrap();
    let error = Params::load(folder.path().join("missing"))
        .unwrap_err()
        .context("starting");
    let cause = error.source().unwrap().downcast_ref::<io::Error>().unwrap();
    assert_eq!(cause.kind(), io::ErrorKind::NotFound);
    assert!(Error::data("bad").source().is_none());
    assert!(std::panic::catch_unwind(|| error.kind()).is_ok());
}

#[test]
fn a_source_shows_nothing_that_the_text_leaves_out() {
    let not_utf8 = String::from_utf8(vec![0xff, 77, 77]).unwrap_err();
    let wrapped = io::Error::new(io::ErrorKind::InvalidData, not_utf8);
    assert!(format!("{wrapped:?}").contains("77"));
    let error = Error::from(wrapped);
    assert_eq!(
        format!("{:?}", error.source().unwrap()),
        "Kind(InvalidData)"
    );

    let error = Error::io("failed").with_source("the cause");
    assert_eq!(format!("{error} | {error:?}"), "failed | Io error: failed");
}

#[test]
fn a_builder_gets_settings_that_are_checked() {
    const SIZE: Setting = Setting::integer("size", "A size.").with_default("7");
    let plugin = Plugin::converter_with_settings("Sized", &[SIZE], |side, settings| {
        Err::<SimpleHeaderConverter, _>(Error::config(format!("{side:?} {}", settings.size(&SIZE))))
    });
    let build = |params| complaint(plugin.build_converter(Side::Key, &params));
    assert_eq!(build(Params::new()), "Key 7");
    assert_eq!(build(Params::new().with("size", " 9")), "Key 9");
    assert!(build(Params::new().with("size", "nine")).starts_with("`size`: expected"));
}
