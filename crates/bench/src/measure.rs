use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use testkit::Http;

pub fn median_ms(samples: impl IntoIterator<Item = Duration>) -> f64 {
    let mut samples: Vec<_> = samples.into_iter().collect();
    samples.sort();
    samples[samples.len() / 2].as_secs_f64() * 1000.0
}

/// Proportional set size: its private memory, and its share of what it has in common with others.
pub fn pss_mib(pid: u32) -> f64 {
    let rollup = fs::read_to_string(format!("/proc/{pid}/smaps_rollup")).unwrap();
    let kib = rollup.lines().find_map(|line| line.strip_prefix("Pss:")?.trim().strip_suffix(" kB")).unwrap();
    kib.parse::<f64>().unwrap() / 1024.0
}

/// Time on a CPU, in user and kernel mode, over all their threads.
pub fn cpu(pids: &[u32]) -> Duration {
    let tasks = pids.iter().flat_map(|pid| fs::read_dir(format!("/proc/{pid}/task")).unwrap().flatten());
    let nanos = |task: fs::DirEntry| {
        fs::read_to_string(task.path().join("schedstat")).ok()?.split(' ').next()?.parse::<u64>().ok()
    };
    Duration::from_nanos(tasks.filter_map(nanos).sum())
}

/// How long a GET takes, from connecting to its last byte. `None` if nothing listens.
pub fn get(http: &Http, path: &str) -> Option<Duration> {
    let headers: String = http.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let (request, mut reply, began) =
        (format!("GET {path} HTTP/1.0\r\n{headers}\r\n"), Vec::new(), Instant::now());
    let mut stream = TcpStream::connect(&http.address).ok()?;
    stream.write_all(request.as_bytes()).and_then(|()| stream.read_to_end(&mut reply)).unwrap();
    let took = began.elapsed();
    assert!(reply.starts_with(b"HTTP/1.0 200"), "{}", String::from_utf8_lossy(&reply));
    Some(took)
}
