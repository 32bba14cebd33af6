//! Catching what the crate logs.

use std::fmt::{Debug, Write as _};
use std::sync::{Arc, Mutex};

use tracing::field::Field;
use tracing::{Event, Subscriber};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt as _};

struct Lines(Arc<Mutex<String>>);

/// The result of `work`, and a line for each event of any level that it caused.
pub(crate) fn logged<T>(work: impl FnOnce() -> T) -> (T, String) {
    // Without this, a test that listens to nothing can switch an event off for all the others.
    let _ = tracing::subscriber::set_global_default(tracing_subscriber::registry());
    let lines = Arc::<Mutex<String>>::default();
    let subscriber = tracing_subscriber::registry().with(Lines(Arc::clone(&lines)));
    let result = tracing::subscriber::with_default(subscriber, work);
    let lines = lines.lock().unwrap().clone();
    (result, lines)
}

impl<S: Subscriber> Layer<S> for Lines {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut lines = self.0.lock().unwrap();
        lines.push_str(event.metadata().level().as_str());
        event.record(&mut |_: &Field, value: &dyn Debug| write!(lines, " {value:?}").unwrap());
        lines.push('\n');
    }
}
