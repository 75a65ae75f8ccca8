//! Named points at which a test can have the host killed. Without the feature they compile to nothing.

/// Kills this process if the home holds the file `crash-at/NAME`.
pub fn point(name: &str) {
    point_about(name, "");
}

/// The same, but only if what that file says occurs in `subject`. The file is removed first, so the next host
/// gets past.
#[cfg(feature = "crash-points")]
pub fn point_about(name: &str, subject: &str) {
    let Ok(home) = abide_api::Home::find() else { return };
    let trigger = home.dir.join("crash-at").join(name);
    let Ok(wanted) = std::fs::read_to_string(&trigger) else { return };
    if subject.contains(&wanted) && std::fs::remove_file(trigger).is_ok() {
        abide_sys::signal(std::process::id(), abide_sys::Signal::KILL);
    }
}

#[cfg(not(feature = "crash-points"))]
pub fn point_about(_name: &str, _subject: &str) {}

/// Describes a subject only in a build that has crash points.
pub fn subject(describe: impl FnOnce() -> String) -> String {
    if cfg!(feature = "crash-points") { describe() } else { String::new() }
}
