//! What a connector that came over REST may do with the worker's AWS credentials.
//!
//! Glue's converter and the Iceberg sink sign their requests with them. Another endpoint or a proxy would be sent the
//! session token, and a role would lend the connector rights that the operator never gave it. No
//! setting of theirs names a profile, a file or a `credential_process`: those come from the environment.

use kconv::{Error, Params, Providers, Result, Setting};
use kconv_connector::AwsUse;

use crate::config::WorkerConfig;
use crate::config::settings::{ALLOWED_AWS_ENDPOINTS, ALLOWED_AWS_ROLES};

/// A part of the name of Glue's converter, however short it is written.
const GLUE: &str = "AWSKafkaAvro";

/// Each setting of the converter that is guarded, and the worker's list of its allowed values.
const GUARDED: [(&str, Setting); 3] = [
    ("endpoint", ALLOWED_AWS_ENDPOINTS),
    ("proxyUrl", ALLOWED_AWS_ENDPOINTS),
    ("assumeRoleArn", ALLOWED_AWS_ROLES),
];

pub(super) fn check(params: &Params, providers: &Providers, worker: &WorkerConfig) -> Result<()> {
    let mut relevant = params.clone();
    relevant.retain(|name| name.ends_with(".converter") || guard_of(name).is_some());
    let relevant = providers.expand(&relevant, &[Setting::text("*", "")])?;
    Error::all(relevant.iter().filter_map(|(name, value)| {
        let ((converter, list), value) = (guard_of(name)?, value.trim());
        let is_of_another = relevant
            .get(converter)
            .is_some_and(|class| !class.contains(GLUE));
        let is_allowed = value.is_empty()
            || name.ends_with(".endpoint") && is_glue_of_aws(value)
            || worker.settings.list(&list).contains(&value);
        (!is_of_another && !is_allowed).then(|| relevant.invalid(name, refusal(&list)))
    }))
}

/// For a connector that asks itself, as a server may name the endpoint only later.
pub(super) fn check_use(aws_use: AwsUse<'_>, worker: &WorkerConfig) -> Result<()> {
    let (list, value) = match aws_use {
        AwsUse::Endpoint(url) if is_glue_of_aws(url) => return Ok(()),
        AwsUse::Endpoint(url) => (ALLOWED_AWS_ENDPOINTS, url),
        AwsUse::Role(arn) => (ALLOWED_AWS_ROLES, arn),
        _ => return Err(Error::config("this use of AWS's credentials is unknown")),
    };
    let is_it = |listed: &str| listed.trim_end_matches('/') == value.trim_end_matches('/');
    match worker.settings.list(&list).into_iter().any(is_it) {
        true => Ok(()),
        false => Err(Error::config(refusal(&list))),
    }
}

fn refusal(list: &Setting) -> String {
    let list = list.name();
    format!("a connector that came over REST may use only what the worker's `{list}` lists")
}

/// The setting that names the converter, and the list that guards this setting of it.
fn guard_of(name: &str) -> Option<(&str, Setting)> {
    let (converter, own) = name.rsplit_once('.')?;
    let (_, list) = GUARDED.into_iter().find(|&(guarded, _)| guarded == own)?;
    converter
        .ends_with(".converter")
        .then_some((converter, list))
}

/// Other hosts under `amazonaws.com`, such as a bucket's, belong to AWS's customers.
fn is_glue_of_aws(url: &str) -> bool {
    let url = url.trim_end_matches('/');
    let region = (url.strip_prefix("https://glue."))
        .or(url.strip_prefix("https://glue-fips."))
        .and_then(|rest| {
            rest.strip_suffix(".cn")
                .unwrap_or(rest)
                .strip_suffix(".amazonaws.com")
        });
    region.is_some_and(|region| {
        let words = region.trim_end_matches(|it: char| it.is_ascii_digit());
        words.ends_with('-')
            && words
                .bytes()
                .all(|it| it.is_ascii_lowercase() || it == b'-')
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_glues_own_hosts_are_of_aws() {
        for (url, is_of_aws) in [
            ("https://glue.us-east-1.amazonaws.com/", true),
            ("https://glue-fips.us-gov-west-1.amazonaws.com", true),
            ("https://glue.cn-north-1.amazonaws.com.cn", true),
            ("http://glue.us-east-1.amazonaws.com", false),
            ("https://glue.s3.amazonaws.com", false),
            ("https://glue.s3-us-west-2.amazonaws.com", false),
            ("https://glue.us-east-1.amazonaws.com.invalid", false),
            ("https://glue.invalid/us-east-1.amazonaws.com", false),
        ] {
            assert_eq!(super::is_glue_of_aws(url), is_of_aws, "{url}");
        }
    }
}
