//! Which repository on which forge a remote's URL names.

use std::collections::BTreeMap;

use crate::types::{ForgeKind, ForgeSettings};

const GITHUB: &str = "github.com";
const NAMES_OF_GITHUB: [&str; 3] = [GITHUB, "www.github.com", "ssh.github.com"];

#[derive(Debug, PartialEq)]
pub struct Repository {
    pub kind: ForgeKind,
    /// The address of the forge's web pages, with no slash at its end.
    pub forge_url: String,
    /// The name of the forge's table in the configuration, which is also its name in messages.
    pub host: String,
    pub owner: String,
    pub name: String,
    pub token_command: Option<String>,
}

impl Repository {
    pub fn of_remote(remote_url: &str, configured: &BTreeMap<String, ForgeSettings>) -> Option<Self> {
        let remote = Url::parse(remote_url)?;
        let path = remote.path.trim_matches('/');
        let path = path.strip_suffix(".git").unwrap_or(path);
        let (path_to_owner, name) = path.rsplit_once('/')?;
        let (subpath, owner) = path_to_owner.rsplit_once('/').unwrap_or(("", path_to_owner));
        if !is_plain_name(owner) || !is_plain_name(name) {
            return None;
        }

        let is_github = NAMES_OF_GITHUB.contains(&remote.host_name.as_str());
        let host = if is_github { GITHUB.to_owned() } else { remote.host() };
        let entry = configured.iter().find(|(key, _)| key.eq_ignore_ascii_case(&host));
        let settings = match entry {
            Some((_, settings)) => settings.clone(),
            None if is_github => ForgeSettings { kind: ForgeKind::Github, url: None, token_command: None },
            None => return None,
        };
        let forge_url = match settings.url {
            Some(url) if url.contains("://") => url,
            Some(url) => format!("https://{url}"),
            None if is_github => format!("https://{GITHUB}"),
            None if remote.is_web() => format!("{}://{host}/{subpath}", remote.scheme),
            None => format!("https://{}", remote.host_name),
        };
        Some(Self {
            kind: settings.kind,
            forge_url: forge_url.trim_end_matches('/').into(),
            host,
            owner: owner.into(),
            name: name.into(),
            token_command: settings.token_command,
        })
    }

    /// Returns the path in the API of something that belongs to this repository.
    pub fn path(&self, rest: &str) -> String {
        format!("repos/{}/{}/{rest}", self.owner, self.name)
    }

    /// Returns the host of the forge's web pages, without a port. It need not be the one that git talks to.
    pub fn web_host_name(&self) -> String {
        Url::parse(&self.forge_url).map_or_else(|| self.host.clone(), |url| url.host_name)
    }

    /// Completes a link that starts at the root of the forge's host, as those of Gitea Actions do.
    pub fn absolute_url(&self, link: String) -> String {
        match Url::parse(&self.forge_url) {
            Some(forge) if link.starts_with('/') => format!("{}://{}{link}", forge.scheme, forge.host()),
            _ => link,
        }
    }
}

/// These names go into the API's paths as they are, and no forge allows any other.
fn is_plain_name(name: &str) -> bool {
    let has_plain_letters =
        name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter));
    has_plain_letters && !matches!(name, "" | "." | "..")
}

/// A URL as git reads it, without its credentials.
struct Url<'a> {
    scheme: &'a str,
    host_name: String,
    port: Option<&'a str>,
    path: &'a str,
}

impl<'a> Url<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let Some((scheme, rest)) = text.split_once("://") else {
            return Self::parse_like_scp(text);
        };
        if !matches!(scheme, "https" | "http" | "ssh" | "git+ssh" | "ssh+git" | "git") {
            return None;
        }
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        let host = without_credentials(authority);
        let (host_name, port) = match split_after_host_name(host) {
            Some((host_name, port)) => (host_name, Some(port)),
            None => (host, None),
        };
        Some(Self { scheme, host_name: host_name.to_ascii_lowercase(), port, path })
    }

    /// Reads `[USER@]HOST:PATH`. For git, a slash before the first colon makes it a local path.
    fn parse_like_scp(text: &'a str) -> Option<Self> {
        let (user_and_host, path) = split_after_host_name(text)?;
        if user_and_host.contains('/') {
            return None;
        }
        let host_name = without_credentials(user_and_host).to_ascii_lowercase();
        Some(Self { scheme: "ssh", host_name, port: None, path })
    }

    fn host(&self) -> String {
        match self.port {
            Some(port) => format!("{}:{port}", self.host_name),
            None => self.host_name.clone(),
        }
    }

    fn is_web(&self) -> bool {
        matches!(self.scheme, "https" | "http")
    }
}

