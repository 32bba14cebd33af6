//! The manual's commands work as they stand.
#![cfg(unix)]

use std::path::Path;

use crate::support::Sandbox;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// Runs a page's `sh` blocks one after another, beside a link to the samples. Other fences need a server.
fn run_commands_of(page: &str) -> String {
    let text = std::fs::read_to_string(Path::new(ROOT).join(page)).unwrap();
    let blocks = text
        .split("```sh\n")
        .skip(1)
        .map(|block| block.split("```").next().unwrap());
    let script = blocks
        .collect::<String>()
        .replace("cargo run -q -p kconv-cli --", "kconv");
    // What is left for cargo is to install the binary and to run these tests.
    let script = format!("cargo() {{ :; }}\nset -exo pipefail\n{script}");

    let sandbox = Sandbox::new();
    std::os::unix::fs::symlink(Path::new(ROOT).join("examples"), sandbox.path("examples")).unwrap();
    sandbox.shell(&script).ok()
}

#[test]
fn the_readme_shows_avro() {
    assert!(run_commands_of("README.md").contains(r#""value":{"base64":"A"#));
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

#[test]
fn every_link_leads_to_a_file() {
    let folders = ["docs", "docs/reference"].map(|folder| Path::new(ROOT).join(folder));
    let entries = folders.iter().flat_map(|it| it.read_dir().unwrap());
    let pages = entries.map(|entry| entry.unwrap().path());
    let pages = pages.filter(|page| page.extension().is_some_and(|extension| extension == "md"));
    for page in pages.chain([Path::new(ROOT).join("README.md")]) {
        let text = std::fs::read_to_string(&page).unwrap();
        let targets = text
            .split("](")
            .skip(1)
            .map(|link| link.split([')', '#']).next().unwrap());
        for target in targets.filter(|target| !target.is_empty() && !target.contains("://")) {
            assert!(
                page.with_file_name(target).exists(),
                "{} links to {target}",
                page.display()
            );
        }
    }
}
