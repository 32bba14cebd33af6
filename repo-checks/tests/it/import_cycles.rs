//! Imports point down only: no crate has a cycle among the top-level folders of its `src/`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::tokens::{after_item, imported_names, inside, starts_with, words};
use crate::workspace::{self, sample};

/// Walks the modules of one crate, leaving out its tests.
#[derive(Default)]
struct Imports {
    src: PathBuf,
    /// The path of the module that is being read.
    module: Vec<String>,
    /// The top-level modules that have modules in files of their own.
    folders: BTreeSet<String>,
    /// Where each name that the crate's root imports comes from.
    at_root: BTreeMap<String, String>,
    /// A top-level module, the first name of a path from the root, and the module that has it.
    uses: BTreeSet<(String, String, String)>,
}

#[test]
fn no_crate_has_a_cycle_among_its_folders() {
    let mut found = Vec::new();
    for package in workspace::packages(workspace::root()) {
        for root in package.sources(&["lib", "proc-macro", "bin"]) {
            let cycles = imports_in_cycles(root).into_iter();
            found.extend(cycles.map(|import| format!("{}: {import}", package.name)));
        }
    }
    assert!(found.is_empty(), "these imports form cycles: {found:#?}");
}

#[test]
fn each_way_to_close_a_cycle_is_found() {
    for (code, is_cycle) in [
        ("use crate::{c::C, a::one::A};", true),
        ("use crate::Renamed;", true),
        ("fn f() { print!(\"{}\", crate::a::NAME); }", true),
        ("use crate::{c::{C, a}};", false),
        ("use super::super::a;", true),
        ("fn f() { crate::a::one::A::new(); }", true),
        ("use crate::c::C; use super::a;", false),
        ("#[cfg(test)] mod tests { use crate::a; }", false),
    ] {
        let folder = sample(&[
            (
                "lib.rs",
                "mod a; mod b; mod c; pub use a::one::A as Renamed;",
            ),
            ("a/mod.rs", "mod one;"),
            ("a/one.rs", "use crate::b::two::B;"),
            ("b.rs", "mod two;"),
            ("b/two.rs", code),
            ("c.rs", ""),
        ]);
        let found = imports_in_cycles(&folder.path().join("lib.rs"));
        assert_eq!(found.len(), if is_cycle { 2 } else { 0 }, "{code}");
    }
}

/// Describes each import of one folder by another from which there is a way back.
fn imports_in_cycles(root: &Path) -> Vec<String> {
    let mut imports = Imports {
        src: root.parent().unwrap().to_owned(),
        ..Imports::default()
    };
    imports.read(&words(root));

    let mut edges = BTreeMap::<(&str, &str), Vec<&str>>::new();
    for (from, name, place) in &imports.uses {
        let to = imports.at_root.get(name).unwrap_or(name);
        if from != to && imports.folders.contains(from) && imports.folders.contains(to) {
            edges.entry((from, to)).or_default().push(place);
        }
    }
    let leads_to = |start: &str, goal: &str| {
        let (mut seen, mut open) = (BTreeSet::new(), vec![start]);
        while let Some(next) = open.pop() {
            let targets = edges.keys().filter(|(from, _)| *from == next);
            open.extend(targets.map(|(_, to)| *to).filter(|to| seen.insert(*to)));
        }
        seen.contains(goal)
    };
    let in_cycles = edges.iter().filter(|((from, to), _)| leads_to(to, from));
    let described = in_cycles.map(|((from, to), places)| {
        let places = Vec::from_iter(BTreeSet::from_iter(places.iter().copied()));
        format!("{from} imports {to} in {}", places.join(", "))
    });
    described.collect()
}

impl Imports {
    fn read(&mut self, mut words: &[String]) {
        while let Some((first, after)) = words.split_first() {
            words = match first.as_str() {
                "#" if is_for_tests(after) => after_item(after),
                // `pub(in crate::a)` imports nothing.
                "pub" if starts_with(after, &["("]) => &after[inside(after).len()..],
                "mod" => {
                    self.read_module(&after[0], &after[1..]);
                    after_item(after)
                }
                "use" if self.module.is_empty() => {
                    let origin = after
                        .iter()
                        .find(|it| !["crate", "self", "::"].contains(&it.as_str()));
                    for name in imported_names(words) {
                        self.at_root.insert(name, origin.unwrap().clone());
                    }
                    after_item(after)
                }
                "crate" if starts_with(after, &["::"]) => {
                    self.add(&after[1..]);
                    after
                }
                "super" if starts_with(after, &["::"]) => {
                    let ups = words
                        .chunks(2)
                        .take_while(|it| *it == ["super", "::"])
                        .count();
                    if ups == self.module.len() {
                        self.add(&words[2 * ups..]);
                    }
                    &words[2 * ups..]
                }
                _ => after,
            };
        }
    }

    fn read_module(&mut self, name: &str, body: &[String]) {
        self.module.push(name.to_owned());
        if starts_with(body, &["{"]) {
            self.read(inside(body));
        } else if starts_with(body, &[";"]) {
            if self.module.len() > 1 {
                self.folders.insert(self.module[0].clone());
            }
            let path = self.src.join(self.module.join("/"));
            let files = [path.join("mod.rs"), path.with_extension("rs")];
            let file = files.iter().find(|it| it.exists());
            self.read(&words(
                file.unwrap_or_else(|| panic!("no file for {path:?}")),
            ));
        }
        self.module.pop();
    }

    /// `path` starts at the crate's root, with a name or with a list in braces.
    fn add(&mut self, path: &[String]) {
        let Some(from) = self.module.first() else {
            return;
        };
        let mut names = vec![&path[0]];
        if path[0] == "{" {
            let mut depth = 0;
            for pair in path[..=inside(path).len()].windows(2) {
                depth += i32::from(pair[0] == "{") - i32::from(pair[0] == "}");
                if depth == 1 && (pair[0] == "{" || pair[0] == ",") {
                    names.push(&pair[1]);
                }
            }
        }
        let place = self.module.join("::");
        let uses = names
            .into_iter()
            .map(|it| (from.clone(), it.clone(), place.clone()));
        self.uses.extend(uses);
    }
}

fn is_for_tests(attribute: &[String]) -> bool {
    starts_with(attribute, &["[", "cfg", "(", "test"])
        || starts_with(attribute, &["[", "cfg", "(", "all", "(", "test"])
}
