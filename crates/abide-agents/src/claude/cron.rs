//! When a cron job is due next. Claude Code says that of every job but a durable one.

use abide_core::model::Time;
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;

/// The longest wait is that for the 29th of February.
const DAYS_SEARCHED: usize = 4 * 366;

/// The values that one of an expression's five fields stands for.
struct Field {
    values: Vec<i8>,
    is_every: bool,
}

impl Field {
    /// A field is a list of `*`, `N` or `N-M`, each of which may end in `/STEP`.
    fn parse(text: &str, least: i8, most: i8) -> Option<Self> {
        let mut values = Vec::new();
        for part in text.split(',') {
            let (range, step) = part.split_once('/').unwrap_or((part, "1"));
            let step = step.parse().ok().filter(|step| *step > 0)?;
            let (first, last) = match range.split_once('-') {
                _ if range == "*" => (least, most),
                Some((first, last)) => (first.parse().ok()?, last.parse().ok()?),
                None => (range.parse().ok()?, range.parse().ok()?),
            };
            if first < least || last > most {
                return None;
            }
            values.extend((first..=last).step_by(step));
        }
        values.sort_unstable();
        values.dedup();
        let is_every = (least..=most).all(|value| values.contains(&value));
        Some(Self { values, is_every })
    }

    fn has(&self, value: i8) -> bool {
        self.values.contains(&value)
    }
}

struct Schedule {
    minutes: Field,
    hours: Field,
    days: Field,
    months: Field,
    weekdays: Field,
}

impl Schedule {
    fn parse(expression: &str) -> Option<Self> {
        let fields: Vec<&str> = expression.split_whitespace().collect();
        let [minutes, hours, days, months, weekdays] = fields[..] else { return None };
        Some(Self {
            minutes: Field::parse(minutes, 0, 59)?,
            hours: Field::parse(hours, 0, 23)?,
            days: Field::parse(days, 1, 31)?,
            months: Field::parse(months, 1, 12)?,
            weekdays: Field::parse(weekdays, 0, 7)?,
        })
    }

    /// Sunday is both 0 and 7.
    fn has_weekday(&self, from_sunday: i8) -> bool {
        self.weekdays.has(from_sunday) || (from_sunday == 0 && self.weekdays.has(7))
    }

    /// If both the day of the month and that of the week are restricted, either is enough.
    fn is_due_on(&self, date: Date) -> bool {
        let is_day = self.days.has(date.day());
        let is_weekday = self.has_weekday(date.weekday().to_sunday_zero_offset());
        let are_both_restricted = !self.days.is_every && !(0..7).all(|weekday| self.has_weekday(weekday));
        let is_either = if are_both_restricted { is_day || is_weekday } else { is_day && is_weekday };
        self.months.has(date.month()) && is_either
    }
}

/// Returns the first time after `last` that the expression names. Claude Code fires a job somewhat later than that.
pub(super) fn next_after(expression: &str, last: Time, utc_offset_seconds: i32) -> Option<Time> {
    let schedule = Schedule::parse(expression)?;
    let offset = Offset::from_seconds(utc_offset_seconds).ok()?;
    let last = offset.to_datetime(Timestamp::from_millisecond(last.0).ok()?);
    let dates = std::iter::successors(Some(last.date()), |date| date.tomorrow().ok());
    for date in dates.take(DAYS_SEARCHED).filter(|date| schedule.is_due_on(*date)) {
        for &hour in &schedule.hours.values {
            for &minute in &schedule.minutes.values {
                let due = date.at(hour, minute, 0, 0);
                if due > last {
                    return Some(Time(offset.to_timestamp(due).ok()?.as_millisecond()));
                }
            }
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn time(text: &str) -> Time {
        Time(text.parse::<Timestamp>().unwrap().as_millisecond())
    }

    #[test]
    fn the_next_time_is_found_in_the_local_zone() {
        let thursday = time("2026-01-01T10:07:00Z");
        for (expression, hours_ahead, expected) in [
            ("* * * * *", 0, "2026-01-01T10:08:00Z"),
            ("*/15,5 * * * *", 0, "2026-01-01T10:15:00Z"),
            ("0 9 * * 1-5", 0, "2026-01-02T09:00:00Z"),
            ("0 9 * * 1-5", -5, "2026-01-01T14:00:00Z"),
            ("0 0 20 * 7", 0, "2026-01-04T00:00:00Z"),
            ("0 0 29 2 *", 0, "2028-02-29T00:00:00Z"),
        ] {
            assert_eq!(
                next_after(expression, thursday, hours_ahead * 3600),
                Some(time(expected)),
                "{expression}"
            );
        }
    }

    #[test]
    fn a_bad_expression_is_never_due() {
        for expression in ["", "* * * *", "60 * * * *", "*/0 * * * *", "5-1 * * * *", "0 0 31 2 *"] {
            assert_eq!(next_after(expression, Time(0), 0), None, "{expression}");
        }
    }
}
