//! Counting dead letters by connector, stage and reason.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Display;

use super::{Letter, reason};

/// How many different starts of reasons are told apart.
const MOST_FAMILIES: usize = 1000;
/// More endings than this after the same start are taken to be values from the records.
const MOST_ENDINGS: usize = 10;
const LONGEST_NAME: usize = 250;

/// Counts letters by connector, stage and reason, within a few megabytes however many there are.
///
/// In a reason, `#` stands for a word with a digit, and `…` for what was in quotes or brackets. More
/// than ten reasons that differ only after their last colon are counted as one. See the
/// [module's example](super).
#[derive(Clone, Debug, Default)]
pub struct Summary {
    families: BTreeMap<FamilyKey, Family>,
    letters: u64,
    without_headers: u64,
    ungrouped: u64,
}

/// The letters of one connector, stage and reason.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Group {
    /// How many there are.
    pub count: u64,
    /// The connector's name, or nothing if the letters lack it.
    pub connector: String,
    /// The stage, or nothing if the letters lack it.
    pub stage: String,
    /// The reason, without what differs from one record to the next.
    pub reason: String,
    /// The place of the first of them.
    pub first: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct FamilyKey {
    connector: String,
    stage: String,
    start: String,
}

/// The letters whose reasons start alike.
#[derive(Clone, Debug)]
struct Family {
    all: Tally,
    /// `None` once there are too many.
    endings: Option<BTreeMap<String, Tally>>,
}

#[derive(Clone, Debug)]
struct Tally {
    count: u64,
    first: String,
}

impl Summary {
    /// A summary of no letters.
    pub fn new() -> Self {
        Self::default()
    }

    /// Counts a letter. `place` says where it is, for [`Group::first`].
    pub fn add(&mut self, letter: &Letter<'_>, place: &dyn Display) {
        self.letters += 1;
        if !letter.has_error_headers() {
            self.without_headers += 1;
            return;
        }
        let mut start = reason::generalise(&letter.reason());
        let ending = start.split_off(start_length(&start));
        let key = FamilyKey {
            connector: name(letter.connector()),
            stage: name(letter.stage()),
            start,
        };
        if self.families.len() == MOST_FAMILIES && !self.families.contains_key(&key) {
            self.ungrouped += 1;
            return;
        }
        let tally = || Tally {
            count: 0,
            first: place.to_string(),
        };
        let family = self.families.entry(key).or_insert_with(|| Family {
            all: tally(),
            endings: Some(BTreeMap::new()),
        });
        family.all.count += 1;
        if let Some(endings) = &mut family.endings {
            endings.entry(ending).or_insert_with(tally).count += 1;
        }
        family.endings.take_if(|it| it.len() > MOST_ENDINGS);
    }

    /// The groups, with the largest first.
    pub fn groups(&self) -> Vec<Group> {
        let mut groups = Vec::new();
        for (key, family) in &self.families {
            let group = |ending: &str, tally: &Tally| Group {
                count: tally.count,
                connector: key.connector.clone(),
                stage: key.stage.clone(),
                reason: format!("{}{ending}", key.start),
                first: tally.first.clone(),
            };
            match &family.endings {
                Some(endings) => groups.extend(endings.iter().map(|(it, tally)| group(it, tally))),
                None => groups.push(group("…", &family.all)),
            }
        }
        groups.sort_by_key(|group| Reverse(group.count));
        groups
    }

    /// How many letters were added.
    pub fn letters(&self) -> u64 {
        self.letters
    }

    /// How many of them are in no group because they have no error headers.
    pub fn without_headers(&self) -> u64 {
        self.without_headers
    }

    /// How many of them are in no group because there were a thousand others already.
    pub fn ungrouped(&self) -> u64 {
        self.ungrouped
    }
}

/// A reason's start reaches to its last colon, or else is its first two words.
fn start_length(reason: &str) -> usize {
    let after_colon = reason.rfind(": ").map(|colon| colon + 2);
    let after_words = || Some(reason.match_indices(' ').take(2).last()?.0 + 1);
    after_colon.or_else(after_words).unwrap_or(0)
}

fn name(header: Option<Cow<'_, str>>) -> String {
    let name = header.unwrap_or_default();
    name[..name.floor_char_boundary(LONGEST_NAME)].to_owned()
}
