//! Who a request comes from, and what they may do.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::forges::interface::User;
use crate::http_request::HttpRequest;

pub fn token(user: User) -> String {
    format!("dummy-token-of-{}", user.name())
}

/// `gh` sends the token as it is, and git sends it as a password.
pub fn sender(request: &HttpRequest) -> Option<User> {
    let (scheme, credentials) = request.header("authorization")?.split_once(' ')?;
    let mut sent = credentials.to_owned();
    if scheme == "Basic" {
        let name_and_password = String::from_utf8(BASE64_STANDARD.decode(credentials).ok()?).ok()?;
        sent = name_and_password.split_once(':')?.1.to_owned();
    }
    User::ALL.into_iter().find(|&user| token(user) == sent)
}

pub fn permission(user: User) -> &'static str {
    match user {
        User::Owner => "admin",
        User::Maintainer => "write",
        User::Stranger => "read",
    }
}
