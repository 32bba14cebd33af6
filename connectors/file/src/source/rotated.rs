//! Which of the files beside the configured one hold its lines, and in which order.

use std::cmp::Reverse;
use std::io::BufReader;

use flate2::bufread::MultiGzDecoder;
use kconv::{Error, ErrorKind, Result};

use super::folder::{Folder, Neighbour, Opened, shown};
use super::mark::is_start_of;
use super::names::Form;
use super::tail::Tail;
use super::watcher::RESET_ADVICE;

pub(super) struct Rotated<'a> {
    pub(super) folder: &'a Folder,
    pub(super) neighbours: &'a [Neighbour],
    /// Of the configured file, for messages.
    pub(super) name: &'a str,
}

impl<'a> Rotated<'a> {
    /// Whether the file is there under a name that rotation gives.
    pub(super) fn holds(&self, tail: &Tail) -> bool {
        self.entry_of(tail)
            .is_some_and(|it| it.name.form != Form::Other)
    }

    /// Whether a copy starts with what was read, and then differs from the file itself.
    pub(super) fn shows_truncation(
        &self,
        tail: &Tail,
        live: &Opened,
        known: &[u64],
    ) -> Result<bool> {
        for copy in self
            .unknown(tail, known)
            .into_iter()
            .filter(|it| it.name.form == Form::Rotated)
        {
            let copy = self.open(copy)?;
            if tail.mark.fits(&copy.file)? && !is_start_of(&copy.file, &live.file)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Goes on in the oldest file that starts with what was read, if there is one.
    pub(super) fn continue_in_copy(&self, tail: &mut Tail, known: &[u64]) -> Result<()> {
        let mut copies = self.unknown(tail, known);
        // Every file starts with nothing.
        copies.retain(|it| tail.mark.length > 0 || it.name.form == Form::Rotated);
        copies.sort_by_key(|it| it.name.form != Form::Rotated);
        for copy in copies {
            let opened = match self.open(copy) {
                // A file that may not be read is most likely none of ours.
                Err(error)
                    if copy.name.form != Form::Rotated
                        && error.kind() != ErrorKind::Unavailable =>
                {
                    continue;
                }
                opened => opened?,
            };
            if tail.continue_in(&opened)? {
                tail.is_backup = copy.name.form == Form::Other;
                break;
            }
        }
        Ok(())
    }

    /// The files between the last of `tails` and the live one, oldest first, and whether that last
    /// one is there in compressed form. It fails if one of them cannot be read.
    pub(super) fn after(
        &self,
        tails: &[Tail],
        live: Option<&Opened>,
        was_absent: bool,
    ) -> Result<(Vec<Opened>, bool)> {
        let Some(last) = tails.last() else {
            return Ok((Vec::new(), false));
        };
        let live_id = live.map(|live| live.facts.id);
        let (own_archive, archives) = self.match_archives(tails, live_id)?;
        let own = self.entry_of(last).or(own_archive);
        let own_form = own.map(|own| own.name.form);
        let follows = |it: &&Neighbour| match it.name.form {
            Form::Rotated => true,
            Form::Numbered => own_form == Some(Form::Numbered),
            Form::Other => false,
        };
        if let Some(archive) = archives.into_iter().find(follows) {
            return Err(self.compressed(archive));
        }
        let known: Vec<_> = open_ids(tails).into_iter().chain(live_id).collect();
        let (mut between, others): (Vec<_>, Vec<_>) =
            self.unknown(last, &known).into_iter().partition(follows);
        if let Some(own) = own {
            // Of files that were written in the same instant, the nearer number comes first.
            let distance = |it: &Neighbour| Some(it.name.number?.abs_diff(own.name.number?));
            between.sort_by_key(|it| (it.facts.modified, it.facts.created, distance(it)));
            if was_absent {
                self.check_numbers(own, &between)?;
                self.check_free_names(own, &others, live)?;
            }
        }
        let between = between
            .into_iter()
            .map(|it| self.open(it))
            .collect::<Result<_>>()?;
        Ok((between, own_archive.is_some()))
    }

    /// The compressed form of the last file, and the recent compressed files that are none of `tails`.
    fn match_archives(
        &self,
        tails: &[Tail],
        live_id: Option<u64>,
    ) -> Result<(Option<&'a Neighbour>, Vec<&'a Neighbour>)> {
        let since = tails.last().map_or(0, |last| last.mark.since);
        // While a file is being compressed, its plain form is there too.
        let is_plain_too = |archive: &Neighbour| {
            let plain = archive.path.with_file_name(&archive.name.plain);
            self.neighbours.iter().any(|it| it.path == plain)
        };
        let archives = (self.neighbours.iter())
            .filter(|it| it.name.compression.is_some() && it.facts.was_written_since(since))
            .filter(|it| it.name.form != Form::Other && !is_plain_too(it));
        let is_missing = |tail: &Tail| {
            self.entry_of(tail).is_none() && !live_id.is_some_and(|id| tail.is_reading(id))
        };
        let mut missing: Vec<_> = (0..tails.len())
            .rev()
            .filter(|&it| is_missing(&tails[it]))
            .collect();
        let (mut own, mut others) = (None, Vec::new());
        'archives: for archive in archives {
            for (place, &index) in missing.iter().enumerate() {
                let is_last = index + 1 == tails.len();
                if self.is_archive_of(archive, &tails[index], is_last)? {
                    own = own.or(is_last.then_some(archive));
                    missing.remove(place);
                    continue 'archives;
                }
            }
            others.push(archive);
        }
        Ok((own, others))
    }

    /// Whether a compressed file holds nothing that the tail has not read or cannot read.
    fn is_archive_of(&self, archive: &Neighbour, tail: &Tail, is_last: bool) -> Result<bool> {
        if archive.name.compression != Some("gz") {
            // There is no looking inside, but the file that has just gone must be one of them.
            return Ok(is_last && tail.is_open());
        }
        let at_hand = match tail.file() {
            Some(file) => file.metadata()?.len(),
            None => tail.lines.end(),
        };
        let unpacked = MultiGzDecoder::new(BufReader::new(self.open(archive)?.file));
        Ok(matches!(tail.mark.length_of(unpacked), Ok(Some(length)) if length <= at_hand))
    }

    /// Fails if a number is missing among the files that were rotated since `own`.
    fn check_numbers(&self, own: &Neighbour, between: &[&Neighbour]) -> Result<()> {
        let Some(number) = own.name.number else {
            return Ok(());
        };
        let numbers = between.iter().filter_map(|it| it.name.number);
        let (low, high) = numbers.fold((number, number), |(low, high), it| {
            (low.min(it), high.max(it))
        });
        let alike = self
            .neighbours
            .iter()
            .filter(|it| it.name.form == own.name.form);
        let present: Vec<_> = alike.filter_map(|it| it.name.number).collect();
        // Where the newest file has the highest number, the lower ones may be long gone.
        let counts_down = high == number
            && present.iter().all(|&it| it >= low)
            && (low == 2 || present.iter().any(|&it| it > high));
        let first = if counts_down { 1 } else { low };
        let Some(missing) = (first..high).find(|it| !present.contains(it)) else {
            return Ok(());
        };
        let (name, own) = (self.name, shown(&own.path));
        Err(Error::io(format!(
            "{name} was read as far as {own}, but the later rotated file number {missing} is missing"
        ))
        .with_help(format!("put it back and restart the task; {RESET_ADVICE}")))
    }

    /// Fails if files are rotated to names of no known form, and another of them may be one.
    fn check_free_names(
        &self,
        own: &Neighbour,
        others: &[&Neighbour],
        live: Option<&Opened>,
    ) -> Result<()> {
        let until = live.map(|live| live.facts.created.unwrap_or(live.facts.modified));
        let is_suspect = |it: &&&Neighbour| {
            it.name.form == Form::Other
                && it.facts.size > 0
                && until.is_some_and(|until| it.facts.modified <= until)
        };
        let Some(other) = others
            .iter()
            .find(is_suspect)
            .filter(|_| own.name.form == Form::Other)
        else {
            return Ok(());
        };
        let (name, own, other) = (self.name, shown(&own.path), shown(&other.path));
        Err(Error::io(format!(
            "{name} was renamed to {own}, and {other} may hold its next lines"
        ))
        .with_help(format!(
            "rename it to {name}.1 if it does, or else move it away, and restart the task"
        )))
    }

    /// The plain files that may have been written after `tail` and are not `known`, oldest first.
    fn unknown(&self, tail: &Tail, known: &[u64]) -> Vec<&'a Neighbour> {
        let mut found: Vec<_> = (self.neighbours.iter())
            .filter(|it| it.name.compression.is_none() && !known.contains(&it.facts.id))
            .filter(|it| it.facts.was_written_since(tail.mark.since))
            .collect();
        found.sort_by_key(|it| (it.facts.modified, it.facts.created, Reverse(it.name.number)));
        found
    }

    fn entry_of(&self, tail: &Tail) -> Option<&'a Neighbour> {
        self.neighbours
            .iter()
            .find(|it| tail.is_reading(it.facts.id))
    }

    fn open(&self, neighbour: &Neighbour) -> Result<Opened> {
        self.folder.open(&neighbour.path, neighbour.facts.id)
    }

    fn compressed(&self, archive: &Neighbour) -> Error {
        let (name, archive) = (self.name, shown(&archive.path));
        Error::io(format!(
            "lines of {name} that were not sent may be in the compressed {archive}"
        ))
        .with_help(format!(
            "unpack it where it is and restart the task; {RESET_ADVICE}"
        ))
    }
}

pub(super) fn open_ids(tails: &[Tail]) -> Vec<u64> {
    tails
        .iter()
        .filter(|tail| tail.is_open())
        .map(|tail| tail.mark.id)
        .collect()
}
