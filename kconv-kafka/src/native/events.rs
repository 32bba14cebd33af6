//! Waiting for a client's events without polling for them.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;
use std::thread::{self, Thread};
use std::time::Duration;

use rdkafka::bindings as c;
use rdkafka::consumer::{BaseConsumer, Consumer as _, ConsumerContext};
use rdkafka::producer::{BaseProducer, Producer as _, ProducerContext};

use super::{LoggedIn, Owned};

/// Lets the thread that made it sleep until a producer has an event. Unlike a `poll`, that sleep
/// also ends when the thread is unparked.
pub(crate) struct ProducerEvents<C: ProducerContext> {
    queue: Owned<c::rd_kafka_queue_t>,
    /// The callback's argument.
    _thread: Arc<Thread>,
    /// A queue must be dropped before its client.
    _producer: Arc<LoggedIn<BaseProducer<C>>>,
}

impl<C: ProducerContext> ProducerEvents<C> {
    /// A producer can have only one at a time.
    pub(crate) fn new(producer: &Arc<LoggedIn<BaseProducer<C>>>) -> Self {
        let thread = Arc::new(thread::current());
        // SAFETY: every client has a main queue. This keeps the client and the callback's argument
        // alive until its `drop` has taken the callback away.
        let queue = unsafe {
            let queue = c::rd_kafka_queue_get_main(producer.client().native_ptr());
            let argument = Arc::as_ptr(&thread).cast_mut().cast();
            c::rd_kafka_queue_cb_event_enable(queue, Some(unpark), argument);
            Owned(queue, c::rd_kafka_queue_destroy)
        };
        Self {
            queue,
            _thread: thread,
            _producer: Arc::clone(producer),
        }
    }

    /// It may return sooner for no reason.
    pub(crate) fn wait(&self, longest: Duration) {
        // The callback comes only when an empty queue gets an event.
        if is_empty(&self.queue) {
            thread::park_timeout(longest);
        }
    }
}

impl<C: ProducerContext> Drop for ProducerEvents<C> {
    fn drop(&mut self) {
        // SAFETY: the queue is alive. This takes the lock under which the callback runs, so no call
        // of that outlasts it.
        unsafe { c::rd_kafka_queue_cb_event_enable(self.queue.0, None, ptr::null_mut()) }
    }
}

/// Whether a consumer's `poll` would find a message or another event.
pub(crate) fn has_events<C: ConsumerContext>(consumer: &BaseConsumer<C>) -> bool {
    // SAFETY: the client is borrowed, and gives a reference to its queue or null.
    let queue = unsafe { c::rd_kafka_queue_get_consumer(consumer.client().native_ptr()) };
    !queue.is_null() && !is_empty(&Owned(queue, c::rd_kafka_queue_destroy))
}

fn is_empty(queue: &Owned<c::rd_kafka_queue_t>) -> bool {
    // SAFETY: the queue is borrowed.
    unsafe { c::rd_kafka_queue_length(queue.0) == 0 }
}

/// # Safety
///
/// `thread` must point to a `Thread`.
unsafe extern "C" fn unpark(_: *mut c::rd_kafka_t, thread: *mut c_void) {
    // SAFETY: as the caller has promised.
    unsafe { &*thread.cast::<Thread>() }.unpark();
}
