//! The virtual machine that is the cluster's node.

use std::fs;
use std::process::Command;

use super::qemu::{KERNEL_OPTIONS, qemu};
use super::{OUTSIDE_ADDRESS, disk, run_dir, try_kubectl};
use crate::running::run;
use crate::{eventually, kill};

/// Makes the node's link, and a disk for this run that starts as the built one.
pub fn connect() {
    let address = format!("address add {OUTSIDE_ADDRESS}/24 dev tap0");
    let route_to_pods = "route add 10.77.1.0/24 via 10.77.0.2";
    for step in ["tuntap add tap0 mode tap", &address, "link set tap0 up", route_to_pods] {
        run(Command::new("ip").args(step.split(' ')));
    }
    // With these small clusters, a power cut loses more of what was not flushed.
    let mut create = Command::new("qemu-img");
    create.args(["create", "-q", "-f", "qcow2", "-o", "extended_l2=on", "-F", "raw", "-b"]);
    run(create.arg(disk::dir().join("disk")).arg(run_dir().join("disk")));
}

/// Returns once the node has reported that it is ready. After a cut it still reads so from its last boot.
pub fn switch_on() {
    let readiness = || {
        let fields =
            r#"--output=jsonpath={.status.nodeInfo.bootID} {.status.conditions[?(@.type=="Ready")].status}"#;
        try_kubectl("default", &["get", "node/node", fields]).unwrap_or_default()
    };
    let last_boot = readiness().split(' ').next().unwrap().to_owned();

    let mut qemu = qemu(&disk::dir());
    let options = "-daemonize -pidfile qemu.pid -serial file:console.log -drive file=disk,if=virtio \
                   -netdev tap,id=link,ifname=tap0,script=no,downscript=no -device virtio-net-pci,netdev=link,romfile=";
    run(qemu.current_dir(run_dir()).args(options.split_whitespace()).args(["-append", KERNEL_OPTIONS]));
    eventually("the node is ready", || {
        readiness().strip_suffix(" True").is_some_and(|boot| boot != last_boot)
    });
}

/// Whatever the node had not flushed is lost, and nobody is told.
pub fn cut_power() {
    let pid = fs::read_to_string(run_dir().join("qemu.pid")).unwrap();
    kill(pid.trim().parse().unwrap());
    eventually("the disk is free", || {
        Command::new("qemu-img").arg("info").arg(run_dir().join("disk")).output().unwrap().status.success()
    });
}
