//! The part of the promise that goes with other machines.

use abide_core::Event;
use abide_core::model::{JobKind, LeftPlace, MachineId, Move};

use crate::world::World;

impl World {
    pub fn check_threads_are_where_their_files_are(&self) {
        for index in self.existing_threads() {
            let machine = self.look(index, |thread| thread.machine_id());
            assert_eq!(machine, self.threads[index].machine, "thread {index} is where its files are");
        }
    }

    /// Checks what has to hold as a move is committed.
    pub fn check_move_may_end(&self, index: usize, wanted: &Move) {
        let thread = &self.threads[index];
        assert!(thread.user.moves.contains(wanted), "a thread moves only as the user asked: {wanted:?}");
        assert!(
            thread.files.other_places.contains_key(&wanted.to.dir),
            "a thread moves to a place that is ready"
        );
        if wanted.abandons {
            return;
        }
        for member in self.threads_sharing_directory(index) {
            assert!(!self.threads[member].has_living_agent(), "a move leaves no agent behind");
        }
    }

    /// The core has to have forgotten the agent, since the host follows whichever one a thread names.
    pub(super) fn check_abandoned_agents_are_disowned(&self, index: usize) {
        for abandoned in &self.threads[index].abandoned {
            let process = self.look(index, |thread| thread.process.as_ref().map(|process| process.id));
            assert_ne!(process, Some(abandoned.keeper.process), "no abandoned agent is accepted");
        }
    }

    pub fn check_abandoned_agents_are_ended_on(&self, machine: &MachineId) {
        for abandoned in self.threads.iter().flat_map(|thread| &thread.abandoned) {
            assert_ne!(
                abandoned.keeper.machine, *machine,
                "an abandoned agent is ended once its machine answers"
            );
        }
    }

    pub fn check_place_may_be_cleared(&self, index: usize, left: &LeftPlace) {
        if left.place.worktree.is_none() {
            return;
        }
        for member in self.family_of(index) {
            let dir = self.look(member, |thread| thread.dir.clone());
            assert_ne!(dir, left.place.dir, "no place is cleared up that a thread works in");
        }
    }

    /// The pod's volume may only be out of sight, and an empty one would then take its place.
    pub fn check_volume_may_be_made(&self, pod: &MachineId) {
        for thread in self.threads.iter().filter(|thread| thread.machine == *pod) {
            assert!(!thread.has_living_agent(), "no volume is made in the place of a living agent's");
            let needs_its_files = self.engine.is_live(thread.number) && thread.files.may_hold_work;
            assert!(!needs_its_files, "no volume is made in the place of a live thread's files");
        }
    }

    pub fn check_pod_may_end(&self, pod: &MachineId) {
        for thread in self.threads.iter().filter(|thread| thread.machine == *pod) {
            assert!(!thread.has_living_agent(), "no pod is ended under its agent");
        }
    }

    /// Checks what has to hold once all machines answer, and all has settled.
    pub(super) fn check_machines(&self) {
        self.check_threads_are_where_their_files_are();
        for thread in &self.threads {
            assert!(thread.abandoned.is_empty(), "every abandoned agent is ended");
            let others = &thread.files.other_places;
            assert!(others.is_empty(), "a thread ends on exactly one machine: it also has {others:?}");
        }
        for index in self.existing_threads() {
            self.check_each_move_is_stored_once(index);
            let is_unreachable = self.page(index).thread.unreachable.is_some();
            assert!(!is_unreachable, "no thread reads unreachable once its machine answers");
        }
    }

    fn check_each_move_is_stored_once(&self, index: usize) {
        let mut stored = Vec::new();
        for (_, event) in self.events(index) {
            if let Event::JobAdded(JobKind::Move(wanted)) = event {
                stored.push(*wanted);
            }
        }
        assert_eq!(stored, self.threads[index].user.moves, "no acknowledged move is lost, or made twice");
    }
}
