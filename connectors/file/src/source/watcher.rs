//! Noticing that the path names another file or other content, and finding where the lines went.

use std::io;
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use kconv::{Error, Result};

use super::fingerprint::{Fingerprint, IDENTIFYING_BYTES, WINDOW};
use super::folder::{Folder, Neighbour, Opened, being_rotated, shown};
use super::names::Form;
use super::offset::line_start;
use super::rotated::{Rotated, open_ids};
use super::tail::Tail;
use crate::cannot;
use kconv_connector::TaskContext;

pub(super) const RESET_ADVICE: &str = "to go on without the missing lines, stop the connector and \
    reset its offsets, which reads the present file from its start and no rotated one";

/// After a longer time between two looks, a file may have come and gone unseen.
pub(super) const LONGEST_GAP: Duration = Duration::from_millis(500);

pub(super) struct Watcher {
    folder: Folder,
    name: String,
    /// Where the first file is read from, unless the stored offset has fingerprints.
    position: u64,
    /// When the last look was, and the folder's stamp then.
    looked: Option<(Instant, Vec<SystemTime>)>,
    /// Whether there was such a gap since the path was last seen to name a file.
    had_gap: bool,
}

impl Watcher {
    pub(super) fn new(path: &str, cx: &TaskContext, position: u64) -> Self {
        Self {
            folder: Folder::new(path, cx),
            name: shown(Path::new(path)),
            position,
            looked: None,
            had_gap: true,
        }
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn cannot_read(&self, error: io::Error) -> Error {
        cannot("read", &self.name)(error)
    }

    /// Adds the files that have followed the last of `tails`, or moves that to where its content is.
    pub(super) fn look(&mut self, tails: &mut Vec<Tail>) -> Result<()> {
        let (live, stamp) = (self.folder.open_live()?, self.folder.stamp());
        self.had_gap |= (self.looked.iter()).any(|(at, _)| at.elapsed() > LONGEST_GAP);
        let (had_gap, is_missing) = (self.had_gap, live.is_none());
        let has_changed = self.looked.as_ref().is_none_or(|(_, seen)| *seen != stamp);
        match (tails.last_mut(), live) {
            (None, None) => {}
            (None, Some(live)) => tails.push(self.first(&live)?),
            (Some(_), None) if !has_changed => {}
            (Some(last), Some(live)) if last.is_reading(live.info.id) => {
                last.verify().map_err(|error| self.cannot_read(error))?;
                // What little was read, such as a header, may be there again after a truncation.
                match last.is_open() && !(has_changed && last.fingerprint.length < WINDOW) {
                    true => note_at_path(last, &live),
                    false => self.search(tails, Some(live), had_gap)?,
                }
            }
            (Some(_), live) => self.search(tails, live, had_gap)?,
        }
        self.looked = Some((Instant::now(), stamp));
        self.had_gap &= is_missing;
        Ok(())
    }

    fn first(&self, live: &Opened) -> Result<Tail> {
        let (name, position) = (&self.name, self.position);
        let neighbours = self.folder.neighbours()?;
        let start = line_start(&live.file, position).map_err(|error| self.cannot_read(error))?;
        if start.is_none() {
            let problem = format!("no line of {name} ends at the stored position {position}");
            if neighbours.iter().any(|it| it.name.form == Form::Rotated) {
                return Err(Error::io(problem).with_help(format!(
                    "it may have been rotated, and the offset does not say to which file; move that \
                     file back until it is read; {RESET_ADVICE}"
                )));
            }
            tracing::warn!("{problem}, so it is read from its start");
        }
        let rotated = neighbours.iter().filter(|it| it.name.form == Form::Rotated);
        if let Some(latest) = rotated.max_by_key(|it| it.info.modified)
            && start.is_some_and(|start| start > 0)
            && let Ok(opened) = self.folder.open(&latest.path, latest.info.id)
            && line_start(&opened.file, position).is_ok_and(|it| it == Some(position))
        {
            tracing::warn!(
                "the stored position {position} is taken for one in {name}, but it also fits {}; \
                 if the file was rotated since it was stored, lines are skipped",
                shown(&latest.path)
            );
        }
        let mut tail = Tail::stored(Fingerprint::default(), start.unwrap_or(0));
        continue_at_path(&mut tail, live, &neighbours).map(|()| tail)
    }

    fn search(&self, tails: &mut Vec<Tail>, live: Option<Opened>, had_gap: bool) -> Result<()> {
        let neighbours = self.folder.neighbours()?;
        let rotated = Rotated {
            folder: &self.folder,
            neighbours: &neighbours,
            name: &self.name,
        };
        self.find_stored(tails, &rotated)?;
        let known: Vec<_> = open_ids(tails)
            .into_iter()
            .chain(live.iter().map(|it| it.info.id))
            .collect();
        let was_moved_back = live
            .as_ref()
            .is_some_and(|it| open_ids(tails).contains(&it.info.id));
        let Some(last) = tails.last_mut() else {
            return Ok(());
        };

        if let Some(live) = live.as_ref().filter(|live| last.is_reading(live.info.id)) {
            if !rotated.shows_truncation(last, live, &known)? {
                // Nothing was read, so only a compressed copy would show that it was filled meanwhile.
                if had_gap && last.fingerprint.length == 0 {
                    return rotated.after(tails, Some(live), false).map(drop);
                }
                note_at_path(last, live);
                return Ok(());
            }
            last.close();
        }
        if !last.is_open() {
            rotated.continue_in_copy(last, &known)?;
        }
        let is_truncated =
            |live: &Opened| !last.is_stored_only() || live.info.id == last.fingerprint.id;
        let was_truncated = !last.is_open() && live.as_ref().is_some_and(is_truncated);
        // An editor, a restore or a copy to another disk gives the same lines a new identity.
        let same = match live
            .as_ref()
            .filter(|_| !was_moved_back && !rotated.holds(last))
        {
            Some(live) if last.is_start_of(&live.file)? => Some(live),
            _ => None,
        };
        // Only after a truncation: a file that has gone is an error, which the
        // output of a file sink, with the same lines, must not hide.
        if was_truncated && same.is_none() {
            rotated.continue_in_any_file(last, &known)?;
        }
        let (between, was_compressed) =
            match same.is_some() && last.fingerprint.length >= IDENTIFYING_BYTES {
                true => (Vec::new(), false),
                false => rotated.after(tails, live.as_ref(), had_gap)?,
            };
        if let Some(live) = live.as_ref().filter(|_| same.is_none()) {
            rotated.check_free_names(tails, &between, live, had_gap)?;
        }
        let Some(last) = tails.last_mut() else {
            return Ok(());
        };
        if let Some(live) = same.filter(|_| between.is_empty() && !was_compressed) {
            return continue_at_path(last, live, &neighbours);
        }

        let (name, since) = (&self.name, last.fingerprint.since);
        match &live {
            Some(_) if had_gap && last.is_open() && !was_compressed && !rotated.holds(last) => {
                tracing::warn!(
                    "{name} was moved away or deleted while the task was not reading; if that has \
                     happened more than once, the lines of the files in between are missing"
                );
            }
            _ if last.is_open() || was_compressed => tracing::debug!("{name} was rotated"),
            Some(_) if was_truncated => {
                tracing::warn!(
                    "{name} was truncated or rewritten, so it is read from its start; there is no \
                     copy of it, so any lines that it had after byte {} are lost",
                    last.lines.end()
                );
            }
            Some(_) => return Err(self.not_found(last)),
            // Its disk may be mounted later.
            None => {
                if self.looked.is_none() {
                    tracing::warn!("waiting for {name} to be created");
                }
                return Ok(());
            }
        }
        if last.is_stored_only() {
            last.close();
        }
        for opened in between.into_iter().chain(live) {
            let next = match tails
                .iter_mut()
                .find(|tail| tail.is_reading(opened.info.id))
            {
                // It was moved back.
                Some(known) => std::mem::replace(known, Tail::closed()),
                None => Tail::following(opened, since),
            };
            tails.push(next);
        }
        Ok(())
    }

    /// Looks for the files of a stored offset by their identities. Earlier ones may well be gone.
    fn find_stored(&self, tails: &mut [Tail], rotated: &Rotated<'_>) -> Result<()> {
        for tail in tails.iter_mut().filter(|tail| tail.is_stored_only()) {
            if let Some(same) = self.folder.find(tail.fingerprint.id)? {
                tail.continue_in(&same)?;
            }
        }
        for index in 0..tails.len().saturating_sub(1) {
            let (known, tail) = (open_ids(tails), &mut tails[index]);
            if tail.is_stored_only() && tail.fingerprint.length > 0 {
                rotated.continue_in_copy(tail, &known)?;
            }
            if tail.is_stored_only() || tail.is_backup {
                tail.close();
            }
        }
        Ok(())
    }

    fn not_found(&self, tail: &Tail) -> Error {
        let (name, position) = (&self.name, tail.lines.position());
        Error::io(format!(
            "{name} is not the file that was read up to byte {position}, and that file is not \
             beside it, so its last lines may be missing"
        ))
        .with_help(format!(
            "put it back as {name}.1 and restart the task; {RESET_ADVICE}"
        ))
    }
}

/// The file's times and size were taken before the content was verified, so they are not
/// those of a rewrite.
fn note_at_path(tail: &mut Tail, live: &Opened) {
    tail.raise_since(live.info.modified);
    tail.fingerprint.size = tail.fingerprint.size.max(live.info.size);
}

/// Goes on in the file at the path, whose content fits. The files beside it are then older.
fn continue_at_path(tail: &mut Tail, live: &Opened, neighbours: &[Neighbour]) -> Result<()> {
    if !tail.continue_in(live)? {
        return Err(being_rotated());
    }
    note_at_path(tail, live);
    for older in neighbours.iter().filter(|it| it.name.form == Form::Rotated) {
        tail.raise_since(older.info.modified + 1);
    }
    Ok(())
}
