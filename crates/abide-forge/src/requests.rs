//! The requests for one call of a forge. They are conditional, and go through all pages.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::api::Api;
use crate::error::{ForgeError, Result};
use crate::http::{Request, Response};
use crate::refusals;
use crate::repository::Repository;
use crate::types::ForgeKind;

/// This is the most that GitHub gives. Gitea gives as many as its administrator allows, which is 50 at first.
const PAGE_SIZE: usize = 100;
/// A server that never stops naming a next page must not keep abide asking for ever.
const MOST_PAGES: usize = 200;

pub struct Requests<'a> {
    api: &'a Api,
}

/// A list in the API.
pub struct List<'a> {
    /// The path within the repository, with any query.
    path: &'a str,
    /// What the list is called in an error.
    subject: &'a str,
    /// The member of each page that holds its items, if the page is not an array itself.
    member: Option<&'a str>,
    /// No more pages are asked for once this many items have come.
    enough: usize,
}

impl<'a> List<'a> {
    pub fn new(path: &'a str, subject: &'a str) -> Self {
        Self { path, subject, member: None, enough: usize::MAX }
    }

    pub fn in_member(self, member: &'a str) -> Self {
        Self { member: Some(member), ..self }
    }

    pub fn at_most_about(self, enough: usize) -> Self {
        Self { enough, ..self }
    }
}

impl<'a> Requests<'a> {
    pub fn new(api: &'a Api) -> Self {
        Self { api }
    }

    pub fn repository(&self) -> &'a Repository {
        &self.api.repository
    }

    pub fn kind(&self) -> ForgeKind {
        self.api.repository.kind
    }

    /// Returns the earlier response if the forge says that nothing has changed.
    pub async fn get(&self, path: &str) -> Result<Arc<Response>> {
        let earlier = self.api.etags.get(path);
        let etag = earlier.as_ref().and_then(|earlier| earlier.header("etag"));
        let response = self.api.send(&Request::Get { path, etag }).await?;
        if let Some(earlier) = earlier
            && response.status == 304
        {
            return Ok(earlier);
        }
        let response = Arc::new(response);
        self.api.etags.store(path, &response);
        Ok(response)
    }

    pub async fn post(&self, path: &str, body: &Value) -> Result<Response> {
        self.api.send(&Request::Post { path, body }).await
    }

    /// Reads the body of a success. Anything else is an error about `subject`.
    pub fn read<T: DeserializeOwned>(&self, response: &Response, subject: &str) -> Result<T> {
        if !response.is_success() {
            return Err(refusals::of_request(self.repository(), response, subject));
        }
        serde_json::from_slice(&response.body).map_err(|error| self.unreadable(error))
    }

    /// Pages are asked for by number. The addresses in `Link` are not followed, so none can lead to another host.
    pub async fn list<T: DeserializeOwned>(&self, list: List<'_>) -> Result<Vec<T>> {
        let path = self.repository().path(list.path);
        let separator = if path.contains('?') { '&' } else { '?' };
        let size_parameter = match self.kind() {
            ForgeKind::Github => "per_page",
            ForgeKind::Gitea => "limit",
        };
        let mut items = Vec::new();
        let mut longest_page = 0;
        for number in 1..=MOST_PAGES {
            let response =
                self.get(&format!("{path}{separator}{size_parameter}={PAGE_SIZE}&page={number}")).await?;
            let page: Vec<T> = self.read_page(&response, &list)?;
            longest_page = longest_page.max(page.len());
            let may_have_more = match self.kind() {
                ForgeKind::Github => github_may_have_more(&response, page.len()),
                ForgeKind::Gitea => gitea_may_have_more(&response, number, longest_page),
            };
            items.extend(page);
            if !may_have_more || items.len() >= list.enough {
                return Ok(items);
            }
        }
        Err(self.unreadable(format!("{} go on for more than {MOST_PAGES} pages", list.subject)))
    }

    fn read_page<T: DeserializeOwned>(&self, response: &Response, list: &List) -> Result<Vec<T>> {
        let mut page: Value = self.read(response, list.subject)?;
        if let Some(member) = list.member {
            page = page.get_mut(member).map(Value::take).unwrap_or_default();
        }
        // Gitea writes some empty lists as `null`.
        let items: Option<Vec<T>> = serde_json::from_value(page).map_err(|error| self.unreadable(error))?;
        Ok(items.unwrap_or_default())
    }

    fn unreadable(&self, cause: impl std::fmt::Display) -> ForgeError {
        ForgeError::unreadable(&self.repository().host, cause)
    }
}

/// A full page stays the same when the next one begins, so its remembered `Link` may be out of date.
fn github_may_have_more(response: &Response, length: usize) -> bool {
    let names_next_page = response.header("link").is_some_and(|link| link.contains(r#"rel="next""#));
    names_next_page || length >= PAGE_SIZE
}

/// Most of Gitea's lists have no `Link`, and some come whole whichever page is asked for. Its total also counts
/// items that it hides, such as other people's pending reviews, so a short page need not be the last.
fn gitea_may_have_more(response: &Response, pages_read: usize, longest_page: usize) -> bool {
    let total = response.number_in_header("x-total-count").unwrap_or(0);
    let surely_passed = pages_read * longest_page.max(1);
    (surely_passed as u64) < total
}
