//! `auto.offset.reset`: where a consumer starts without an offset, and what it does when the records
//! at its offset are gone.

use std::time::Duration;

use jiff::{Span, SpanRelativeTo, Timestamp};
use kconv::text::Quoted;
use kconv::{Error, Params};
use rdkafka::Offset;

pub(crate) const NAME: &str = "auto.offset.reset";

const HOW_TO_GO_ON: &str = "to go on with the records that are left, set `auto.offset.reset=earliest`: \
                      under `consumer.override.` in a connector, or with -X in a command";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reset {
    /// A partition without an offset is read from its start, and one with a lost offset is an error.
    /// librdkafka has one setting for both, so it is told `error`, and given each start.
    Unset,
    Earliest,
    Latest,
    /// Java's `by_duration`, which librdkafka lacks. For a lost offset it is told `earliest`.
    Ago(Duration),
    None,
}

impl Reset {
    pub(crate) fn of(params: &Params) -> Self {
        let written = params.get(NAME).or(params.get("topic.auto.offset.reset"));
        Self::parse(written.unwrap_or_default().trim()).unwrap_or(Self::Unset)
    }

    pub(crate) fn parse(value: &str) -> Result<Self, &'static str> {
        Ok(match value.to_ascii_lowercase().as_str() {
            "earliest" | "smallest" | "beginning" => Self::Earliest,
            "latest" | "largest" | "end" => Self::Latest,
            "none" | "error" => Self::None,
            other => Self::Ago(other.strip_prefix("by_duration:").and_then(duration).ok_or(
                "expected `earliest`, `latest`, `none`, or a duration such as `by_duration:PT1H`",
            )?),
        })
    }

    pub(crate) fn native(self) -> &'static str {
        match self {
            Self::Earliest | Self::Ago(_) => "earliest",
            Self::Latest => "latest",
            Self::Unset | Self::None => "error",
        }
    }

    /// For a partition without an offset. That of [`Ago`](Self::Ago) is a time, yet to be looked up.
    pub(crate) fn start(self) -> Option<Offset> {
        match self {
            Self::Unset | Self::Earliest => Some(Offset::Beginning),
            Self::Latest => Some(Offset::End),
            Self::Ago(age) => {
                let age = i64::try_from(age.as_millis()).unwrap_or(i64::MAX);
                Some(Offset::Offset(
                    (Timestamp::now().as_millisecond() - age).max(0),
                ))
            }
            Self::None => None,
        }
    }
}

/// The error of a reader that is at `next`, unless that lies within the partition's bounds.
pub(crate) fn out_of_range(
    topic: &str,
    partition: i32,
    next: i64,
    (first, end): (i64, i64),
) -> Option<Error> {
    let problem = if next < first {
        format!(
            "{} records before offset {first} were deleted before they were read",
            first - next
        )
    } else if next > end {
        format!("the partition ends at {end}")
    } else {
        return None;
    };
    let place = format!(
        "offset {next} of partition {partition} of {}",
        Quoted(topic)
    );
    Some(lost(format!("{place} is out of range: {problem}")))
}

pub(crate) fn lost(problem: String) -> Error {
    Error::config(problem).with_help(HOW_TO_GO_ON)
}

/// ISO 8601, as Java's `Duration` reads it.
fn duration(text: &str) -> Option<Duration> {
    let span: Span = text.parse().ok()?;
    span.to_duration(SpanRelativeTo::days_are_24_hours())
        .ok()?
        .try_into()
        .ok()
}
