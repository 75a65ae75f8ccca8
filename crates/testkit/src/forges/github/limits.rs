//! GitHub's rate limits, and the conditional requests that do not count against them.

use std::time::Duration;

use jiff::Timestamp;

use super::reply::Reply;
use crate::http_request::HttpRequest;

const HOURLY_ALLOWANCE: u32 = 5000;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RequestCounts {
    /// Those that used up some of the allowance.
    pub counted: u32,
    /// Those that were answered with 304.
    pub not_modified: u32,
    /// Those that came while a rate limit was in force.
    pub refused: u32,
}

#[derive(Default)]
pub struct Limits {
    pub counts: RequestCounts,
    remaining: u32,
    /// The second at which the allowance is renewed.
    reset_second: i64,
    /// The second at which a secondary limit ends.
    secondary_end_second: i64,
}

impl Limits {
    pub fn exhaust(&mut self, lasting: Duration) {
        self.remaining = 0;
        self.reset_second = (Timestamp::now() + lasting).as_second();
    }

    pub fn impose_secondary(&mut self, lasting: Duration) {
        self.secondary_end_second = (Timestamp::now() + lasting).as_second();
    }

    pub fn lift(&mut self) {
        self.reset_second = 0;
        self.secondary_end_second = 0;
    }

    /// Calls `answer` unless a limit is in force.
    pub fn apply(&mut self, request: &HttpRequest, answer: impl FnOnce() -> Reply) -> Reply {
        let now = Timestamp::now();
        if now.as_second() >= self.reset_second {
            self.remaining = HOURLY_ALLOWANCE;
            self.reset_second = now.as_second() + 60 * 60;
        }
        let reply = match self.refusal(now) {
            Some(refusal) => {
                self.counts.refused += 1;
                refusal
            }
            None => self.count(request, answer()),
        };
        reply
            .with("Date", now.strftime("%a, %d %b %Y %H:%M:%S GMT"))
            .with("X-RateLimit-Limit", HOURLY_ALLOWANCE)
            .with("X-RateLimit-Remaining", self.remaining)
            .with("X-RateLimit-Reset", self.reset_second)
    }

    fn refusal(&self, now: Timestamp) -> Option<Reply> {
        if self.remaining == 0 {
            return Some(Reply::error(403, "API rate limit exceeded for user ID 1."));
        }
        let seconds_left = self.secondary_end_second - now.as_second();
        if seconds_left > 0 {
            let refusal = Reply::error(403, "You have exceeded a secondary rate limit.");
            return Some(refusal.with("Retry-After", seconds_left));
        }
        None
    }

    fn count(&mut self, request: &HttpRequest, reply: Reply) -> Reply {
        if let Some(etag) = reply.header("ETag")
            && request.header("if-none-match") == Some(etag)
        {
            self.counts.not_modified += 1;
            return Reply::new(304, "").with("ETag", etag);
        }
        self.counts.counted += 1;
        self.remaining -= 1;
        reply
    }
}
