//! Named points at which a test can have the host killed. Without the feature they compile to nothing.

/// Kills this process if the home holds `crash-at/NAME`, and what that file says occurs in `subject`.
/// The file is removed first, so the next host gets past.
#[cfg(feature = "crash-points")]
pub fn point(name: &str, subject: impl FnOnce() -> String) {
    let Ok(trigger) = crate::Home::find().map(|home| home.dir.join("crash-at").join(name)) else { return };
    if std::fs::read_to_string(&trigger).is_ok_and(|wanted| subject().contains(&wanted))
        && std::fs::remove_file(trigger).is_ok()
    {
        abide_sys::signal(std::process::id(), abide_sys::Signal::KILL);
    }
}

#[cfg(not(feature = "crash-points"))]
pub fn point(_name: &str, _subject: impl FnOnce() -> String) {}

/// A subject that has to be taken down before the point is reached.
pub fn subject(describe: impl FnOnce() -> String) -> String {
    if cfg!(feature = "crash-points") { describe() } else { String::new() }
}
