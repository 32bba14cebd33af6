//! What a run's threads get from its input.

use std::iter::from_fn;
use std::time::Duration;

use crossbeam_channel::RecvTimeoutError;
use kconv::Result;
use kconv::framing::Chunk;

use crate::input::Reader;

/// Input that stays away for this long has paused.
const PAUSE: Duration = Duration::from_millis(200);

pub(super) enum Event {
    Chunk(Chunk),
    Pause,
    End(Result<()>),
}

impl Event {
    /// The bytes of input that it holds.
    pub(super) fn size(&self) -> usize {
        if let Self::Chunk(chunk) = self {
            chunk.size()
        } else {
            0
        }
    }
}

/// Read by whichever thread asks, so that the bytes are in the cache of the core that needs them.
pub(super) fn on_demand(reader: Reader) -> impl Iterator<Item = Event> + Send {
    let mut reader = Some(reader);
    from_fn(move || match reader.as_mut()?.next_chunk() {
        Ok(Some(chunk)) => Some(Event::Chunk(chunk)),
        end => {
            reader = None;
            Some(Event::End(end.map(drop)))
        }
    })
}

/// Read ahead by a thread of their own, which lets a pause be noticed.
pub(super) fn with_pauses(reader: Reader) -> Result<impl Iterator<Item = Event> + Send> {
    let (sender, receiver) = crossbeam_channel::bounded(2);
    let (ask, asked) = crossbeam_channel::bounded(1);
    super::spawn(move || {
        on_demand(reader).try_for_each(|event| {
            // Nothing more is read until a large chunk is converted.
            let is_large = is_large(&event);
            sender.send(event).ok()?;
            if is_large {
                asked.recv().ok()
            } else {
                Some(())
            }
        })
    })?;
    let mut was_large = false;
    let mut timeout = Duration::MAX;
    Ok(from_fn(move || {
        if was_large {
            ask.send(()).ok()?;
        }
        let event = match receiver.recv_timeout(timeout) {
            Ok(event) => event,
            Err(RecvTimeoutError::Timeout) => Event::Pause,
            Err(RecvTimeoutError::Disconnected) => return None,
        };
        was_large = is_large(&event);
        timeout = if matches!(event, Event::Chunk(_)) {
            PAUSE
        } else {
            Duration::MAX
        };
        Some(event)
    }))
}

/// Four chunks may be under way: one that is read, two that wait, and one that is converted.
fn is_large(event: &Event) -> bool {
    event.size() > super::SHARED_INPUT_BYTES / 4
}
