//! A connector could live in another repository, so it names nothing that the other crates hide.
//!
//! The check reads tokens, which lets it see into macros, but it knows no types. So it takes any
//! `.name(` or `::name` for a hidden item of that name, unless something visible has that name too.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::tokens::{after_item, imported_names, is_name, starts_with, words};
use crate::workspace::{self, rust_files, sample};

const DECLARING: [&str; 10] = [
    "const",
    "enum",
    "fn",
    "macro_rules",
    "mod",
    "static",
    "struct",
    "trait",
    "type",
    "union",
];

/// The standard library's methods that a hidden one shares its name with.
const STANDARD: [&str; 1] = ["or"];

#[derive(Default)]
struct Names {
    hidden: BTreeSet<String>,
    visible: BTreeSet<String>,
}

#[test]
fn no_connector_names_a_hidden_item() {
    let folder = workspace::root().join("connectors");
    let (connectors, others): (Vec<_>, Vec<_>) = workspace::packages(workspace::root())
        .into_iter()
        .filter(|package| package.is_published_library())
        .partition(|package| package.folder.starts_with(&folder));
    assert!(!connectors.is_empty());
    let libraries = Vec::from_iter(others.iter().map(|it| it.folder.join("src")));
    for connector in connectors {
        let found = hidden_items_in(&connector.folder, &libraries);
        assert!(found.is_empty(), "make these public: {found:#?}");
    }
}

#[test]
fn each_way_to_name_a_hidden_item_is_found() {
    let library = "
        #[doc(hidden)] pub mod private {}
        /// Text.
        #[doc(hidden)] #[inline] pub const fn helper() {}
        #[doc(hidden)] pub use a::{b::Listed, c::Old as Renamed};
        pub struct S { #[doc(hidden)] pub field: u8 }
        impl S { #[doc(hidden)] pub fn method(&self) {} #[doc(hidden)] pub fn new() {} }
        pub trait T { #[doc(hidden)] fn provided(&self) {} }
        impl Other { pub fn new() {} }";
    for (code, expected) in [
        ("use lib::{internal::Anything, S};", Some("internal")),
        ("use lib::{S, private::X};", Some("private")),
        ("use lib::{S, Listed};", Some("Listed")),
        ("fn f() { lib::Renamed::make() }", Some("Renamed")),
        ("fn f() { print!(\"{}\", lib::helper()) }", Some("helper")),
        ("fn f(s: S) { s.method() }", Some("method")),
        ("fn f(s: S) -> u8 { s.field }", Some("field")),
        ("impl T for X { fn provided(&self) {} }", Some("provided")),
        (
            "fn f() { Other::new(); let method = \"s.method()\"; }",
            None,
        ),
        ("impl X { fn method(&self) { self.method() } }", None),
    ] {
        let folder = sample(&[("library/lib.rs", library), ("connector/lib.rs", code)]);
        let [connector, library] = ["connector", "library"].map(|it| folder.path().join(it));
        let found = hidden_items_in(&connector, &[library]);
        let names = Vec::from_iter(found.iter().map(|(_, name)| name.as_str()));
        assert_eq!(names, Vec::from_iter(expected), "{code}");
    }
}

/// Each file of a connector with each hidden name in it.
fn hidden_items_in(connector: &Path, libraries: &[PathBuf]) -> BTreeSet<(PathBuf, String)> {
    let mut names = Names::default();
    for file in libraries.iter().flat_map(|folder| rust_files(folder)) {
        names.add_library(&words(&file));
    }
    for file in rust_files(connector) {
        names.add_connector(&words(&file));
    }
    names.visible.extend(STANDARD.map(str::to_owned));
    let mut forbidden = &names.hidden - &names.visible;
    forbidden.insert("internal".to_owned());

    let mut found = BTreeSet::new();
    for file in rust_files(connector) {
        let (words, mut is_in_use) = (words(&file), false);
        for (index, word) in words.iter().enumerate().skip(1) {
            let before = words[index - 1].as_str();
            is_in_use = before == "use" || (is_in_use && word != ";");
            let is_item = is_in_use || ["::", ".", "fn"].contains(&before);
            if is_item && forbidden.contains(word) {
                found.insert((file.clone(), word.clone()));
            }
        }
    }
    found
}

impl Names {
    fn add_library(&mut self, words: &[String]) {
        let mut rest = words;
        while let Some((first, after)) = rest.split_first() {
            if starts_with(rest, &["doc", "(", "hidden", ")", "]"]) {
                let (names, after) = declared(&rest[5..]);
                self.hidden.extend(names);
                rest = after;
                continue;
            }
            let is_public = first == "pub" && !starts_with(after, &["("]);
            // A re-export does not make an item visible that is hidden where it is declared.
            if is_public && !starts_with(after, &["use"]) {
                self.visible.extend(declared(after).0);
            }
            rest = after;
        }
    }

    /// A connector's functions and fields are its own, but for the methods of traits that it
    /// implements.
    fn add_connector(&mut self, mut words: &[String]) {
        while let Some((first, after)) = words.split_first() {
            words = after;
            if first == "impl"
                && after
                    .iter()
                    .take_while(|it| *it != "{")
                    .any(|it| it == "for")
            {
                words = after_item(after);
            } else if first == "fn" {
                self.visible.extend(after.first().cloned());
            } else if starts_with(after, &[":"]) {
                self.visible.insert(first.clone());
            }
        }
    }
}

/// The names that an item, a field, a variant or a `use` declares, and the words after them.
fn declared(mut words: &[String]) -> (Vec<String>, &[String]) {
    let position = |words: &[String], end: &str| words.iter().position(|it| it == end).unwrap();
    while let Some(first) = words.first() {
        match first.as_str() {
            "#" => words = &words[position(words, "]") + 1..],
            "pub" | "async" | "unsafe" | "!" => words = &words[1..],
            "use" => return (imported_names(words), after_item(words)),
            keyword if DECLARING.contains(&keyword) => words = &words[1..],
            "impl" => break,
            name => {
                return (
                    Vec::from_iter(is_name(name).then(|| name.into())),
                    &words[1..],
                );
            }
        }
    }
    (Vec::new(), words)
}
