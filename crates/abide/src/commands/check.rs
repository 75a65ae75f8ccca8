//! `check`. It reads the journal itself, so that it works with no host, and with one that will not start.

use abide_core::Problem;
use abide_host::{Checked, Home, Journal};

use crate::failure::{Exit, Result};
use crate::terminal::print;
use crate::terminal::text::{clean, count};

pub fn run() -> Result {
    let path = Home::find()?.journal();
    if !Journal::was_made(&path) {
        print(&["There is no journal yet, and so nothing to check.".into()])?;
        return Ok(Exit::Completed);
    }
    let hint = format!(
        "`abide restore FILE` brings back a backup. Without one, move {} and journal.made aside to start afresh",
        path.display()
    );
    let Checked { threads, events, problems } =
        match Journal::open_to_read(&path).and_then(|journal| journal.check()) {
            Err(error) if error.is_newer() => return Err(Problem::from(error).into()),
            checked => checked.map_err(|error| Exit::Failed.because(error, &hint))?,
        };
    if !problems.is_empty() {
        print(&problems.iter().map(|problem| clean(problem)).collect::<Vec<_>>())?;
        return Err(Exit::Failed
            .because(format!("the journal has {}", count(problems.len() as u64, "problem")), hint));
    }
    print(&[format!(
        "The journal is sound: {}, {}, and every view agrees.",
        count(threads as u64, "thread"),
        count(events, "event")
    )])?;
    Ok(Exit::Completed)
}
