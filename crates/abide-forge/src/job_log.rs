//! The end of the log of a job in GitHub Actions or Gitea Actions.

use crate::api::Api;
use crate::error::Result;
use crate::http::Request;
use crate::requests::Requests;
use crate::types::{Check, ForgeKind};
use crate::{checks, gitea_jobs, refusals};

const MOST_BYTES: usize = 4096;

pub async fn end(api: &Api, check: &Check) -> Result<Option<String>> {
    let job = match api.repository.kind {
        // A job has the id of its check run.
        ForgeKind::Github => checks::check_run_id(check),
        ForgeKind::Gitea => gitea_jobs::find(&Requests::new(api), check).await?,
    };
    let Some(job) = job else { return Ok(None) };
    let path = api.repository.path(&format!("actions/jobs/{job}/logs"));
    let response = api.send(&Request::GetLog { path: &path }).await?;
    match response.status {
        200 => Ok(last_lines(&String::from_utf8_lossy(&response.body))),
        // The token may not read logs, or the check is another app's, or its log has expired.
        403 | 404 | 410 => Ok(None),
        _ => Err(refusals::of_request(&api.repository, &response, &format!("the log of {}", check.name))),
    }
}

/// It ends with the last error, if there is one. What follows that is the runner's clearing up, which can fill
/// the space by itself.
fn last_lines(log: &str) -> Option<String> {
    let mut lines: Vec<String> = log.trim_start_matches('\u{feff}').lines().map(plain_line).collect();
    if let Some(last_error) = lines.iter().rposition(|line| line.starts_with("##[error]")) {
        lines.truncate(last_error + 1);
    }
    let text = lines.join("\n");
    let text = text.trim_end();
    let start = text.ceil_char_boundary(text.len().saturating_sub(MOST_BYTES));
    let mut end = &text[start..];
    if start > 0
        && let Some((_cut_line, whole_lines)) = end.split_once('\n')
    {
        end = whole_lines;
    }
    (!end.is_empty()).then(|| end.to_owned())
}

/// Removes the time that starts each line, escape sequences, and control characters other than tabs.
fn plain_line(line: &str) -> String {
    let text = match line.split_once(' ') {
        Some((time, text)) if time.parse::<jiff::Timestamp>().is_ok() => text,
        _ => line,
    };
    let mut plain: String = anstream::adapter::strip_str(text).collect();
    plain.retain(|letter| letter == '\t' || !letter.is_control());
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_is_made_plain_and_ends_with_its_last_error() {
        let log = "\u{feff}2026-01-02T03:04:05.1234567Z \x1b[31mFAILED\x1b[0m\x07\r\n\
                   2026-01-02T03:04:06.0000000Z ##[error]Exit code 1.\n\
                   2026-01-02T03:04:07.0000000Z Post job cleanup.\n";
        assert_eq!(last_lines(log).unwrap(), "FAILED\n##[error]Exit code 1.");
        assert_eq!(last_lines("\n\n"), None);
    }

    #[test]
    fn one_long_line_is_cut_between_characters() {
        assert_eq!(last_lines(&"€".repeat(2000)).unwrap(), "€".repeat(1365));
    }
}
