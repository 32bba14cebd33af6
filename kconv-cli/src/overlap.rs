//! Refusing a command that would write to a file that it also reads, under whatever name.

use std::path::{Path, PathBuf};

use clap::ArgMatches;
use kconv::{Error, Format, Params, Result};
use same_file::Handle;

use crate::output::{Destination, regular_file};
use crate::sides::{REGISTRY_URL, registry_folder};

/// The arguments that name a file to write. Every other path is of one to read.
const WRITTEN: [&str; 2] = ["output", "dead_letters"];

/// What a `file:` registry keeps in its folder.
const REGISTRY_PARTS: [&str; 6] = [
    "index.json",
    "level.json",
    "schemas",
    "ids",
    "subjects",
    ".lock",
];

/// Compares all the files that a command's arguments name, and its standard input and output.
pub(crate) fn check_arguments(mut arguments: &ArgMatches) -> Result<()> {
    while let Some((_, inner)) = arguments.subcommand() {
        arguments = inner;
    }
    let [output, dead_letters] = WRITTEN.map(|id| values::<PathBuf>(arguments, id).next());
    let output = output.map_or(Path::new("-"), PathBuf::as_path);

    let ids = arguments
        .ids()
        .map(clap::Id::as_str)
        // Files are found by the type of their arguments, so a new `PathBuf` argument is covered
        // too.
        .filter(|id| !WRITTEN.contains(id));
    let paths = ids
        .flat_map(|id| values::<PathBuf>(arguments, id))
        .map(PathBuf::as_path);
    let sides = ["from", "to"]
        .into_iter()
        .flat_map(|id| values::<String>(arguments, id));
    let settings = sides
        .filter(|side| side.parse::<Format>().is_err())
        .map(Path::new);
    let references = values::<(String, PathBuf)>(arguments, "reference").map(|(_, path)| &**path);
    let read: Vec<_> = paths
        .chain(settings)
        .chain(references)
        .chain([Path::new("-")])
        .collect();

    check(output, &read)?;
    let Some(dead_letters) = dead_letters else {
        return Ok(());
    };
    check(dead_letters, &read)?;
    if is_one_file(output, dead_letters) {
        return Err(Error::config(
            "the output and --dead-letters are the same file",
        ));
    }
    Ok(())
}

/// Compares a file to write with those that settings name: key stores, those of placeholders, and
/// those of a registry.
pub(crate) fn check_settings(written: &Path, sides: &[&Params]) -> Result<()> {
    let mut read = Vec::new();
    for (name, value) in sides.iter().flat_map(|params| params.iter()) {
        if name.ends_with(REGISTRY_URL)
            && let Some(folder) = registry_folder(value)
        {
            check_registry(written, &folder)?;
            // This also finds the index as a redirected standard output, or under a hard link.
            read.push(folder.join(REGISTRY_PARTS[0]));
        }
        if name.ends_with(".location") {
            read.push(PathBuf::from(value.trim()));
        }
        for placeholder in value
            .split("${")
            .skip(1)
            .filter_map(|rest| rest.split('}').next())
        {
            // `${file:PATH:KEY}` reads PATH, and `${dir:PATH:FILE}` a file in it.
            if let [_, path, key] = placeholder.splitn(3, ':').collect::<Vec<_>>()[..] {
                read.extend([path.into(), Path::new(path).join(key)]);
            }
        }
    }
    check(written, &read)
}

/// Only the registry's own files are refused, since `file:.` shares its folder with others.
fn check_registry(written: &Path, folder: &Path) -> Result<()> {
    let is_part = |file: &Path| {
        REGISTRY_PARTS
            .iter()
            .any(|part| file.starts_with(folder.join(part)))
    };
    match Destination::of(written) {
        Ok(Destination::File(file)) if is_part(&file) => Err(Error::config(format!(
            "{} belongs to the schema registry",
            written.display()
        ))
        .with_help("write to another file")),
        _ => Ok(()),
    }
}

/// Compares a file to write with some that are read.
pub(crate) fn check(written: &Path, read: &[impl AsRef<Path>]) -> Result<()> {
    let Some(file) = regular_file(written, Handle::stdout) else {
        return Ok(());
    };
    let is_written = |path: &&Path| regular_file(path, Handle::stdin).as_ref() == Some(&file);
    let Some(read) = read.iter().map(AsRef::as_ref).find(is_written) else {
        return Ok(());
    };
    let name = [written, read].into_iter().find(|&path| path != "-");
    let name = name
        .unwrap_or(Path::new("the file at standard input"))
        .display();
    Err(Error::config(format!("{name} is both read and written"))
        .with_help("write to another file"))
}

/// Two streams may be joined on purpose, as by `2>&1`, but a file that is named would lose one.
fn is_one_file(output: &Path, dead_letters: &Path) -> bool {
    let files = [output, dead_letters].map(|path| regular_file(path, Handle::stdout));
    match [output, dead_letters].map(Destination::of) {
        // A file that does not exist yet has no handle, and can only be compared by its path.
        [Ok(Destination::File(one)), Ok(Destination::File(other))] if one == other => true,
        [Ok(Destination::File(_)), _] | [_, Ok(Destination::File(_))] => {
            files[0].is_some() && files[0] == files[1]
        }
        _ => false,
    }
}

/// An argument's values, if the command has it and they are of this type.
fn values<'a, T: Clone + Send + Sync + 'static>(
    arguments: &'a ArgMatches,
    id: &str,
) -> impl Iterator<Item = &'a T> + use<'a, T> {
    arguments
        .try_get_many(id)
        .ok()
        .flatten()
        .into_iter()
        .flatten()
}
