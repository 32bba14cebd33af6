//! Which catalog is used, and its properties.

use std::collections::BTreeMap;

use converter_aws::{Region, Role, Signer};
use kconv::text::Quoted;
use kconv::{Error, Result, Settings};
use kconv_connector::{AwsUse, ConnectorContext};
use serde::Deserialize;

use super::{CATALOG_CLASS, CATALOG_TYPE, URI, WAREHOUSE};

pub(crate) struct CatalogConfig {
    kind: CatalogKind,
    pub(crate) properties: Properties,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum CatalogKind {
    Rest,
    Hadoop,
}

/// The settings under `iceberg.catalog.`, or those that a catalog has sent.
/// They hold secrets.
#[derive(Clone, Default, Deserialize)]
pub(crate) struct Properties(BTreeMap<String, Option<String>>);

impl CatalogConfig {
    pub(super) fn new(settings: &Settings) -> Result<Self> {
        let kind = CatalogKind::new(settings)?;
        let needed = match kind {
            CatalogKind::Rest => &URI,
            CatalogKind::Hadoop => &WAREHOUSE,
        };
        let Some(place) = settings.get(needed) else {
            return Err(settings.invalid(needed, "this type of catalog needs it"));
        };
        let is_url = url::Url::parse(place).is_ok_and(|it| matches!(it.scheme(), "http" | "https"));
        if kind == CatalogKind::Rest && !is_url {
            return Err(settings.invalid(needed, "expected an `http://` or `https://` URL"));
        }
        let own = settings.params().under("iceberg.catalog.");
        let own = (own.iter()).map(|(name, value)| (name.into(), Some(value.trim().into())));
        let properties = Properties(own.collect());
        let config = Self { kind, properties };
        config.check_hadoop_endpoint(settings).map(|()| config)
    }

    /// Hadoop's settings have no effect, so files meant for another S3 would go to Amazon's.
    fn check_hadoop_endpoint(&self, settings: &Settings) -> Result<()> {
        const ENDPOINT: &str = "iceberg.hadoop.fs.s3a.endpoint";
        let goes_to_amazon = self.folder().is_some_and(|it| it.starts_with("s3a://"))
            && self.properties.get("s3.endpoint").is_none();
        let params = settings.params();
        match goes_to_amazon && params.get(ENDPOINT).is_some() {
            true => Err(params.invalid(ENDPOINT, "set `iceberg.catalog.s3.endpoint` in its place")),
            false => Ok(()),
        }
    }

    /// Where the `hadoop` catalog keeps its tables.
    pub(crate) fn folder(&self) -> Option<&str> {
        (self.properties.get("warehouse")).filter(|_| self.kind == CatalogKind::Hadoop)
    }
}

impl CatalogKind {
    fn new(settings: &Settings) -> Result<Self> {
        let (setting, name) = match (settings.get(&CATALOG_TYPE), settings.get(&CATALOG_CLASS)) {
            (Some(_), Some(_)) => {
                let problem = "set either this or `iceberg.catalog.type`, not both";
                return Err(settings.invalid(&CATALOG_CLASS, problem));
            }
            (None, Some(class)) => (&CATALOG_CLASS, class),
            // Java's default.
            (name, None) => (&CATALOG_TYPE, name.unwrap_or("hive")),
        };
        match name.to_ascii_lowercase().as_str() {
            "rest" | "org.apache.iceberg.rest.restcatalog" => Ok(Self::Rest),
            "hadoop" | "org.apache.iceberg.hadoop.hadoopcatalog" => Ok(Self::Hadoop),
            _ => Err(settings
                .invalid(setting, format!("the catalog {} is not supported", Quoted(name)))
                .with_help(
                    "set `iceberg.catalog.type` to `rest` or `hadoop`; Glue and Nessie speak REST too",
                )),
        }
    }
}

impl Properties {
    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.as_deref().filter(|it| !it.is_empty())
    }

    /// Whether a property is this word, in any case.
    pub(crate) fn is(&self, name: &str, word: &str) -> bool {
        (self.get(name)).is_some_and(|it| it.eq_ignore_ascii_case(word))
    }

    pub(crate) fn under<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        (self.0.iter())
            .filter_map(move |(name, it)| Some((name.strip_prefix(prefix)?, it.as_deref()?)))
    }

    /// These properties, and those of `base` that they lack.
    pub(crate) fn over(&self, base: &Self) -> Self {
        let mut all = base.0.clone();
        // A token belongs to its key, and would spoil another.
        if self.get("s3.access-key-id").is_some() {
            all.remove("s3.session-token");
        }
        all.extend(self.0.clone());
        Self(all)
    }

    /// The property `name`, or else `client.region`, or else the environment's region.
    pub(crate) fn region(&self, name: &str) -> Result<String> {
        if let Some(region) = self.get(name).or(self.get("client.region")) {
            return Ok(region.to_owned());
        }
        let region = Region::from_environment()?.map(|it| it.to_string());
        region.ok_or_else(|| {
            Error::config("AWS's region is unknown")
                .with_help("set `iceberg.catalog.client.region`")
        })
    }

    /// Signs with the credentials of the process, or with the role that they may assume.
    pub(crate) fn signer(
        &self,
        service: &str,
        region: &str,
        cx: &ConnectorContext,
    ) -> Result<Signer> {
        let signer = Signer::new(service, &region.parse()?);
        Ok(match self.get("client.assume-role.arn") {
            Some(role) => {
                cx.check_aws_use(AwsUse::Role(role))?;
                signer.assuming(Role::new(role, "kconv-iceberg"))
            }
            None => signer,
        })
    }
}
