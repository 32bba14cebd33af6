//! The level of each logger, which `RUST_LOG` and `/admin/loggers` set.

use std::collections::BTreeMap;
use std::sync::{Mutex, OnceLock};

use jiff::Timestamp;
use kconv::{Error, Result};
use tracing::level_filters::LevelFilter;

use crate::lock;

/// Java's name for the logger that has no other above it.
const ROOT: &str = "root";
/// It says nothing unless a client's setting `debug` asks for it.
const LIBRDKAFKA: &str = "librdkafka";
/// Requests may add loggers of any name.
const MOST_LOGGERS: usize = 1000;
const LONGEST_NAME: usize = 255;

static OF_PROCESS: OnceLock<Levels> = OnceLock::new();

/// A logger's name is the start of a `tracing` target, and the longest that fits counts.
#[derive(Debug)]
pub(crate) struct Levels(Mutex<BTreeMap<String, Logger>>);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Logger {
    pub(crate) level: LevelFilter,
    /// When a request last changed it.
    pub(crate) modified: Option<Timestamp>,
}

impl Levels {
    /// `None` in a program that has a log of its own.
    pub(crate) fn of_process() -> Option<&'static Self> {
        OF_PROCESS.get()
    }

    pub(super) fn of_process_or_new() -> &'static Self {
        OF_PROCESS.get_or_init(Self::new)
    }

    fn new() -> Self {
        let defaults = [(ROOT, LevelFilter::INFO), (LIBRDKAFKA, LevelFilter::DEBUG)];
        let loggers = defaults.map(|(name, level)| (name.to_owned(), Logger::new(level)));
        Self(Mutex::new(loggers.into()))
    }

    /// Those that have a level of their own.
    pub(crate) fn loggers(&self) -> BTreeMap<String, Logger> {
        lock(&self.0).clone()
    }

    pub(crate) fn logger(&self, name: &str) -> Option<Logger> {
        lock(&self.0).get(canonical(name)).copied()
    }

    pub(super) fn level_of(&self, target: &str) -> LevelFilter {
        level_in(&lock(&self.0), target)
    }

    /// Sets the level of a logger and of all below it, as Java does, and gives
    /// the names of those that have changed.
    pub(crate) fn set(&self, name: &str, level: LevelFilter) -> Result<Vec<String>> {
        let (name, mut loggers) = (canonical(name), lock(&self.0));
        if name.len() > LONGEST_NAME || loggers.len() >= MOST_LOGGERS && !loggers.contains_key(name)
        {
            return Err(Error::config(format!(
                "there may be {MOST_LOGGERS} loggers, with names of up to {LONGEST_NAME} bytes"
            )));
        }
        let inherited = Logger::new(level_in(&loggers, name));
        loggers.entry(name.to_owned()).or_insert(inherited);
        let (mut changed, modified) = (Vec::new(), Some(Timestamp::now()));
        for (other, logger) in loggers.iter_mut() {
            let is_below = name == ROOT || other != ROOT && other.starts_with(name);
            if is_below && logger.level != level {
                *logger = Logger { level, modified };
                changed.push(other.clone());
            }
        }
        // `tracing` remembers for each call whether it is on, and asks again under this lock.
        drop(loggers);
        tracing_core::callsite::rebuild_interest_cache();
        Ok(changed)
    }

    /// Takes one item of `RUST_LOG`, and gives false if it is malformed.
    pub(super) fn apply_directive(&self, directive: &str) -> bool {
        let (name, level) = match directive.split_once('=') {
            Some((name, level)) => (name.trim(), parse_level(level)),
            None if directive.trim().is_empty() => return true,
            None => match parse_level(directive) {
                Some(level) => (ROOT, Some(level)),
                // As elsewhere in Rust, a name alone turns on all of that logger's lines.
                None => (directive.trim(), Some(LevelFilter::TRACE)),
            },
        };
        let is_allowed = |it: char| it.is_alphanumeric() || "_:.-".contains(it);
        let is_name = !name.is_empty() && name.chars().all(is_allowed);
        let Some(level) = level.filter(|_| is_name) else {
            return false;
        };
        // A crate's target has underscores where its package has dashes.
        lock(&self.0).insert(name.replace('-', "_"), Logger::new(level));
        true
    }
}

impl Logger {
    fn new(level: LevelFilter) -> Self {
        Self {
            level,
            modified: None,
        }
    }
}

/// One of Rust's or Log4j's names, in either case.
pub(crate) fn parse_level(name: &str) -> Option<LevelFilter> {
    Some(match name.trim().to_ascii_uppercase().as_str() {
        "OFF" => LevelFilter::OFF,
        "FATAL" | "ERROR" => LevelFilter::ERROR,
        "WARN" => LevelFilter::WARN,
        "INFO" => LevelFilter::INFO,
        "DEBUG" => LevelFilter::DEBUG,
        "TRACE" | "ALL" => LevelFilter::TRACE,
        _ => return None,
    })
}

/// Log4j's name.
pub(crate) fn level_name(level: LevelFilter) -> &'static str {
    level.into_level().map_or("OFF", |it| it.as_str())
}

fn canonical(name: &str) -> &str {
    match name.eq_ignore_ascii_case(ROOT) {
        true => ROOT,
        false => name,
    }
}

fn level_in(loggers: &BTreeMap<String, Logger>, target: &str) -> LevelFilter {
    // A name sorts after each of its own beginnings.
    let above = (loggers.iter()).rfind(|(name, _)| *name != ROOT && target.starts_with(*name));
    let logger = above.map(|(_, logger)| logger).or(loggers.get(ROOT));
    logger.map_or(LevelFilter::INFO, |it| it.level)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_name_counts_and_a_request_sets_all_below_it() -> Result<()> {
        let levels = Levels::new();
        for directive in ["Warn", " kconv-worker = debug", "kconv_worker::rest", ""] {
            assert!(levels.apply_directive(directive));
        }
        for directive in ["a=loud", "=info", "a[b]=info", "a=b=info", "a;b"] {
            assert!(!levels.apply_directive(directive), "{directive}");
        }
        let targets = ["hyper", "kconv_worker::task", "kconv_worker::rest::guard"];
        let names = || targets.map(|it| level_name(levels.level_of(it)));
        assert_eq!(names(), ["WARN", "DEBUG", "TRACE"]);

        let changed = levels.set("kconv", LevelFilter::DEBUG)?;
        assert_eq!(changed, ["kconv", "kconv_worker::rest"]);
        assert_eq!(names(), ["WARN", "DEBUG", "DEBUG"]);
        assert_eq!(levels.set("r", LevelFilter::OFF)?, ["r"]);
        levels.set("ROOT", LevelFilter::OFF)?;
        assert_eq!(names(), ["OFF"; 3]);
        assert!(levels.set(&"x".repeat(256), LevelFilter::OFF).is_err());
        Ok(())
    }
}
