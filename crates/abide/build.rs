//! Links the program at a fixed address on Linux.
//!
//! Every keeper is a process of this program. If it could be loaded anywhere, each would have to rewrite its
//! tables of addresses as it starts, and would hold a private copy of those: over a third of its memory.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is_linux = std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux");
    let is_glibc = std::env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|library| library == "gnu");
    if is_linux && is_glibc {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
