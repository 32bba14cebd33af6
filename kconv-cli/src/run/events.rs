//! What a run's threads get from its input.

use std::iter::from_fn;
use std::time::Duration;

use crossbeam_channel::RecvTimeoutError;
use kconv::Result;
use kconv::framing::Chunk;

use crate::input::Reader;

/// The input counts as paused once nothing has arrived for this long.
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

/// Events that are read by whichever thread asks, so that the bytes are in that core's cache.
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

/// Events that a thread of their own reads ahead, so that a pause in the input can be noticed.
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
        // Being asked for the next event means that the large one has been converted.
        if was_large {
            ask.send(()).ok()?;
        }
        let event = match receiver.recv_timeout(timeout) {
            Ok(event) => event,
            Err(RecvTimeoutError::Timeout) => Event::Pause,
            Err(RecvTimeoutError::Disconnected) => return None,
        };
        was_large = is_large(&event);
        // One pause is reported after a chunk. Until the next chunk there is nothing more to flush.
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
