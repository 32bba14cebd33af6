use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Barrier};

use converter_core::cache::{Cache, SchemaCache, SharedSchema};
use converter_core::{Error, Schema, SchemaBuilder};

fn schema(version: i32) -> Schema {
    SchemaBuilder::string().version(version).build().unwrap()
}

#[test]
fn equal_schemas_share_a_value_within_a_scope() {
    let cache = SchemaCache::new(4);
    for round in 0..1000 {
        assert_eq!(
            *cache.get_or_make(&schema(1), "a", || Ok(round)).unwrap(),
            0
        );
    }
    assert_eq!(*cache.get_or_make(&schema(1), "b", || Ok(7)).unwrap(), 7);
}

#[test]
fn caches_stay_bounded_and_right_over_many_keys() {
    assert_bounded_over(5000);
}

#[test]
#[ignore = "slow in a debug build"]
fn caches_stay_bounded_and_right_over_a_million_keys() {
    assert_bounded_over(1_000_000);
}

fn assert_bounded_over(keys: i32) {
    let (by_schema, by_key) = (SchemaCache::new(10), Cache::new(10));
    let alive = Arc::new(());
    for version in 0..keys {
        let make = || Ok((version, Arc::clone(&alive)));
        assert_eq!(
            by_schema.get_or_make(&schema(version), "", make).unwrap().0,
            version
        );
        assert_eq!(by_key.get_or_make(version, make).unwrap().0, version);
    }
    // Each cache has a shared part and this thread's.
    assert!(
        Arc::strong_count(&alive) <= 1 + 4 * 10,
        "{}",
        Arc::strong_count(&alive)
    );
    drop((by_schema, by_key));
    assert_eq!(Arc::strong_count(&alive), 1);
}

#[test]
fn a_cache_keeps_as_many_values_as_it_is_asked_to() {
    let made_in_two_rounds = |capacity: i32, schemas: i32| {
        let (cache, made) = (SchemaCache::new(capacity as usize), AtomicUsize::new(0));
        let schemas = Vec::from_iter((0..schemas).map(schema));
        for schema in schemas.iter().chain(&schemas) {
            cache
                .get_or_make(schema, "", || Ok(made.fetch_add(1, Ordering::Relaxed)))
                .unwrap();
        }
        made.into_inner() as i32
    };
    for capacity in [1, 2, 10, 1000] {
        assert_eq!(made_in_two_rounds(capacity, capacity), capacity);
        assert!(
            made_in_two_rounds(capacity, capacity + 1) > capacity + 1,
            "{capacity}"
        );
    }
}

#[test]
fn a_failure_is_not_kept() {
    let cache = Cache::new(4);
    assert!(
        cache
            .get_or_make(1, || Err(Error::unavailable("down")))
            .is_err()
    );
    assert!(cache.get(&1).is_none());
    assert_eq!(*cache.get_or_make(1, || Ok("up")).unwrap(), "up");
    assert_eq!(*cache.get(&1).unwrap(), "up");
}

#[test]
fn threads_that_miss_together_make_one_value() {
    let (cache, shared) = (SchemaCache::new(4), SharedSchema::new(schema(1)));
    let (made, start) = (AtomicUsize::new(0), Barrier::new(4));
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                start.wait();
                let make = || Ok(made.fetch_add(1, Ordering::Relaxed));
                assert_eq!(*cache.get_or_make(&shared.get(), "", make).unwrap(), 0);
                assert!(cache.get(shared.schema(), "").is_some());
            });
        }
    });
    assert_eq!(made.into_inner(), 1);
}

#[test]
fn large_schemas_count_as_several_entries_and_a_few_still_fit() {
    let large = |version| {
        let builder = SchemaBuilder::string().doc("d".repeat(160 << 10));
        builder.version(version).build().unwrap()
    };
    let (cache, alive) = (SchemaCache::new(100), Arc::new(()));
    let made = AtomicUsize::new(0);
    let get = |schema: &Schema| {
        let make = || Ok((made.fetch_add(1, Ordering::Relaxed), Arc::clone(&alive)));
        drop(cache.get_or_make(schema, "", make).unwrap());
    };

    let few: Vec<_> = (0..8).map(large).collect();
    few.iter().cycle().take(80).for_each(get);
    assert_eq!(made.load(Ordering::Relaxed), 8);

    (8..100).for_each(|version| get(&large(version)));
    // Nine fit into the shared cache, and nine into this thread's table.
    assert!(Arc::strong_count(&alive) - 1 <= 18);
}

#[test]
fn threads_keep_few_large_values_that_the_shared_cache_has_dropped() {
    const THREADS: usize = 4;
    let (cache, alive) = (Cache::with_sizes(1000, |_, _| 160 << 10), Arc::new(()));
    // A thread that ends hands its table to the next, so all must live until the last is done.
    let done = std::sync::Barrier::new(THREADS);
    std::thread::scope(|scope| {
        for thread in 0..THREADS {
            let (cache, alive, done) = (&cache, &alive, &done);
            scope.spawn(move || {
                for number in 0..100 {
                    cache.insert((thread, number), Arc::clone(alive));
                }
                done.wait();
            });
        }
    });
    // Each counts as ten entries: 100 fit into the shared cache, and 13 into a thread's table.
    assert!(Arc::strong_count(&alive) - 1 <= 100 + THREADS * 13);
}
