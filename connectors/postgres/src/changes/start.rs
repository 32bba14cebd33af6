//! Where to start, given the stored offset and the slot.

use std::fmt;

use kconv::{Error, Result};

use crate::catalogue::slot::Slot;
use crate::events::{Offset, Stage};
use crate::protocol::Lsn;
use crate::settings::table::DROP_SLOT;
use crate::settings::{Config, SnapshotMode};

/// Whether a connection is a stream's first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Occasion {
    Start,
    Reconnection,
}

pub(super) struct Start {
    /// The place in the existing slot from which to stream. With none, a new slot is made.
    pub(super) lsn: Option<Lsn>,
    /// Whether the stream goes on from the offset, with nothing missing between.
    pub(super) follows_offset: bool,
    pub(super) takes_snapshot: bool,
}

/// Why the slot cannot give the changes that follow the offset.
enum Gap {
    NoSlot,
    Lost,
    SlotAhead { slot: Lsn, offset: Lsn },
    PastEndOfLog { end: Lsn, offset: Lsn },
}

impl Start {
    pub(super) fn choose(
        config: &Config,
        occasion: Occasion,
        offset: Option<&Offset>,
        slot: Option<&Slot>,
        end_of_log: Lsn,
    ) -> Result<Self> {
        let mode = config.snapshot_mode();
        // With a slot that is kept, the stream starts before the new snapshot. That also removes
        // the rows which an earlier snapshot has sent, and which have been deleted since.
        let afresh = Self {
            lsn: slot.filter(|it| !it.is_lost).and_then(|it| it.confirmed),
            follows_offset: false,
            takes_snapshot: mode != SnapshotMode::NoData,
        };
        let Some(offset) = offset.filter(|it| it.stage != Stage::InSnapshot) else {
            return match (offset, slot) {
                (_, Some(slot)) if slot.is_lost && !afresh.takes_snapshot => Err(Gap::Lost.error(config)),
                (Some(_), _) if !afresh.takes_snapshot => Ok(afresh.warning("a snapshot was left unfinished, and `snapshot.mode` takes none")),
                (Some(_), _) if afresh.lsn.is_none() => Ok(afresh.warning("the slot of the unfinished snapshot is gone, so rows deleted since stay downstream")),
                _ => Ok(afresh),
            };
        };
        match Gap::find(config, offset, slot, end_of_log) {
            None => Ok(Self {
                lsn: afresh.lsn.max(Some(offset.lsn)),
                follows_offset: true,
                takes_snapshot: mode == SnapshotMode::Always && occasion == Occasion::Start,
            }),
            Some(gap) if matches!(mode, SnapshotMode::WhenNeeded | SnapshotMode::Always) => {
                Ok(afresh.warning(format_args!(
                    "{gap}, so a new snapshot is taken; it does not show which rows were deleted"
                )))
            }
            // The user has asked for this loss.
            Some(Gap::NoSlot)
                if config.settings.boolean(&DROP_SLOT) && occasion == Occasion::Start =>
            {
                Ok(Self {
                    takes_snapshot: false,
                    ..afresh
                })
            }
            Some(gap) => Err(gap.error(config)),
        }
    }

    fn warning(self, text: impl fmt::Display) -> Self {
        tracing::warn!("{text}");
        self
    }
}

impl Gap {
    fn find(config: &Config, offset: &Offset, slot: Option<&Slot>, end: Lsn) -> Option<Self> {
        let offset = offset.greatest_lsn;
        match slot.map(|it| (it.is_lost, it.confirmed)) {
            Some((true, _)) => Some(Self::Lost),
            None | Some((_, None)) => Some(Self::NoSlot),
            _ if offset > end => Some(Self::PastEndOfLog { end, offset }),
            Some((_, Some(slot))) => {
                (slot > offset && !config.trusts_slot()).then_some(Self::SlotAhead { slot, offset })
            }
        }
    }

    fn error(&self, config: &Config) -> Error {
        let mut help = "to take a new snapshot, reset the connector's offsets or set `snapshot.mode=when_needed`".to_owned();
        if let Self::SlotAhead { .. } = self {
            help += "; `offset.mismatch.strategy=trust_slot` skips those changes";
        }
        Error::config(self.to_string())
            .context(format!("the slot `{}`", config.slot()))
            .with_help(help)
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoSlot => {
                f.write_str("the slot is gone, and with it the changes since the stored offset")
            }
            Self::Lost => f.write_str("the server has removed log that the slot needs"),
            Self::SlotAhead { slot, offset } => {
                write!(
                    f,
                    "the slot has moved to {slot}, past the stored offset {offset}, and the changes between are gone"
                )
            }
            Self::PastEndOfLog { end, offset } => {
                write!(
                    f,
                    "the stored offset {offset} is past the end of the server's log, {end}, as after a restore or a failover"
                )
            }
        }
    }
}
