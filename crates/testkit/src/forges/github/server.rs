//! The stand-in's socket, and which part of it answers each request.

use std::io;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, Weak};
use std::thread;

use super::limits::Limits;
use super::reply::Reply;
use super::repository::Repository;
use super::rest::{API_URL, Call, LOGS_URL};
use super::{accounts, git_http};
use crate::http_request::HttpRequest;

/// All that the test and the server share.
pub struct Site {
    /// The directory that holds `owner/project.git`.
    pub root: PathBuf,
    pub repository: Repository,
    pub limits: Limits,
    pub largest_page: usize,
    pub is_down: bool,
}

/// It serves until the first connection after the site has been dropped.
pub fn start(site: &Arc<Mutex<Site>>) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let site = Arc::downgrade(site);
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let Some(site) = Weak::upgrade(&site) else { return };
            // The result is dropped, because an error is only a client that was killed.
            thread::spawn(move || serve(&stream, &site));
        }
    });
    address
}

fn serve(stream: &TcpStream, site: &Mutex<Site>) -> io::Result<()> {
    let request = HttpRequest::read(stream)?;
    let reply = site.lock().unwrap().answer(&request);
    reply.send(stream)
}

impl Site {
    fn answer(&mut self, request: &HttpRequest) -> Reply {
        if self.is_down {
            return Reply::new(503, "No server is currently available to service your request.");
        }
        if let Some(job) = request.path.strip_prefix(LOGS_URL) {
            return Reply::new(200, self.repository.logs[job].clone()).with("Content-Type", "text/plain");
        }
        if request.path.starts_with(API_URL) {
            let Some(user) = accounts::sender(request) else { return Reply::error(401, "Bad credentials") };
            let call = Call { request, user, largest_page: self.largest_page };
            return self.limits.apply(request, || call.answer(&mut self.repository));
        }
        if !request.path.starts_with('/') {
            return Reply::new(502, "This proxy leads to no other host.");
        }
        let reply = git_http::serve(&self.root, request);
        if request.path.ends_with("/git-receive-pack") {
            self.repository.follow_branches();
        }
        reply
    }
}
