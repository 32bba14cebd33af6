//! When a group gets a new checkpoint in a partition, and at which offset.

use std::ops::Range;

use crate::records::Checkpoint;
use crate::translation::Translation;

/// The new downstream offset of a group that is at `upstream`, for which there is a sync.
pub(super) fn translated(
    last: Option<&Checkpoint>,
    upstream: i64,
    translation: Translation,
) -> Option<i64> {
    let Translation { offset, is_exact } = translation;
    let is_news = last.is_none_or(|last| {
        // An exact offset is below the last one only if the copy was made anew.
        offset > last.downstream
            || upstream < last.upstream
            || is_exact && offset != last.downstream
    });
    is_news.then_some(offset)
}

/// The same where no sync is old enough. `target` must have been read before `source`.
pub(super) fn untranslated(
    last: Option<&Checkpoint>,
    upstream: i64,
    source: &Range<i64>,
    target: &Range<i64>,
) -> Option<i64> {
    let offset = match last {
        // The group has consumed whatever the target had by then.
        _ if source.is_empty() && upstream >= source.end => target.end,
        // The last checkpoint would be ahead, and only the start is known not to be.
        Some(last) if upstream < last.upstream || last.downstream > target.end => target.start,
        _ => return None,
    };
    let is_known = last.is_some_and(|it| (it.upstream, it.downstream) == (upstream, offset));
    (!is_known).then_some(offset)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// At 100 on the source, and at 50 on the target.
    fn last() -> Checkpoint {
        Checkpoint {
            group: String::new(),
            partition: (String::new(), 0),
            upstream: 100,
            downstream: 50,
            metadata: String::new(),
        }
    }

    #[test]
    fn a_checkpoint_goes_back_only_with_its_group_or_its_topic() {
        let next = |upstream, offset, is_exact| {
            translated(Some(&last()), upstream, Translation { offset, is_exact })
        };
        assert_eq!(next(101, 51, false), Some(51));
        assert_eq!(next(100, 50, true), None);
        assert_eq!(next(120, 40, false), None);
        assert_eq!(next(90, 40, false), Some(40));
        assert_eq!(next(120, 10, true), Some(10));
    }

    #[test]
    fn without_a_sync_the_last_checkpoint_stands_unless_it_is_ahead() {
        let next = |upstream, target| untranslated(Some(&last()), upstream, &(0..200), &target);
        assert_eq!(next(150, 5..80), None);
        assert_eq!(next(99, 5..80), Some(5));
        assert_eq!(next(150, 0..20), Some(0));
        assert_eq!(untranslated(None, 150, &(0..200), &(5..80)), None);
    }

    #[test]
    fn a_group_at_the_end_of_an_empty_source_gets_the_targets_end() {
        assert_eq!(untranslated(None, 70, &(70..70), &(0..9)), Some(9));
        assert_eq!(untranslated(None, 69, &(70..70), &(0..9)), None);
        assert_eq!(
            untranslated(Some(&last()), 100, &(100..100), &(0..50)),
            None
        );
    }
}
