//! `transforms=` and `predicates=`.

use std::collections::HashSet;
use std::sync::Arc;

use converter_core::retry::RetryPolicy;
use converter_core::text::{Quoted, closest};
use converter_core::{
    Error, Params, Predicate, Record, Result, Role, Setting, Settings, Stage, Transform,
};

use super::Components;
use super::retry::Retries;
use super::stages::Place;
use crate::Plugins;
use crate::settings::{NEGATE, PREDICATE, PREDICATES, TRANSFORMS};

#[derive(Debug)]
pub(super) struct Chain {
    links: Vec<Link>,
    /// Whether any transform waits for a server.
    waits: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Link {
    pub(super) alias: String,
    pub(super) class: String,
    pub(super) transform: Arc<dyn Transform>,
    /// The predicate, and the answer on which the transform applies.
    pub(super) condition: Option<(Arc<dyn Predicate>, bool)>,
}

/// Each predicate's alias, with the predicate or its problems.
type Predicates<'a> = [(&'a str, Result<Arc<dyn Predicate>>)];

impl Chain {
    pub(super) fn new(components: &Components) -> Result<Self> {
        let Components {
            params, plugins, ..
        } = components;
        let lists = plugins.read_settings(params, &[TRANSFORMS, PREDICATES])?;
        let (transforms, predicates) =
            Error::both(aliases(&lists, &TRANSFORMS), aliases(&lists, &PREDICATES))?;
        // Errors are kept until every part has been built, so that all are reported at once.
        let predicates: Vec<_> = predicates
            .into_iter()
            .map(|alias| (alias, predicate(alias, params, plugins)))
            .collect();
        let links: Vec<_> = transforms
            .into_iter()
            .map(|alias| Link::new(alias, params, plugins, &predicates))
            .collect();

        let predicate_errors = predicates
            .iter()
            .filter_map(|(_, built)| built.as_ref().err());
        Error::all(
            links
                .iter()
                .filter_map(|link| link.as_ref().err())
                .chain(predicate_errors)
                .cloned(),
        )?;
        // No link is an error by now, so `flatten` drops none.
        let links: Vec<_> = (links.into_iter().flatten())
            .chain(components.links.iter().cloned())
            .collect();
        let waits = links.iter().any(|it| it.transform.as_async().is_some());
        Ok(Self { links, waits })
    }

    /// [`apply`](Self::apply) in place, without blocking. False if the record is dropped.
    #[inline]
    pub(super) async fn keeps(&self, record: &mut Record, retry: &RetryPolicy) -> Result<bool> {
        if self.waits {
            // Boxed, so that the future of the common case stays small.
            return Box::pin(self.keeps_after_waiting(record, retry)).await;
        }
        Ok(self
            .apply(std::mem::take(record))?
            .map(|changed| *record = changed)
            .is_some())
    }

    async fn keeps_after_waiting(&self, record: &mut Record, retry: &RetryPolicy) -> Result<bool> {
        let topic = record.topic.clone();
        let place = place_of(record, &topic);
        for link in &self.links {
            let locate = |error| link.locate(error, place);
            match link.transform.as_async() {
                Some(_) if !link.applies_to(record).map_err(locate)? => {}
                Some(transform) => {
                    let mut retries = Retries::new(retry);
                    while let Err(error) = transform.apply_async(record).await {
                        retries.wait(locate(error)).await?;
                    }
                }
                None => match link.apply(std::mem::take(record)).map_err(locate)? {
                    Some(changed) => *record = changed,
                    None => return Ok(false),
                },
            }
        }
        Ok(true)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.links.is_empty()
    }

    pub(super) fn apply(&self, mut record: Record) -> Result<Option<Record>> {
        // A transform takes the record, so its errors need a copy of the place.
        let topic = record.topic.clone();
        let place = place_of(&record, &topic);
        for link in &self.links {
            match link
                .apply(record)
                .map_err(|error| link.locate(error, place))?
            {
                Some(changed) => record = changed,
                None => return Ok(None),
            }
        }
        Ok(Some(record))
    }
}

