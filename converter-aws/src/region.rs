//! AWS's regions, and the URLs of their services.

use std::fmt;
use std::str::FromStr;

use converter_core::{Error, Result};
use reqsign_aws_v4::SharedConfig;

use crate::context;

/// The name of a region, such as `eu-west-1`.
///
/// The name becomes a part of a host name, so any other shape is refused: `glue.s3.amazonaws.com`,
/// for one, belongs to whoever owns a bucket named `glue`.
///
/// ```
/// use converter_aws::Region;
///
/// assert!("us-gov-west-1".parse::<Region>().is_ok());
/// assert!("s3-us-west-2".parse::<Region>().is_err());
/// assert!("example.com/eu-west-1".parse::<Region>().is_err());
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region(String);

impl Region {
    /// The region of `AWS_REGION`, of `AWS_DEFAULT_REGION` or of the profile, if there is one.
    /// This makes no request.
    ///
    /// # Errors
    ///
    /// A configuration error if the profile cannot be parsed, or the name is no region's.
    pub fn from_environment() -> Result<Option<Self>> {
        // Without instance metadata this only reads variables and files, and never waits.
        let found = pollster::block_on(SharedConfig::new().resolve_region(&context::of_process()));
        let found = found.map_err(|_| Error::config("AWS's shared configuration is invalid"))?;
        found.map(|name| name.parse()).transpose()
    }

    /// The URL of a service in this region, such as `https://glue.eu-west-1.amazonaws.com`.
    ///
    /// ```
    /// let beijing: converter_aws::Region = "cn-north-1".parse()?;
    /// assert_eq!(beijing.endpoint("glue"), "https://glue.cn-north-1.amazonaws.com.cn");
    /// # Ok::<(), converter_core::Error>(())
    /// ```
    pub fn endpoint(&self, service: &str) -> String {
        let country = if self.0.starts_with("cn-") { ".cn" } else { "" };
        format!("https://{service}.{self}.amazonaws.com{country}")
    }
}

impl FromStr for Region {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let is_word =
            |part: &&str| !part.is_empty() && part.bytes().all(|it| it.is_ascii_lowercase());
        let is_number = |part: &str| !part.is_empty() && part.bytes().all(|it| it.is_ascii_digit());
        match &Vec::from_iter(name.split('-'))[..] {
            [words @ .., last]
                if words.len() > 1 && words.iter().all(is_word) && is_number(last) =>
            {
                Ok(Self(name.to_owned()))
            }
            _ => Err(Error::config("expected an AWS region such as `eu-west-1`")),
        }
    }
}

impl fmt::Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
