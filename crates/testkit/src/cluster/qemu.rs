//! The emulator that runs the node.

use std::path::Path;
use std::process::{Command, Stdio};

pub const KERNEL_OPTIONS: &str =
    "root=/dev/vda rw console=ttyS0 quiet net.ifnames=0 mitigations=off cryptomgr.notests";

/// `build_dir` has the kernel that it boots.
pub fn qemu(build_dir: &Path) -> Command {
    let mut qemu = Command::new("qemu-system-x86_64");
    // It emulates the processor, so that it runs the same wherever the tests do.
    let options = "-accel tcg,thread=multi -cpu max,la57=off -smp 2 -m 6144 -nodefaults -display none \
                   -device virtio-rng-pci";
    qemu.args(options.split_whitespace()).stdin(Stdio::null());
    qemu.arg("-kernel").arg(build_dir.join("kernel")).arg("-initrd").arg(build_dir.join("initrd"));
    qemu
}
