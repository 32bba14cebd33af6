//! Reading and writing whole files, in a folder or in S3.

mod local;
mod s3;

use std::path::Path;

use bytes::Bytes;
use kconv::text::Quoted;
use kconv::{Error, Result};
use kconv_connector::ConnectorContext;

use self::s3::{Object, S3};
use crate::settings::Properties;

/// The files that one set of credentials reaches. Clones share connections.
#[derive(Clone)]
pub(crate) struct Storage {
    cx: ConnectorContext,
    s3: S3,
}

/// What to do about a file that exists.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Existing {
    Keep,
    Replace,
}

enum Place<'a> {
    Local(&'a Path),
    S3(Object<'a>),
}

/// Fails if the connector cannot use a location, or may not.
pub(crate) fn check_location(location: &str, cx: &ConnectorContext) -> Result<()> {
    Place::new(location, cx).map(drop)
}

/// A location that means the same in any working directory, without a last slash.
pub(crate) fn absolute(location: &str) -> Result<String> {
    let location = match location.contains(":/") {
        true => location.to_owned(),
        false => std::path::absolute(location)?.display().to_string(),
    };
    Ok(location.trim_end_matches('/').to_owned())
}

impl Storage {
    pub(crate) fn new(properties: Properties, cx: &ConnectorContext) -> Self {
        Self {
            cx: cx.clone(),
            s3: S3::new(properties, cx),
        }
    }

    /// The same storage, with what a catalog has sent for one table.
    pub(crate) fn with(&self, properties: &Properties) -> Self {
        Self {
            cx: self.cx.clone(),
            s3: self.s3.with(properties),
        }
    }

    /// `None` if there is no such file.
    pub(crate) async fn read(&self, location: &str) -> Result<Option<Bytes>> {
        let read = match Place::new(location, &self.cx)? {
            Place::Local(path) => local::read(path).map_err(Error::from),
            Place::S3(object) => self.s3.read(object).await,
        };
        read.map_err(cannot("read", location))
    }

    pub(crate) async fn exists(&self, location: &str) -> Result<bool> {
        let exists = match Place::new(location, &self.cx)? {
            Place::Local(path) => path.try_exists().map_err(Error::from),
            Place::S3(object) => self.s3.exists(object).await,
        };
        exists.map_err(cannot("look for", location))
    }

    /// The names of the files in a folder, which need not exist.
    pub(crate) async fn list(&self, location: &str) -> Result<Vec<String>> {
        let names = match Place::new(location, &self.cx)? {
            Place::Local(path) => local::list(path).map_err(Error::from),
            Place::S3(object) => self.s3.list(object).await,
        };
        names.map_err(cannot("list", location))
    }

    /// Writes a file durably. No reader sees a part of it.
    pub(crate) async fn write(&self, location: &str, bytes: Bytes) -> Result<()> {
        self.put(location, bytes, Existing::Replace).await.map(drop)
    }

    /// Writes a file unless it exists, and says whether it did. Of several
    /// writers only one does.
    pub(crate) async fn create(&self, location: &str, bytes: Bytes) -> Result<bool> {
        self.put(location, bytes, Existing::Keep).await
    }

    async fn put(&self, location: &str, bytes: Bytes, existing: Existing) -> Result<bool> {
        let is_written = match Place::new(location, &self.cx)? {
            Place::Local(path) => local::put(path, &bytes, existing).map_err(Error::from),
            Place::S3(object) => self.s3.put(object, bytes, existing).await,
        };
        is_written.map_err(cannot("write", location))
    }
}

impl<'a> Place<'a> {
    fn new(location: &'a str, cx: &ConnectorContext) -> Result<Self> {
        let path = match location.split_once("://") {
            Some(("s3" | "s3a" | "s3n", rest)) => return Object::new(rest).map(Self::S3),
            Some(("file", path)) if path.starts_with('/') => path,
            Some((scheme, _)) => {
                return Err(Error::config(format!(
                    "expected a path, `file:///PATH` or `s3://BUCKET/PATH`, found the scheme {}",
                    Quoted(scheme)
                )));
            }
            None => location.strip_prefix("file:").unwrap_or(location),
        };
        // A catalog names locations too, so every one is checked.
        cx.check_path(path).map(|()| Self::Local(path.as_ref()))
    }
}

fn cannot(action: &str, location: &str) -> impl FnOnce(Error) -> Error {
    move |error| error.context(format!("cannot {action} `{location}`"))
}
