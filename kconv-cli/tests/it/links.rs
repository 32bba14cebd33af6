//! The manual's links lead somewhere, and its index has every page.

use std::fs;
use std::path::{Path, PathBuf};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

fn pages_in(folders: &[&str]) -> Vec<PathBuf> {
    let entries = (folders.iter()).flat_map(|it| Path::new(ROOT).join(it).read_dir().unwrap());
    let files = entries.map(|entry| entry.unwrap().path());
    Vec::from_iter(files.filter(|file| file.extension().is_some_and(|it| it == "md")))
}

/// A page without its fenced blocks.
fn prose(page: &Path) -> String {
    let text = fs::read_to_string(page).unwrap();
    text.split("```").step_by(2).collect()
}

/// The targets of a page's links within the repository.
fn links(page: &Path) -> Vec<String> {
    let prose = prose(page);
    let targets = (prose.split("](").skip(1)).map(|link| link.split(')').next().unwrap());
    Vec::from_iter(targets.filter(|it| !it.contains("://")).map(str::to_owned))
}

/// The anchors that GitHub makes of a page's headings.
fn anchors(page: &Path) -> Vec<String> {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase();
        let words = words.replace(|it: char| !it.is_alphanumeric() && !" -_".contains(it), "");
        words.replace(' ', "-")
    };
    let prose = prose(page);
    Vec::from_iter(prose.lines().filter(|it| it.starts_with('#')).map(anchor))
}

fn leads_somewhere(page: &Path, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = match file {
        "" => page.to_owned(),
        _ => page.with_file_name(file),
    };
    target.exists() && (anchor.is_empty() || anchors(&target).iter().any(|it| it == anchor))
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let mut broken = Vec::new();
    for page in pages_in(&[".", "docs", "docs/guides", "docs/reference", "examples"]) {
        let links = links(&page).into_iter();
        let links = links.filter(|link| !leads_somewhere(&page, link));
        broken.extend(links.map(|link| format!("{}: {link}", page.display())));
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_index_lists_every_page() {
    let index = Path::new(ROOT).join("docs/README.md");
    let listed = Vec::from_iter(links(&index).iter().map(|it| index.with_file_name(it)));
    let mut missing = pages_in(&["docs", "docs/guides", "docs/reference"]);
    missing.retain(|page| *page != index && !listed.contains(page));
    assert!(missing.is_empty(), "{missing:#?}");
}
