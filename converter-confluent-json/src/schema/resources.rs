//! What a `$ref` can name: sources, schemas with an `$id`, and anchors.

use converter_core::json_text::Json;
use foldhash::HashMap;
use url::Url;

use super::{Document, Draft};

/// What a relative id is relative to, where nothing says so.
const DEFAULT_BASE: &str = "registry://schemas/";
/// Each nested id repeats those around it. A longer one is found only as it is spelled.
const LONGEST_URI: usize = 2048;

/// A source, or a schema with an id of its own. A fragment is relative to it.
#[derive(Clone, Copy)]
pub(super) struct Resource<'d> {
    pub(super) json: &'d Json,
    pub(super) source: usize,
    /// Its position among all resources, of which the sources come first.
    position: usize,
}

#[derive(Default)]
pub(super) struct Resources<'d> {
    all: Vec<(Resource<'d>, Option<Url>)>,
    by_reference: HashMap<&'d str, Resource<'d>>,
    by_uri: HashMap<Url, Resource<'d>>,
    /// By their ids as those are spelled.
    by_id: HashMap<&'d str, Resource<'d>>,
    /// By the position of their resource, or else of their source, and their name.
    anchors: [HashMap<(usize, &'d str), &'d Json>; 2],
}

impl<'d> Resources<'d> {
    pub(super) fn new(document: &'d Document) -> Self {
        let mut resources = Self::default();
        let default_base = Url::parse(DEFAULT_BASE).ok();
        for (position, source) in document.sources.iter().enumerate() {
            let resource = Resource {
                json: &source.json,
                source: position,
                position,
            };
            let named = join(default_base.as_ref(), &source.name);
            let id = ["$id", "id"]
                .iter()
                .find_map(|name| source.json.get(name)?.as_str());
            let uri = id.and_then(|id| join(named.as_ref(), id)).or(named);
            resources.add(resource, uri);
            resources.by_reference.insert(&source.name, resource);
        }
        resources
    }

    pub(super) fn source(&self, position: usize) -> Resource<'d> {
        self.all[position].0
    }

    /// Takes note of a schema's id and anchors, and gives the resource that it lies in.
    pub(super) fn enter(
        &mut self,
        json: &'d Json,
        outer: Resource<'d>,
        draft: Draft,
    ) -> Resource<'d> {
        let mut current = outer;
        let text = |keyword| json.get(keyword).and_then(Json::as_str);
        for (keyword, id) in ["$id", "id"]
            .into_iter()
            .filter_map(|it| Some((it, text(it)?)))
        {
            let (name, anchor) = id.split_once('#').unwrap_or((id, ""));
            if !name.is_empty() {
                let mut resource = outer;
                if !std::ptr::eq(json, outer.json) {
                    resource = Resource {
                        json,
                        position: self.all.len(),
                        ..outer
                    };
                    self.add(resource, join(self.all[outer.position].1.as_ref(), name));
                }
                self.by_id.entry(name).or_insert(resource);
                // Up to draft 7, an id beside `$ref` has no effect. Draft 4 spells it `id`, and
                // later ones `$id`. Either can be referred to, but only the draft's own changes the
                // base.
                let is_ignored = draft <= Draft::V7 && json.get("$ref").is_some();
                if (keyword == "id") == (draft == Draft::V4) && !is_ignored {
                    current = resource;
                }
            }
            self.add_anchor(anchor, json, current);
        }
        for anchor in ["$anchor", "$dynamicAnchor"].into_iter().filter_map(text) {
            self.add_anchor(anchor, json, current);
        }
        current
    }

    /// What the part of a reference before its `#` may mean, the likeliest first. Schemas in use
    /// often have nested ids that are not meant to change where their references lead.
    pub(super) fn named(&self, name: &str, from: Resource<'d>) -> Vec<Resource<'d>> {
        if name.is_empty() {
            return vec![from, self.source(from.source)];
        }
        let by_uri = |base: usize| {
            let uri = join(self.all[base].1.as_ref(), name)?;
            self.by_reference
                .get(uri.as_str())
                .or(self.by_uri.get(&uri))
        };
        let relative = name.trim_start_matches("./");
        let found = [
            self.by_reference.get(name),
            self.by_reference.get(relative),
            by_uri(from.position),
            self.by_id.get(name),
            self.by_id.get(relative),
            by_uri(from.source),
        ];
        found.into_iter().flatten().copied().collect()
    }

    pub(super) fn anchor(&self, resource: Resource<'d>, name: &str) -> Option<&'d Json> {
        let [own, any] = &self.anchors;
        own.get(&(resource.position, name))
            .or(any.get(&(resource.source, name)))
            .copied()
    }

    fn add(&mut self, resource: Resource<'d>, uri: Option<Url>) {
        if let Some(uri) = &uri {
            self.by_uri.entry(uri.clone()).or_insert(resource);
        }
        self.all.push((resource, uri));
    }

    fn add_anchor(&mut self, name: &'d str, json: &'d Json, resource: Resource<'d>) {
        if !name.is_empty() {
            self.anchors[0]
                .entry((resource.position, name))
                .or_insert(json);
            self.anchors[1]
                .entry((resource.source, name))
                .or_insert(json);
        }
    }
}

fn join(base: Option<&Url>, reference: &str) -> Option<Url> {
    let mut uri = Url::options().base_url(base).parse(reference).ok()?;
    uri.set_fragment(None);
    (uri.as_str().len() <= LONGEST_URI).then_some(uri)
}
