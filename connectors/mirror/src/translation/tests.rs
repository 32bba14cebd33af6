use proptest::collection::vec;
use proptest::prelude::*;

use super::*;

/// What happens to a partition and to the task that copies it.
#[derive(Clone, Copy, Debug)]
enum Step {
    Copy(i64),
    /// A marker, or records that compaction has removed.
    SourceGap(i64),
    /// A marker, or a stranger's records.
    TargetGap(i64),
    /// The offsets of all but so many of the latest records are stored.
    Commit(usize),
    /// The task starts again from its stored offset.
    Crash,
}

/// What the two clusters hold after some steps.
#[derive(Debug, Default)]
struct History {
    /// Each record's offset on the source, and that of one of its copies, in the target's order.
    copies: Vec<(i64, i64)>,
    syncs: Vec<Run>,
    source_end: i64,
}

fn steps() -> impl Strategy<Value = Step> {
    prop_oneof![
        3 => (1..30i64).prop_map(Step::Copy),
        1 => (1..4i64).prop_map(Step::SourceGap),
        1 => (1..4i64).prop_map(Step::TargetGap),
        1 => (0..10usize).prop_map(Step::Commit),
    ]
}

fn steps_with_crashes() -> impl Strategy<Value = Step> {
    prop_oneof![8 => steps(), 1 => Just(Step::Crash)]
}

/// It ends with a commit of all.
fn play(steps: &[Step], max_lag: i64) -> History {
    let (mut history, mut pending) = (History::default(), PendingSyncs::default());
    // `read` and `stored` count the source's records.
    let (mut records, mut read, mut stored, mut target_end) = (Vec::new(), 0, 0, 0);
    for &step in steps.iter().chain(&[Step::Commit(0)]) {
        match step {
            Step::Copy(count) => {
                records.extend(history.source_end..history.source_end + count);
                history.source_end += count;
            }
            Step::SourceGap(count) => history.source_end += count,
            Step::TargetGap(count) => target_end += count,
            Step::Commit(behind) => {
                stored = stored.max(usize::saturating_sub(read, behind));
                if let Some(&offset) = records[..stored].last() {
                    let syncs = pending.take(offset, max_lag);
                    assert!(syncs.iter().all(|it| it.upstream <= offset));
                    history.syncs.extend(syncs);
                }
            }
            Step::Crash => (pending, read) = (PendingSyncs::default(), stored),
        }
        for &upstream in &records[read..] {
            history.copies.push((upstream, target_end));
            pending.record(upstream, target_end);
            target_end += 1;
        }
        read = records.len();
    }
    history
}

fn translator(syncs: impl IntoIterator<Item = Run>, most: usize) -> Translator<()> {
    let mut translator = Translator::new(most);
    syncs.into_iter().for_each(|it| translator.add((), it));
    translator
}

fn as_java_reads(sync: Run) -> Run {
    let start = sync.upstream;
    Run { start, ..sync }
}

impl History {
    /// The source's offsets of the records that a group reads from `offset` on the target.
    fn read_from(&self, offset: i64) -> Vec<i64> {
        let copies = self.copies.iter().filter(|it| it.1 >= offset);
        copies.map(|it| it.0).collect()
    }

    fn unconsumed(&self, offset: i64) -> Vec<i64> {
        let records = self.copies.iter().map(|it| it.0);
        records.filter(|it| *it >= offset).collect()
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    #[test]
    fn a_translation_is_never_ahead_whatever_syncs_are_lost(
        steps in vec(steps_with_crashes(), 0..20),
        // Each sync is kept, stripped of its header, or lost.
        fates in vec(0..3u8, 1..20),
        max_lag in 0..20i64,
        most in 1..30usize,
    ) {
        let history = play(&steps, max_lag);
        let fated = history.syncs.iter().zip(fates.iter().cycle());
        let syncs = fated.filter_map(|(&sync, fate)| match fate {
            0 => Some(sync),
            1 => Some(as_java_reads(sync)),
            _ => None,
        });
        let translator = translator(syncs, most);
        for group in 0..=history.source_end {
            if let Some(translated) = translator.translate(&(), group) {
                let mut read = history.read_from(translated.offset);
                read.sort();
                let mut unconsumed = history.unconsumed(group).into_iter();
                prop_assert!(unconsumed.all(|it| read.binary_search(&it).is_ok()), "at {group}");
            }
        }
    }

    #[test]
    fn a_translation_is_exact_at_any_distance(steps in vec(steps(), 0..20), max_lag in 0..20i64) {
        let history = play(&steps, max_lag);
        let translator = translator(history.syncs.iter().copied(), usize::MAX);
        let first = history.copies.first().map_or(i64::MAX, |it| it.0);
        for group in 0..=history.source_end {
            let translated = translator.translate(&(), group);
            let read = translated.map(|it| history.read_from(it.offset));
            prop_assert_eq!(read, (group >= first).then(|| history.unconsumed(group)));
        }
    }

    #[test]
    fn javas_rule_repeats_at_most_the_lag(steps in vec(steps(), 0..20), max_lag in 0..20i64) {
        let history = play(&steps, max_lag);
        let translator = translator(history.syncs.iter().copied().map(as_java_reads), usize::MAX);
        for &(group, exact) in &history.copies {
            let translated = translator.translate(&(), group).unwrap().offset;
            prop_assert!((exact - max_lag..=exact).contains(&translated));
        }
    }
}

fn offset_for(translator: &Translator<()>, group: i64) -> Option<i64> {
    translator.translate(&(), group).map(|it| it.offset)
}

#[test]
fn the_last_sync_alone_describes_its_whole_run() {
    let history = play(&[Step::TargetGap(3), Step::Copy(1000)], 100);
    assert_eq!(history.syncs.len(), 11);
    assert_eq!(translator(history.syncs.iter().copied(), 9).count, 1);
    let compacted = translator(history.syncs.last().copied(), 9);
    assert_eq!(offset_for(&compacted, 17), Some(20));
}

#[test]
fn equal_distances_link_no_syncs() {
    let syncs = [(0, 0), (10, 10)].map(|(up, down)| Run::checked(up, up, down).unwrap());
    assert_eq!(offset_for(&translator(syncs, 9), 5), Some(1));
}

#[test]
fn a_sync_that_goes_back_on_either_cluster_discards_all_before_it() {
    let single = |up, down| Run::checked(up, up, down).unwrap();
    for last in [single(40, 90), single(60, 0)] {
        let translator = translator([single(0, 0), single(50, 50), last], 9);
        assert_eq!(offset_for(&translator, 30), None);
        assert_eq!(offset_for(&translator, 61), Some(last.downstream + 1));
    }
}

#[test]
fn memory_is_bounded_on_both_sides() {
    let mut pending = PendingSyncs::default();
    let count = PendingSyncs::MOST_RUNS as i64 + 10;
    (0..count).for_each(|it| pending.record(it * 2, it));
    assert_eq!(pending.runs(), PendingSyncs::MOST_RUNS);

    let translator = translator(pending.take(i64::MAX, 100), 100);
    assert!(translator.runs[&()].len() <= 100);
    assert_eq!(offset_for(&translator, 0), Some(0));
    assert_eq!(offset_for(&translator, (count - 1) * 2), Some(count - 1));
}
