//! Which of the files beside the configured one hold its lines, and in which order.

use std::cmp::Reverse;
use std::io::BufReader;

use flate2::bufread::MultiGzDecoder;
use kconv::{Error, ErrorKind, Result};

use super::fingerprint::{FileInfo, IDENTIFYING_BYTES, Time, is_start_of};
use super::folder::{Folder, Neighbour, Opened, shown};
use super::names::Form;
use super::tail::Tail;
use super::watcher::{LONGEST_GAP, RESET_ADVICE};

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
            if tail.fingerprint.fits(&copy.file)? && !is_start_of(&copy.file, &live.file)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Goes on in the oldest file that starts with what was read, if there is one.
    pub(super) fn continue_in_copy(&self, tail: &mut Tail, known: &[u64]) -> Result<()> {
        let mut copies = self.unknown(tail, known);
        // Every file starts with nothing.
        copies.retain(|it| tail.fingerprint.length > 0 || it.name.form == Form::Rotated);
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
            // The first may be an earlier backup, of which a later copy holds all.
            let is_wanted = match tail.file() {
                None => true,
                Some(first) => {
                    copy.name.form == Form::Rotated
                        && first.metadata()?.len() >= IDENTIFYING_BYTES
                        && is_start_of(first, &opened.file)?
                }
            };
            if is_wanted && tail.continue_in(&opened)? {
                tail.is_backup = copy.name.form == Form::Other;
            }
        }
        Ok(())
    }

    /// Goes on in any file nearby that starts with what was read and has more.
    pub(super) fn continue_in_any_file(&self, tail: &mut Tail, known: &[u64]) -> Result<()> {
        let mut files = self.folder.all_files()?;
        // A few equal bytes must not get a stranger's file sent.
        let least = |form| {
            if form == Form::Unrelated {
                IDENTIFYING_BYTES
            } else {
                1
            }
        };
        files.retain(|it| {
            tail.fingerprint.length >= least(it.name.form)
                && it.info.size > tail.lines.end()
                && it.info.was_written_since(tail.fingerprint.since)
                && !known.contains(&it.info.id)
        });
        files.sort_by_key(|it| (it.name.form == Form::Unrelated, it.info.modified));
        for file in &files {
            if let Ok(opened) = self.open(file)
                && tail.continue_in(&opened)?
            {
                tail.is_backup = true;
                break;
            }
        }
        Ok(())
    }

    /// Whether a file is a copy of the start of the one that is read. A short one
    /// that was written later may be a successor with the same header.
    fn is_backup_of(&self, candidate: &Neighbour, tail: &Tail) -> Result<bool> {
        let Some(file) = tail.file().filter(|_| candidate.info.size > 0) else {
            return Ok(false);
        };
        let is_older = candidate.info.modified < FileInfo::new(&file.metadata()?).modified;
        Ok((is_older || candidate.info.size >= IDENTIFYING_BYTES)
            && is_start_of(&self.open(candidate)?.file, file)?)
    }

    /// The files between the last of `tails` and the live one, oldest first, and whether that last
    /// one is there in compressed form. It fails if one of them cannot be read.
    pub(super) fn after(
        &self,
        tails: &[Tail],
        live: Option<&Opened>,
        had_gap: bool,
    ) -> Result<(Vec<Opened>, bool)> {
        let Some(last) = tails.last() else {
            return Ok((Vec::new(), false));
        };
        let live_id = live.map(|live| live.info.id);
        let (own_archive, archives) = self.match_archives(tails, live_id)?;
        let own = self.entry_of(last).or(own_archive);
        let own_form = own.map(|own| own.name.form);
        let follows = |it: &&Neighbour| match it.name.form {
            Form::Rotated => true,
            Form::Numbered => own_form == Some(Form::Numbered),
            Form::Other | Form::Unrelated => false,
        };
        if let Some(archive) = archives.into_iter().find(follows) {
            return Err(self.compressed(archive));
        }
        let known: Vec<_> = open_ids(tails).into_iter().chain(live_id).collect();
        let mut between = Vec::new();
        for candidate in self.unknown(last, &known).into_iter().filter(follows) {
            let is_foreign = own.is_some_and(|own| was_never_at_path(candidate, own));
            if !is_foreign && !self.is_backup_of(candidate, last)? {
                between.push(candidate);
            }
        }
        if let Some(own) = own {
            // Of files that were written in the same instant, the nearer number comes first.
            let distance = |it: &Neighbour| Some(it.name.number?.abs_diff(own.name.number?));
            between.sort_by_key(|it| (it.info.modified, it.info.created, distance(it)));
            // A rotation that is watched may be half done, and lack a number for a moment.
            if had_gap || !between.is_empty() {
                self.check_numbers(own, &between)?;
            }
            self.check_old_times(own, last, &known)?;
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
        let since = tails.last().map_or(0, |last| last.fingerprint.since);
        // While a file is being compressed, its plain form is there too.
        let is_plain_too = |archive: &Neighbour| {
            let plain = archive.path.with_file_name(&archive.name.plain);
            self.neighbours.iter().any(|it| it.path == plain)
        };
        let archives = (self.neighbours.iter())
            .filter(|it| it.name.compression.is_some() && it.info.was_written_since(since))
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
        Ok(matches!(tail.fingerprint.length_of(unpacked), Ok(Some(length)) if length <= at_hand))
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

    /// Fails if a file was renamed into the numbers after `own` with a time of
    /// modification that hides it, as one has that was prepared elsewhere.
    fn check_old_times(&self, own: &Neighbour, last: &Tail, known: &[u64]) -> Result<()> {
        let is_hidden = |it: &&Neighbour| {
            it.name.form == own.name.form
                && it.name.number.is_some_and(|it| Some(it) < own.name.number)
                && it.info.changed >= own.info.changed
                && it.info.size > 0
                && !it.info.was_written_since(last.fingerprint.since)
                && !known.contains(&it.info.id)
        };
        match self.neighbours.iter().find(is_hidden) {
            Some(other) => Err(self.may_follow(own, other, "`touch` it")),
            None => Ok(()),
        }
    }

    /// Fails if the last file has gone to a name of no known form, and another
    /// file may have had the path after it. `found` are those that surely did.
    pub(super) fn check_free_names(
        &self,
        tails: &[Tail],
        found: &[Opened],
        live: &Opened,
        had_gap: bool,
    ) -> Result<()> {
        let Some(last) = tails.last().filter(|it| it.is_open() && !self.holds(it)) else {
            return Ok(());
        };
        let files = self.folder.all_files()?;
        let Some(own) = files.iter().find(|it| last.is_reading(it.info.id)) else {
            return Ok(());
        };
        let mut known = open_ids(tails);
        known.extend(found.iter().chain([live]).map(|it| it.info.id));
        // A file that is older than this was truncated, and its creation says nothing.
        let created = live.info.created.filter(|it| *it >= last.fingerprint.since);
        let until = created.unwrap_or(live.info.modified);
        let is_suspect = |it: &&Neighbour| {
            let is_later = match it.name.form {
                Form::Other => {
                    it.path.parent() == own.path.parent()
                        && it.info.was_written_since(last.fingerprint.since)
                }
                // Other programs write here too, so only the time between the two
                // files counts. With no gap, the file must also have begun in it.
                Form::Numbered | Form::Unrelated => {
                    let is_new = |created| created == 0 || created >= last.fingerprint.since;
                    let earliest = until.saturating_sub(LONGEST_GAP.as_nanos() as Time);
                    let has_just_begun = it.info.created >= Some(earliest.max(own.info.changed));
                    (had_gap || has_just_begun)
                        && it.info.modified >= own.info.changed
                        && it.info.created.is_none_or(is_new)
                }
                Form::Rotated => false,
            };
            is_later
                && it.info.modified <= until
                && it.info.size > 0
                && !known.contains(&it.info.id)
        };
        match files.iter().find(is_suspect) {
            Some(other) => {
                Err(self.may_follow(own, other, &format!("rename it to {}.1", self.name)))
            }
            None => Ok(()),
        }
    }

    fn may_follow(&self, own: &Neighbour, other: &Neighbour, remedy: &str) -> Error {
        let (name, own, other) = (self.name, shown(&own.path), shown(&other.path));
        Error::io(format!(
            "{name} was read as far as {own}, and {other} may hold its next lines"
        ))
        .with_help(format!(
            "{remedy} if it does, or else move it away, and restart the task"
        ))
    }

    /// The plain files that may have been written after `tail` and are not `known`, oldest first.
    fn unknown(&self, tail: &Tail, known: &[u64]) -> Vec<&'a Neighbour> {
        let mut found: Vec<_> = (self.neighbours.iter())
            .filter(|it| it.name.compression.is_none() && !known.contains(&it.info.id))
            .filter(|it| it.info.was_written_since(tail.fingerprint.since))
            .collect();
        found.sort_by_key(|it| (it.info.modified, it.info.created, Reverse(it.name.number)));
        found
    }

    fn entry_of(&self, tail: &Tail) -> Option<&'a Neighbour> {
        self.neighbours
            .iter()
            .find(|it| tail.is_reading(it.info.id))
    }

    fn open(&self, neighbour: &Neighbour) -> Result<Opened> {
        self.folder.open(&neighbour.path, neighbour.info.id)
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

/// Whether a file only looks rotated, as another process's log does: it is older
/// than `own`, which was renamed, and was itself not renamed after its last write.
fn was_never_at_path(file: &Neighbour, own: &Neighbour) -> bool {
    let is_older =
        matches!((file.info.created, own.info.created), (Some(one), Some(other)) if one < other);
    // A lower number says that it came later, whatever its times do.
    let has_later_number = (file.name.number).is_some_and(|it| Some(it) < own.name.number);
    is_older
        && !has_later_number
        && own.name.compression.is_none()
        && own.info.changed > own.info.modified
        && file.info.changed == file.info.modified
}

pub(super) fn open_ids(tails: &[Tail]) -> Vec<u64> {
    tails
        .iter()
        .filter(|tail| tail.is_open())
        .map(|tail| tail.fingerprint.id)
        .collect()
}
