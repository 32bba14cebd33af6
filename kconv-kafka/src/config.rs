//! Translated settings, from which every client is made.

use std::sync::Arc;

use kconv::Result;
use rdkafka::ClientContext;
use rdkafka::config::{FromClientConfigAndContext, RDKafkaLogLevel};

use crate::errors::{Health, kafka_error};
use crate::login::Login;
use crate::native::{LoggedIn, RawClient};

/// librdkafka's settings, and the login that librdkafka cannot make by itself. It hides `rdkafka`'s
/// type of this name, so that no client is made without that login.
#[derive(Clone, Default)]
pub(crate) struct ClientConfig {
    native: rdkafka::ClientConfig,
    pub(crate) login: Option<Arc<Login>>,
}

impl ClientConfig {
    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.native.get(name)
    }

    pub(crate) fn set(&mut self, name: &str, value: impl Into<String>) -> &mut Self {
        self.native.set(name, value);
        self
    }

    pub(crate) fn remove(&mut self, name: &str) -> &mut Self {
        self.native.remove(name);
        self
    }

    pub(crate) fn set_log_level(&mut self, level: RDKafkaLogLevel) {
        self.native.set_log_level(level);
    }

    pub(crate) fn into_native(self) -> rdkafka::ClientConfig {
        self.native
    }

    /// Makes a client, whose token or ticket is renewed until it is dropped.
    pub(crate) fn create<C, T>(&self, context: C) -> Result<LoggedIn<T>>
    where
        C: ClientContext + AsRef<Health>,
        T: FromClientConfigAndContext<C> + RawClient,
    {
        if let Some(login) = &self.login {
            login.prepare()?;
            context.as_ref().watch(Arc::clone(login) as _);
        }
        let client = self.native.create_with_context(context);
        let client = client.map_err(|error| kafka_error(&error))?;
        match &self.login {
            Some(login) => login.serve(client),
            None => Ok(LoggedIn::alone(client)),
        }
    }
}
