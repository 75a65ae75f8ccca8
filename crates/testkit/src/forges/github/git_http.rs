//! Fetching and pushing over HTTP, which `git http-backend` does.

use std::io::Write;
use std::path::Path;
use std::process::Stdio;

use super::accounts;
use super::reply::Reply;
use crate::forges::git;
use crate::forges::interface::User;
use crate::http_request::HttpRequest;

/// `root` holds `owner/project.git`.
pub fn serve(root: &Path, request: &HttpRequest) -> Reply {
    let is_push = request.path.ends_with("git-receive-pack") || request.query.ends_with("git-receive-pack");
    match accounts::sender(request) {
        None if is_push => {
            Reply::new(401, "Invalid username or token.").with("WWW-Authenticate", "Basic realm=\"GitHub\"")
        }
        Some(User::Stranger) if is_push => {
            Reply::new(403, "Permission to owner/project.git denied to stranger.")
        }
        _ => run_backend(root, request),
    }
}

fn run_backend(root: &Path, request: &HttpRequest) -> Reply {
    let mut git = git::command(root);
    git.arg("http-backend").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    git.env("GIT_PROJECT_ROOT", root).env("GIT_HTTP_EXPORT_ALL", "1").env("REMOTE_USER", "user");
    git.env("REQUEST_METHOD", &request.method)
        .env("PATH_INFO", &request.path)
        .env("QUERY_STRING", &request.query);
    for (variable, header) in [
        ("CONTENT_TYPE", "content-type"),
        ("HTTP_CONTENT_ENCODING", "content-encoding"),
        ("HTTP_GIT_PROTOCOL", "git-protocol"),
    ] {
        git.env(variable, request.header(header).unwrap_or_default());
    }
    let mut backend = git.spawn().unwrap();
    let mut stdin = backend.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(&request.body));
        backend.wait_with_output().unwrap()
    });
    read_output(&output.stdout)
}

/// The output is headers, an empty line, and the body. A status other than 200 is among the headers.
fn read_output(output: &[u8]) -> Reply {
    let mut room_for_headers = [httparse::EMPTY_HEADER; 16];
    let Ok(httparse::Status::Complete((head_length, headers))) =
        httparse::parse_headers(output, &mut room_for_headers)
    else {
        return Reply::new(500, "git http-backend failed");
    };
    let mut reply = Reply::new(200, &output[head_length..]);
    for header in headers {
        let value = String::from_utf8_lossy(header.value);
        match header.name {
            "Status" => reply.status = value[..3].parse().unwrap(),
            "Content-Length" => {}
            name => reply = reply.with(name, value),
        }
    }
    reply
}
