//! Spreading tasks evenly, while moving as few as can be.

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::storage::{Assignment, TaskId};

/// What the next assignment is made from.
pub(super) struct Balance<'a> {
    /// The sessions that live.
    pub(super) workers: Vec<&'a String>,
    /// The tasks that should run, in order.
    pub(super) tasks: Vec<TaskId>,
    /// How many more are being planned anew. They count, or others would move there and back.
    pub(super) being_planned: usize,
    /// Whether every worker has carried out the current assignment.
    pub(super) all_have_applied: bool,
}

/// One worker's tasks.
struct Load<'a> {
    worker: &'a String,
    by_connector: HashMap<&'a str, Vec<&'a TaskId>>,
    count: usize,
}

impl Balance<'_> {
    /// Either takes tasks from living workers or gives out free ones, never both: a task is free
    /// only once its last holder has confirmed that it has stopped, or is dead.
    pub(super) fn next(&self, current: &Assignment) -> Assignment {
        let mut loads: Vec<_> = self
            .workers
            .iter()
            .map(|worker| Load::new(worker))
            .collect();
        let mut free = Vec::new();
        for task in &self.tasks {
            match loads
                .iter_mut()
                .find(|load| Some(load.worker) == current.get(task))
            {
                Some(load) => load.add(task),
                None => free.push(task),
            }
        }
        // The most loaded keep the tasks that are left over from an even share.
        loads.sort_by_key(|load| Reverse(load.count));
        let (total, workers) = (self.tasks.len() + self.being_planned, loads.len());
        for (rank, load) in loads.iter_mut().enumerate() {
            load.reduce_to(total / workers + usize::from(rank < total % workers));
        }
        let held = current
            .values()
            .filter(|holder| self.workers.contains(holder))
            .count();
        // Equal counts mean that this round takes no task from a living worker.
        if self.all_have_applied && held == loads.iter().map(|load| load.count).sum::<usize>() {
            for task in free {
                let least = loads
                    .iter_mut()
                    .min_by_key(|load| (load.count, load.count_of_connector(task)));
                least.into_iter().for_each(|load| load.add(task));
            }
        }
        loads.iter().flat_map(Load::entries).collect()
    }
}

impl<'a> Load<'a> {
    fn new(worker: &'a String) -> Self {
        Self {
            worker,
            by_connector: HashMap::new(),
            count: 0,
        }
    }

    fn add(&mut self, task: &'a TaskId) {
        self.by_connector
            .entry(&task.connector)
            .or_default()
            .push(task);
        self.count += 1;
    }

    fn count_of_connector(&self, task: &TaskId) -> usize {
        self.by_connector
            .get(task.connector.as_str())
            .map_or(0, Vec::len)
    }

    /// From the connectors that it has most of, so that each of those is spread too.
    fn reduce_to(&mut self, share: usize) {
        while self.count > share
            && let Some((_, tasks)) = self
                .by_connector
                .iter_mut()
                .max_by_key(|(name, tasks)| (tasks.len(), **name))
        {
            tasks.pop();
            self.count -= 1;
        }
    }

    fn entries(&self) -> impl Iterator<Item = (TaskId, String)> {
        self.by_connector
            .values()
            .flatten()
            .map(|task| ((*task).clone(), self.worker.clone()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Workers and tasks come and go at random; a cluster of that size is too slow to start.
    #[test]
    fn tasks_end_up_even_and_none_passes_straight_between_living_workers() {
        let mut random = fastrand::Rng::with_seed(14);
        let names: Vec<_> = (0..5).map(|worker| format!("w{worker}")).collect();
        let mut current = Assignment::new();
        for _ in 0..500 {
            let tasks = ["a", "b", "c"].into_iter().flat_map(|name| {
                (0..random.u32(..6)).map(|task| TaskId {
                    connector: name.to_owned(),
                    task,
                })
            });
            let tasks = tasks.collect();
            let workers = names.iter().filter(|_| random.u8(..4) > 0).collect();
            let mut balance = Balance {
                workers,
                tasks,
                being_planned: 0,
                all_have_applied: false,
            };
            let unconfirmed = balance.next(&current);
            assert!(
                unconfirmed
                    .iter()
                    .all(|(task, holder)| current.get(task) == Some(holder))
            );

            balance.all_have_applied = true;
            for _ in 0..2 {
                let next = balance.next(&current);
                let takes = current.iter().any(|(task, holder)| {
                    balance.workers.contains(&holder) && next.get(task) != Some(holder)
                });
                assert!(!takes || next.iter().all(|(task, it)| current.get(task) == Some(it)));
                current = next;
            }
            assert_eq!(balance.next(&current), current);
            let load = |worker: &&String| current.values().filter(|it| it == worker).count();
            let loads: Vec<_> = balance.workers.iter().map(load).collect();
            if let (Some(least), Some(most)) = (loads.iter().min(), loads.iter().max()) {
                assert!(
                    most - least <= 1 && current.len() == balance.tasks.len(),
                    "{loads:?}"
                );
            }
        }
    }
}
