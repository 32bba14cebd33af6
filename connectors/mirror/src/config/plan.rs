//! Dealing partitions or groups to tasks.

use kconv::{Error, Params, Result, Settings};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

/// A group's name may hold anything. It must stay one item, and must not become a placeholder.
const ESCAPED: &AsciiSet = &CONTROLS.add(b',').add(b'%').add(b' ').add(b'$');

/// The setting in which each task gets its share.
pub(crate) struct Share(pub(crate) &'static str);

impl Share {
    /// Round-robin. The items must be sorted, so that the same ones give the same plan.
    pub(crate) fn deal(&self, items: &[String], max_tasks: usize) -> Vec<Params> {
        let count = max_tasks.min(items.len());
        let tasks = (0..count).map(|task| {
            let own = items.iter().skip(task).step_by(count);
            let own = Vec::from_iter(own.map(|it| utf8_percent_encode(it, ESCAPED).to_string()));
            Params::new().with(self.0, own.join(","))
        });
        tasks.collect()
    }

    pub(crate) fn of_task(&self, settings: &Settings) -> Result<Vec<String>> {
        let missing = || Error::config(format!("the task has no `{}`", self.0));
        let items = settings.params().get(self.0).ok_or_else(missing)?;
        let items = items.split(',').map(|it| percent_decode_str(it.trim()));
        Ok(items.map(|it| it.decode_utf8_lossy().into()).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_are_dealt_in_turn_and_arrive_whole() -> Result<()> {
        let (share, items) = (Share("own"), ["a-0", "a-1", " b,${env:X}%2Cé"]);
        let items = items.map(String::from);
        let tasks = share.deal(&items, 2);
        assert_eq!(tasks[1].get("own"), Some("a-1"));
        assert!(!tasks[0].get("own").unwrap().contains("${"));
        let first = share.of_task(&Settings::read_among_others(&tasks[0], &[])?)?;
        assert_eq!(first, [items[0].as_str(), &items[2]]);
        assert_eq!(
            (share.deal(&items, 9).len(), share.deal(&[], 9).len()),
            (3, 0)
        );
        Ok(())
    }
}
