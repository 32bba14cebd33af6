//! The text of schemas, with what they have in common kept once.
//!
//! A Debezium schema spells its row twice, and its `source` as all its connector's tables do. With
//! many tables, fetching those bytes from memory would take longer than converting the payload.

use std::sync::Arc;

use converter_core::Result;
use converter_core::cache::Cache;

/// Anything shorter is quicker to copy along with its neighbours.
const SHORTEST_SHARED: usize = 256;

/// The runs that texts have in common.
#[derive(Debug)]
pub(crate) struct TextPool(Cache<Arc<[u8]>, Arc<[u8]>>);

#[derive(Debug)]
pub(crate) struct SharedText {
    own: Box<[u8]>,
    /// Each with the position in `own` where it belongs.
    shared: Box<[(usize, Arc<[u8]>)]>,
    length: usize,
}

impl TextPool {
    pub(crate) fn new(capacity: usize) -> Self {
        Self(Cache::with_sizes(capacity, |run, _| run.len()))
    }

    /// Splits `text` at square brackets, which separate a struct's fields from its name, and shares
    /// the long runs. A bracket inside a string only causes a harmless extra split.
    pub(crate) fn share(&self, text: &[u8]) -> Result<SharedText> {
        let (mut own, mut shared) = (Vec::new(), Vec::new());
        for run in text.split_inclusive(|byte| matches!(byte, b'[' | b']')) {
            match run.len() {
                ..SHORTEST_SHARED => own.extend_from_slice(run),
                _ => shared.push((own.len(), self.pooled(run.into())?)),
            }
        }
        Ok(SharedText {
            own: own.into(),
            shared: shared.into(),
            length: text.len(),
        })
    }

    fn pooled(&self, run: Arc<[u8]>) -> Result<Arc<[u8]>> {
        self.0
            .get_or_make(Arc::clone(&run), || Ok(run))
            .map(|known| Arc::clone(&known))
    }
}

impl SharedText {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.length
    }

    #[inline]
    pub(crate) fn append(&self, out: &mut Vec<u8>) {
        self.all_runs(|run| {
            out.extend_from_slice(run);
            true
        });
    }

    /// Whether `bytes` start with this text.
    #[inline]
    pub(crate) fn starts(&self, mut bytes: &[u8]) -> bool {
        self.all_runs(|run| bytes.split_off(..run.len()) == Some(run))
    }

    /// Visits the runs in order, for as long as `visit` says yes.
    #[inline(always)]
    fn all_runs(&self, mut visit: impl FnMut(&[u8]) -> bool) -> bool {
        let mut start = 0;
        self.shared.iter().all(|(end, run)| {
            visit(&self.own[std::mem::replace(&mut start, *end)..*end]) && visit(run)
        }) && visit(&self.own[start..])
    }
}