impl Link {
    fn new(
        alias: &str,
        params: &Params,
        plugins: &Plugins,
        predicates: &Predicates<'_>,
    ) -> Result<Self> {
        let (chosen, link) =
            plugins.choose_link(Role::Transform, &format!("transforms.{alias}."), params)?;
        let (transform, condition) = Error::both(
            chosen.plugin.build_transform(&chosen.params),
            condition(&link, predicates),
        )?;
        Ok(Self {
            alias: alias.to_owned(),
            class: chosen.plugin.class().to_owned(),
            transform,
            condition,
        })
    }

    fn apply(&self, record: Record) -> Result<Option<Record>> {
        match self.applies_to(&record)? {
            true => self.transform.apply(record),
            false => Ok(Some(record)),
        }
    }

    #[inline]
    fn applies_to(&self, record: &Record) -> Result<bool> {
        match &self.condition {
            Some((predicate, wanted)) => Ok(predicate.test(record)? == *wanted),
            None => Ok(true),
        }
    }

    #[cold]
    fn locate(&self, error: Error, place: Place<'_>) -> Error {
        let context = format!("the transform {} failed {place}", Quoted(&self.alias));
        error
            .context(context)
            .in_stage(Stage::Transformation, &self.class)
    }
}

#[inline]
fn place_of<'a>(record: &Record, topic: &'a str) -> Place<'a> {
    Place {
        topic,
        partition: record.partition,
        offset: record.offset,
    }
}

fn predicate(alias: &str, params: &Params, plugins: &Plugins) -> Result<Arc<dyn Predicate>> {
    let (chosen, _) =
        plugins.choose_link(Role::Predicate, &format!("predicates.{alias}."), params)?;
    chosen.plugin.build_predicate(&chosen.params)
}

fn condition(
    link: &Settings,
    predicates: &Predicates<'_>,
) -> Result<Option<(Arc<dyn Predicate>, bool)>> {
    let Some(wanted) = link.get(&PREDICATE) else {
        let needs_predicate = format!("it needs `{}`", link.full_name(&PREDICATE));
        return if link.is_set(&NEGATE) {
            Err(link.invalid(&NEGATE, needs_predicate))
        } else {
            Ok(None)
        };
    };
    match predicates.iter().find(|(alias, _)| *alias == wanted) {
        Some((_, predicate)) => Ok(Some((predicate.clone()?, !link.boolean(&NEGATE)))),
        None => Err(link.invalid(
            &PREDICATE,
            format!("`predicates` does not list {}", Quoted(wanted)),
        )),
    }
}

/// The aliases in a list. Settings under one that it lacks get a warning.
fn aliases<'a>(lists: &'a Settings, list: &Setting) -> Result<Vec<&'a str>> {
    let aliases = lists.list(list);
    let mut seen = HashSet::new();
    if let Some(alias) = aliases
        .iter()
        .find(|alias| alias.is_empty() || !seen.insert(**alias))
    {
        return Err(lists.invalid(
            list,
            format!("the alias {} is empty or repeated", Quoted(alias)),
        ));
    }
    // An alias may have dots in it, so names are matched by prefix and not split.
    let declared = lists.params().under(&format!("{}.", list.name()));
    let is_listed = |name: &str| {
        aliases.iter().any(|alias| {
            name.strip_prefix(alias)
                .is_some_and(|rest| rest.starts_with('.'))
        })
    };
    let mut reported = HashSet::new();
    for (name, _) in declared.iter().filter(|(name, _)| !is_listed(name)) {
        let alias = name.split('.').next().unwrap_or(name);
        if reported.insert(alias) {
            let hint = closest(alias, aliases.iter().copied()).map_or_else(String::new, |meant| {
                format!("; did you mean {}?", Quoted(meant))
            });
            let problem = format!(
                "it has no effect, since `{}` does not list {}{hint}",
                list.name(),
                Quoted(alias)
            );
            tracing::warn!("{}", declared.invalid(name, problem));
        }
    }
    Ok(aliases)
}
