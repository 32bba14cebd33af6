//! Giving OAuth tokens to clients from another thread.
//!
//! `rdkafka` asks for a token only while a client is polled, which an admin client never is. It
//! would also block that poll for as long as the issuer takes, and it sends no extensions.

use std::ffi::{CStr, CString};
use std::ops::Deref;
use std::ptr;
use std::sync::{Arc, Mutex};

use rdkafka::ClientContext;
use rdkafka::admin::AdminClient;
use rdkafka::bindings as c;
use rdkafka::consumer::{BaseConsumer, Consumer, ConsumerContext};
use rdkafka::producer::{BaseProducer, FutureProducer, Producer, ProducerContext};

use crate::lock;

/// One of `rdkafka`'s clients.
///
/// # Safety
///
/// `handle` must stay valid until the value is dropped, wherever it is moved.
pub(crate) unsafe trait RawClient {
    fn handle(&self) -> *mut c::rd_kafka_t;
}

/// The clients that share a login.
#[derive(Default)]
pub(crate) struct Clients(Mutex<Vec<Handle>>);

/// A client that is among some [`Clients`] until it is dropped, or among none.
pub(crate) struct LoggedIn<T: RawClient> {
    client: T,
    among: Option<Arc<Clients>>,
}

/// A token as librdkafka takes it.
pub(crate) struct SaslToken {
    pub(crate) text: CString,
    /// In milliseconds since 1970.
    pub(crate) expiry: i64,
    /// Names and values in turn.
    pub(crate) extensions: Vec<CString>,
}

struct Handle(*mut c::rd_kafka_t);

// SAFETY: any thread may call librdkafka with a client's handle.
unsafe impl Send for Handle {}

impl Clients {
    pub(crate) fn add<T: RawClient>(self: &Arc<Self>, client: T) -> LoggedIn<T> {
        // Only a `LoggedIn` takes a handle out again, so it exists before the handle is put in.
        let added = LoggedIn {
            client,
            among: Some(Arc::clone(self)),
        };
        lock(&self.0).push(Handle(added.handle()));
        added
    }

    pub(crate) fn is_empty(&self) -> bool {
        lock(&self.0).is_empty()
    }

    pub(crate) fn set_token(&self, token: &SaslToken) {
        for handle in lock(&self.0).iter() {
            // SAFETY: a client is alive while it is in the list, which is locked.
            unsafe { set_token(handle.0, token) }
        }
    }

    /// Sends each client an error of authentication, unless its last had the same reason.
    pub(crate) fn set_failure(&self, reason: &CStr) {
        for handle in lock(&self.0).iter() {
            // SAFETY: a client is alive while it is in the list, which is locked. The text is
            // copied.
            unsafe { c::rd_kafka_oauthbearer_set_token_failure(handle.0, reason.as_ptr()) };
        }
    }
}

impl<T: RawClient> LoggedIn<T> {
    /// For a client whose settings hold all that it logs in with.
    pub(crate) fn alone(client: T) -> Self {
        Self {
            client,
            among: None,
        }
    }

    pub(crate) fn set_token(&self, token: &SaslToken) {
        // SAFETY: the client is borrowed.
        unsafe { set_token(self.handle(), token) }
    }
}

impl<C: ConsumerContext> LoggedIn<BaseConsumer<C>> {
    /// There is no `DerefMut`, by which a client could be swapped while its handle is listed.
    pub(crate) fn set_nonempty_callback(&mut self, callback: impl Fn() + Send + Sync + 'static) {
        self.client.set_nonempty_callback(callback);
    }
}

impl<T: RawClient> Deref for LoggedIn<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.client
    }
}

// This runs before the client itself is dropped.
impl<T: RawClient> Drop for LoggedIn<T> {
    fn drop(&mut self) {
        if let Some(clients) = &self.among {
            lock(&clients.0).retain(|it| it.0 != self.handle());
        }
    }
}

/// librdkafka refuses only a token that has expired meanwhile, and the next is then on its way.
///
/// # Safety
///
/// `client` must be alive.
unsafe fn set_token(client: *mut c::rd_kafka_t, token: &SaslToken) {
    /// librdkafka only shows this in its errors. The broker reads the principal from the token.
    const PRINCIPAL: &CStr = c"that of the token";
    let mut extensions = Vec::from_iter(token.extensions.iter().map(|it| it.as_ptr()));
    // SAFETY: librdkafka copies the arguments. The text of an error has no room, so none is
    // written.
    unsafe {
        c::rd_kafka_oauthbearer_set_token(
            client,
            token.text.as_ptr(),
            token.expiry,
            PRINCIPAL.as_ptr(),
            extensions.as_mut_ptr(),
            extensions.len(),
            ptr::null_mut(),
            0,
        );
    }
}

// SAFETY: it owns its handle.
unsafe impl<C: ClientContext> RawClient for AdminClient<C> {
    fn handle(&self) -> *mut c::rd_kafka_t {
        self.inner().native_ptr()
    }
}

// SAFETY: it owns its handle.
unsafe impl<C: ConsumerContext> RawClient for BaseConsumer<C> {
    fn handle(&self) -> *mut c::rd_kafka_t {
        self.client().native_ptr()
    }
}

// SAFETY: it owns its handle.
unsafe impl<C: ProducerContext> RawClient for BaseProducer<C> {
    fn handle(&self) -> *mut c::rd_kafka_t {
        self.client().native_ptr()
    }
}

// SAFETY: it shares its handle with its clones, and the last of them frees it.
unsafe impl<C: ClientContext + 'static> RawClient for FutureProducer<C> {
    fn handle(&self) -> *mut c::rd_kafka_t {
        self.client().native_ptr()
    }
}