fn without_credentials(authority: &str) -> &str {
    authority.rsplit_once('@').map_or(authority, |(_credentials, host)| host)
}

/// Splits at the first colon that is not inside the brackets of an IPv6 address.
fn split_after_host_name(text: &str) -> Option<(&str, &str)> {
    let end_of_brackets = text.find(']').unwrap_or(0);
    let colon = end_of_brackets + text[end_of_brackets..].find(':')?;
    Some((&text[..colon], &text[colon + 1..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    const CONFIGURED: &str = r#"
        "git.example.com" = { kind = "gitea" }
        "git.example.com:2222" = { kind = "forgejo" }
        "[::1]:3000" = { kind = "gitea" }
        "Alias" = { kind = "gitea", url = "https://code.example.com/forge/" }
        "enterprise.example.com" = { kind = "github" }
    "#;

    fn repository(remote_url: &str) -> Option<Repository> {
        Repository::of_remote(remote_url, &toml::from_str(CONFIGURED).unwrap())
    }

    #[track_caller]
    fn check(remote_url: &str, kind: ForgeKind, forge_url: &str) {
        let repository = repository(remote_url).expect(remote_url);
        assert_eq!(repository.kind, kind, "{remote_url}");
        assert_eq!(repository.forge_url, forge_url, "{remote_url}");
        assert_eq!(repository.path("pulls"), "repos/owner/project/pulls", "{remote_url}");
    }

    #[test]
    fn github_needs_no_entry_in_any_form_of_url() {
        for remote_url in [
            "https://github.com/owner/project",
            "https://GitHub.com/owner/project.git/",
            "https://user:se@cr:et@github.com/owner/project.git",
            "git@github.com:owner/project.git",
            "github.com:/owner/project",
            "ssh://git@ssh.github.com:443/owner/project.git",
        ] {
            check(remote_url, ForgeKind::Github, "https://github.com");
        }
    }

    #[test]
    fn the_address_of_a_configured_forge_follows_from_the_remote_unless_it_is_given() {
        let gitea = ForgeKind::Gitea;
        check("https://user:secret@git.example.com/owner/project.git", gitea, "https://git.example.com");
        check(
            "https://git.example.com/below/here/owner/project",
            gitea,
            "https://git.example.com/below/here",
        );
        check("ssh://git@git.example.com:2222/owner/project.git", gitea, "https://git.example.com");
        check("http://[::1]:3000/owner/project.git", gitea, "http://[::1]:3000");
        check("alias:owner/project.git", gitea, "https://code.example.com/forge");
        check(
            "git@enterprise.example.com:owner/project",
            ForgeKind::Github,
            "https://enterprise.example.com",
        );
    }

    #[test]
    fn any_other_remote_names_no_forge() {
        for remote_url in [
            "",
            "/srv/git/owner/project.git",
            "./github.com:owner/project",
            "file://github.com/owner/project",
            "https://unknown.example.com/owner/project",
            "https://git.example.com:8443/owner/project",
            "https://github.com.example.com/owner/project",
            "https://github.com@unknown.example.com/owner/project",
            "https://github.com/project",
            "https://github.com/../project",
            "https://github.com/owner/project?page=2",
            "https://github.com/{owner}/{repo}",
        ] {
            assert_eq!(repository(remote_url), None, "{remote_url}");
        }
    }

    #[test]
    fn a_link_from_the_root_is_completed_with_the_forges_host() {
        let repository = repository("alias:owner/project").unwrap();
        assert_eq!(repository.absolute_url("/forge/run".into()), "https://code.example.com/forge/run");
        assert_eq!(repository.absolute_url("https://ci.example.com/1".into()), "https://ci.example.com/1");
    }
}
