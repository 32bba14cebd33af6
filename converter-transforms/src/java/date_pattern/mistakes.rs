//! Patterns that are valid, but print or read another instant than their writer meant.

use converter_core::{Error, Loss, Result};

use super::{DatePattern, Item, Letter};

impl DatePattern {
    /// Refuses a letter that was most likely meant to be its other case, or that lacks its partner.
    pub(super) fn check_for_mistakes(&self) -> Result<()> {
        let Some((problem, remedy)) = self.mistake() else {
            return Ok(());
        };
        let refusal = Loss::GUESS.refusal(problem, Some(remedy));
        Err(refusal
            .help()
            .into_iter()
            .fold(Error::config(problem), Error::with_help))
    }

    fn mistake(&self) -> Option<(&'static str, &'static str)> {
        use Letter::*;
        let fields: Vec<_> = (self.items.iter())
            .filter_map(|item| match *item {
                Item::Field(letter, width) => Some((letter, width)),
                Item::Literal(_) => None,
            })
            .collect();
        let letters: Vec<_> = fields.iter().map(|(letter, _)| *letter).collect();
        let has = |wanted: &[Letter]| letters.iter().any(|letter| wanted.contains(letter));
        let hours = [Hour0To23, Hour1To24, Hour0To11, Hour1To12];
        let names_day = has(&[DayOfYear]) || has(&[Month]) && has(&[DayOfMonth]);
        let has_month_after_hour = (1..letters.len()).any(|index| {
            let starts_date = matches!(letters.get(index + 1), Some(DayOfMonth | Year));
            hours.contains(&letters[index - 1]) && letters[index] == Month && !starts_date
        });
        let mistakes = [
            (
                has(&[WeekYear])
                    && !has(&[Year])
                    && (!has(&[WeekOfYear]) || has(&[Month, DayOfMonth, DayOfYear])),
                "`Y` is the year of a week, which is the next one in the last days of December",
                "write `yyyy` for the calendar's year",
            ),
            (
                has(&[WeekOfYear]) && has(&[Year]) && !has(&[WeekYear]) && !names_day,
                "`y` is the calendar's year, whose last days are in week 1 of the next",
                "write `YYYY` for the year of the week",
            ),
            (
                fields
                    .iter()
                    .any(|&(letter, width)| letter == WeekdayNumber && width > 1),
                "`u` is the day of the week",
                "write `yyyy` for the year",
            ),
            (
                has(&[DayOfYear]) && has(&[Month]) && !has(&[DayOfMonth]),
                "`D` is the day of the year",
                "write `dd` for the day of the month",
            ),
            (
                has(&[Minute])
                    && !has(&[Month])
                    && has(&[Year, DayOfMonth])
                    && (!has(&hours) || has(&[Year]) && has(&[DayOfMonth])),
                "`m` is the minute",
                "write `MM` for the month",
            ),
            (
                has_month_after_hour && !has(&[Minute]),
                "`M` is the month",
                "write `mm` for the minute",
            ),
            (
                has(&[Fraction]) && has(&[Minute]) && !has(&[Second]),
                "`S` is the fraction of a second",
                "write `ss` for the second",
            ),
            (
                letters.windows(2).any(|pair| pair == [Second; 2]),
                "`s` is the second",
                "write `SSS` for its fraction",
            ),
            (
                has(&[Hour0To11, Hour1To12]) && !has(&[HalfOfDay, Hour0To23, Hour1To24]),
                "`h` and `K` count twelve hours, so the afternoon would pass for the morning",
                "write `HH`, or add `a` for AM and PM",
            ),
        ];
        mistakes
            .into_iter()
            .find(|(applies, ..)| *applies)
            .map(|(_, problem, remedy)| (problem, remedy))
    }
}
