//! The manual's commands work as they stand.
#![cfg(unix)]

use std::path::Path;

use kconv_test_servers::Page;

fn page(path: &str) -> Page {
    Page::read(path, Path::new(env!("CARGO_BIN_EXE_kconv")))
}

/// Runs a page's `sh` blocks beside the samples. Its other fences need a server.
fn run_commands_of(path: &str) -> String {
    // What a page has for cargo is to run examples, which are tests of their own.
    page(path).in_clone().with_program("cargo", "").run()
}

#[test]
fn the_readmes_first_command_prints_what_it_shows() {
    let binary = [("cargo run -q -p kconv-cli --", "kconv".to_owned())];
    let readme = page("README.md").section("Try it");
    readme.replacing(&binary).in_clone().run();
}

#[test]
fn getting_started_prints_what_it_shows() {
    page("docs/guides/getting-started.md").run();
}

#[test]
fn the_command_lines_page_ends_with_registered_schemas() {
    assert!(run_commands_of("docs/reference/command-line.md").contains("rows.orders-value: id "));
}

#[test]
fn the_debezium_page_gets_its_rows_back() {
    assert!(
        run_commands_of("docs/reference/debezium.md").contains(r#""type":"character varying(80)""#)
    );
}

#[test]
fn the_capture_page_gives_a_message() {
    assert!(run_commands_of("docs/reference/capture.md").contains(r#""value":"\"hello\"""#));
}

#[test]
#[cfg(feature = "postgres")]
fn the_compose_example_passes_its_checks() {
    assert!(run_commands_of("docs/reference/containers.md").contains("topic.prefix=shop\n"));
}

#[test]
fn the_formats_pages_get_their_values_back() {
    for page in [
        "docs/reference/json.md",
        "docs/reference/json-schema.md",
        "docs/reference/protobuf.md",
    ] {
        assert_eq!(run_commands_of(page), "7\n", "{page}");
    }
    assert_eq!(
        run_commands_of("docs/reference/avro.md").lines().count(),
        1000
    );
}

#[test]
#[cfg(feature = "parquet")]
fn the_arrow_page_gets_its_messages_back() {
    assert_eq!(
        run_commands_of("docs/reference/arrow.md").lines().count(),
        1085
    );
}
