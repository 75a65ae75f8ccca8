//! The user's choice of machines: where a thread starts, moving it, and abandoning a machine.

use abide_core::UserCall;
use abide_core::model::{LOCAL, MachineId, Move, Place, Placement, Pod};
use abide_engine::Start;

use crate::host::Contact;
use crate::machine::{CLUSTER, Machine, PLAIN_MACHINES};
use crate::user::{PROJECT_DIR, worktree_named};
use crate::world::World;

impl World {
    /// Chooses any machine. In the cluster that is a new pod, of which nothing is made yet.
    pub fn choose_placement(&mut self) -> Option<Placement> {
        let names = [LOCAL, CLUSTER, PLAIN_MACHINES[0], PLAIN_MACHINES[1]];
        let name = self.rng.choice(names).unwrap();
        if name == LOCAL {
            return None;
        }
        let mut id = MachineId::named(name);
        if name == CLUSTER {
            let name = format!("pod-{}", self.machines.len());
            id.pod = Some(Pod { context: "context".into(), namespace: "namespace".into(), name });
        }
        if !self.other_machines().contains(&id) {
            self.machines.push(Machine::new(id.clone()));
        }
        Some(Placement {
            machine: id.name,
            pod: id.pod,
            home: "/far".into(),
            project: Some(PROJECT_DIR.into()),
        })
    }

    /// The user moves the thread, and abandons its machine if that does not answer.
    pub fn move_thread(&mut self, index: usize) {
        self.start_host(Start::Look);
        self.hear_from_keepers(index);
        if !self.is_host_up {
            return;
        }
        let source = self.threads[index].machine.clone();
        let has_lost_contact = self.look(index, |thread| thread.lost_contact().is_some());
        let abandons = has_lost_contact || self.reach(&source) != Contact::Answers;

        // A thread gets a new directory each time.
        let worktree = worktree_named(&format!("{:08x}-moved", self.rng.u32(..)));
        let placement = self.choose_placement();
        let to = Place { placement, dir: worktree.root.clone(), worktree: Some(worktree) };
        let target = to.machine_id();
        if target.pod.is_none() && self.reach(&target) != Contact::Answers {
            return;
        }
        let wanted = Move { to, abandons };
        if self.call(index, UserCall::MoveToMachine(Box::new(wanted.clone()))) {
            self.threads[index].user.moves.push(wanted);
            self.act_during_move(index);
        }
    }

    pub fn send_once_heard(&mut self, index: usize) {
        self.hear_from_keepers(index);
        if self.is_host_up {
            self.send(index);
        }
    }

    /// A model whose history has stayed behind gets its recap only with the next message, and the checks need to
    /// see that. Returns whether there was such a thread.
    pub fn send_to_threads_without_history(&mut self) -> bool {
        let mut has_sent = false;
        for index in self.existing_threads() {
            let thread = &self.threads[index];
            if thread.session.history.is_empty() && !thread.rows_left_behind.is_empty() {
                self.send(index);
                has_sent = true;
            }
        }
        has_sent
    }

    /// A move is soon over, so the user's usual calls would seldom fall inside one.
    fn act_during_move(&mut self, index: usize) {
        for _ in 0..self.rng.u8(..5) {
            self.serve(index);
            self.step_job(index);
        }
        let member = self.rng.choice(self.family_of(index)).unwrap();
        let is_moving =
            !self.threads[index].is_gone && self.look(index, |thread| thread.move_under_way().is_some());
        if is_moving && self.rng.bool() {
            self.note("user acts during a move", member);
            self.act_as_user(member);
        }
    }
}
