//! Noticing that the path names another file or other content, and finding where the lines went.

use std::io;
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use kconv::{Error, Result};

use super::folder::{Folder, Neighbour, Opened, being_rotated, shown};
use super::mark::{Mark, WINDOW};
use super::names::Form;
use super::offset::line_start;
use super::rotated::{Rotated, open_ids};
use super::tail::Tail;
use crate::TaskContext;
use crate::connectors::cannot;

pub(super) const RESET_ADVICE: &str = "to go on without the missing lines, stop the connector and \
    reset its offsets, which reads the present file from its start and no rotated one";

/// After a longer time between two looks, a file may have come and gone unseen.
const ABSENCE: Duration = Duration::from_secs(2);
/// Fewer bytes may be no more than a header that every file of a log starts with.
const DISTINCTIVE: u64 = 1024;

pub(super) struct Watcher {
    folder: Folder,
    name: String,
    /// Where the first file is read from, unless the stored offset has marks.
    position: u64,
    /// When the last look was, and the folder's stamp then.
    looked: Option<(Instant, Vec<SystemTime>)>,
}

impl Watcher {
    pub(super) fn new(path: &str, cx: &TaskContext, position: u64) -> Self {
        Self {
            folder: Folder::new(path, cx),
            name: shown(Path::new(path)),
            position,
            looked: None,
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
        let was_absent = self
            .looked
            .as_ref()
            .is_none_or(|(at, _)| at.elapsed() > ABSENCE);
        let has_changed = self.looked.as_ref().is_none_or(|(_, seen)| *seen != stamp);
        match (tails.last_mut(), live) {
            (None, None) => {}
            (None, Some(live)) => tails.push(self.first(&live)?),
            (Some(_), None) if !has_changed => {}
            (Some(last), Some(live)) if last.is_reading(live.facts.id) => {
                last.verify().map_err(|error| self.cannot_read(error))?;
                // What little was read, such as a header, may be there again after a truncation.
                match last.is_open() && !(has_changed && last.mark.length < WINDOW) {
                    true => see_at_path(last, &live),
                    false => self.search(tails, Some(live), was_absent)?,
                }
            }
            (Some(_), live) => self.search(tails, live, was_absent)?,
        }
        self.looked = Some((Instant::now(), stamp));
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
        let mut tail = Tail::sought(Mark::default(), start.unwrap_or(0));
        adopt(&mut tail, live, &neighbours).map(|()| tail)
    }

    fn search(&self, tails: &mut Vec<Tail>, live: Option<Opened>, was_absent: bool) -> Result<()> {
        let neighbours = self.folder.neighbours()?;
        let rotated = Rotated {
            folder: &self.folder,
            neighbours: &neighbours,
            name: &self.name,
        };
        self.find_stored(tails, &rotated)?;
        let known: Vec<_> = open_ids(tails)
            .into_iter()
            .chain(live.iter().map(|it| it.facts.id))
            .collect();
        let was_moved_back = live
            .as_ref()
            .is_some_and(|it| open_ids(tails).contains(&it.facts.id));
        let Some(last) = tails.last_mut() else {
            return Ok(());
        };

        if let Some(live) = live.as_ref().filter(|live| last.is_reading(live.facts.id)) {
            if !rotated.shows_truncation(last, live, &known)? {
                // Nothing was read, so only a compressed copy would show that it was filled meanwhile.
                if was_absent && last.mark.length == 0 {
                    return rotated.after(tails, Some(live), false).map(drop);
                }
                see_at_path(last, live);
                return Ok(());
            }
            last.close();
        }
        if !last.is_open() {
            rotated.continue_in_copy(last, &known)?;
        }
        // An editor, a restore or a copy to another disk gives the same lines a new identity.
        let same = match live
            .as_ref()
            .filter(|_| !was_moved_back && !rotated.holds(last))
        {
            Some(live) if last.is_start_of(&live.file)? => Some(live),
            _ => None,
        };
        let (between, was_compressed) = match same.is_some() && last.mark.length >= DISTINCTIVE {
            true => (Vec::new(), false),
            false => rotated.after(tails, live.as_ref(), was_absent)?,
        };
        let Some(last) = tails.last_mut() else {
            return Ok(());
        };
        if let Some(live) = same.filter(|_| between.is_empty() && !was_compressed) {
            return adopt(last, live, &neighbours);
        }

        let (name, since) = (&self.name, last.mark.since);
        match &live {
            _ if last.is_open() || was_compressed => tracing::debug!("{name} was rotated"),
            Some(live) if !last.is_sought() || live.facts.id == last.mark.id => {
                tracing::warn!("{name} was truncated or rewritten, so it is read from its start");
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
        if last.is_sought() {
            last.close();
        }
        for opened in between.into_iter().chain(live) {
            let next = match tails
                .iter_mut()
                .find(|tail| tail.is_reading(opened.facts.id))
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
        for tail in tails.iter_mut().filter(|tail| tail.is_sought()) {
            if let Some(same) = self.folder.find(tail.mark.id)? {
                tail.continue_in(&same)?;
            }
        }
        for index in 0..tails.len().saturating_sub(1) {
            let (known, tail) = (open_ids(tails), &mut tails[index]);
            if tail.is_sought() && tail.mark.length > 0 {
                rotated.continue_in_copy(tail, &known)?;
            }
            if tail.is_sought() || tail.is_backup {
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

/// The facts were taken before the content was verified, so they are not those of a rewrite.
fn see_at_path(tail: &mut Tail, live: &Opened) {
    tail.raise_since(live.facts.modified);
    tail.mark.size = tail.mark.size.max(live.facts.size);
}

/// Goes on in the file at the path, whose content fits. The files beside it are then older.
fn adopt(tail: &mut Tail, live: &Opened, neighbours: &[Neighbour]) -> Result<()> {
    if !tail.continue_in(live)? {
        return Err(being_rotated());
    }
    see_at_path(tail, live);
    for older in neighbours.iter().filter(|it| it.name.form == Form::Rotated) {
        tail.raise_since(older.facts.modified + 1);
    }
    Ok(())
}
