//! All that can go wrong with another machine, and its coming right again.

use abide_core::model::MachineId;

use crate::machine::{Link, SILENCE_PATIENCE_MS};
use crate::world::World;

impl World {
    pub fn cause_machine_fault(&mut self, id: &MachineId) {
        if id.is_local() {
            return;
        }
        match self.rng.u8(..5) {
            0..2 => self.cut_link(id),
            2..4 => self.silence_link(id),
            _ => self.reboot(id),
        }
        // After some faults the host can dial again at once.
        self.machine(id).is_reachable = self.one_in(4);
    }

    pub fn cut_link(&mut self, id: &MachineId) {
        self.note("a link is cut", id);
        self.lose_link(id);
    }

    fn silence_link(&mut self, id: &MachineId) {
        if self.link_to(id) != Link::Up {
            return;
        }
        let carries_orders = self.rng.bool();
        self.note("a link goes half open", (id, carries_orders));
        self.machine(id).link = Link::HalfOpen { noticed_in_ms: SILENCE_PATIENCE_MS, carries_orders };
    }

    fn reboot(&mut self, id: &MachineId) {
        self.note("a machine reboots", id);
        self.cut_power_of_keepers(id);
        if self.rng.bool() {
            self.silence_link(id);
        } else {
            self.lose_link(id);
        }
    }

    /// A link that is half open does not recover, since it has lost what was on its way.
    pub fn bring_machine_back(&mut self, id: &MachineId) {
        if !self.machine(id).is_reachable {
            self.note("a machine comes back", id);
            self.machine(id).is_reachable = true;
        }
    }

    pub fn bring_all_machines_back(&mut self) {
        for id in self.other_machines() {
            self.bring_machine_back(&id);
        }
        self.count_silence(SILENCE_PATIENCE_MS);
    }
}
