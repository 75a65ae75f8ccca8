//! What a thread can do at home, it can do on another machine.

use testkit::model::{bash, delegate, text};

use super::{dir_of, sh, start_on, two_machines};

#[test]
fn attachments_and_mentions_are_of_the_threads_machine() {
    let (near, big) = two_machines();
    near.write("../notes.bin", "\0the attached notes");
    big.model.replies([text("One.")]).replies([text("Two.")]);
    let thread = &start_on(&near, "big", "go");
    near.ok(&["wait", thread]);
    near.ok(&["send", thread, "--attach", "../notes.bin", "read this"]);

    let attached = big.files().into_iter().find(|file| file.ends_with("notes.bin")).unwrap();
    assert_eq!(big.read(&attached), "\0the attached notes");
    assert!(big.model.last().news().contains(attached.to_str().unwrap()), "{}", big.model.last().news());

    let dir = dir_of(&near, thread);
    big.write(dir.join("only-there"), "");
    let found = near.http().get(&format!("/api/files?machine=big&dir={}&q=only", dir.display())).body;
    assert_eq!(found["files"][0], "only-there");
}

#[test]
fn a_delegated_child_runs_beside_its_parent() {
    let (near, big) = two_machines();
    big.model
        .replies([delegate("helper", "claude")])
        .replies([text("Delegated.")])
        .replies([text("Thanks.")]);
    let hold = testkit::model::Hold::default();
    big.model.replies_as("helper", [hold.step(), text("Found it.")]);
    let thread = &start_on(&near, "big", "go");
    near.until(thread, crate::says("Delegated."));
    hold.release();

    assert_eq!(near.ok(&["wait", thread]), "Thanks.");
    assert!(
        near.json(&["list", "--json"]).as_array().unwrap().iter().all(|thread| thread["machine"] == "big")
    );
    assert!(near.model.all_requests().is_empty());
}

#[test]
fn work_from_before_a_move_is_rewound_and_forked_there() {
    let (near, big) = two_machines();
    near.model.replies([bash("echo two > a")]).replies([text("The leak is by the chimney.")]);
    near.model.replies([bash("echo three > a")]).replies([text("A wrong turn.")]);
    let thread = &near.start("find the leak");
    near.ok(&["wait", thread]);
    near.ok(&["send", thread, "go on"]);
    near.ok(&["move", thread, "--to", "big", "--yes"]);

    near.ok(&["rewind", thread]);
    assert_eq!(big.read(dir_of(&near, thread).join("a")), "two\n");
    assert_eq!(near.read("a"), "three\n", "the user's own checkout is not rewound");
    big.model.replies([text("Better.")]).replies([text("Forked.")]);
    near.ok(&["send", thread, "try again"]);
    let conversation = big.model.last().conversation();
    assert!(
        conversation.contains("by the chimney") && !conversation.contains("A wrong turn"),
        "{conversation}"
    );
    assert!(
        conversation.contains(&format!("You now work in {}", dir_of(&near, thread).display())),
        "{conversation}"
    );

    let fork = &near.ok(&["fork", thread, "--detach", "another way"]);
    assert_eq!(near.ok(&["wait", fork]), "Forked.");
    assert_eq!(near.show(fork)["machine"], "big");
    assert_eq!(big.read(dir_of(&near, fork).join("a")), "two\n");

    near.ok(&["commit", fork, "-m", "Two"]);
    sh(&near, ".", &format!("git checkout a; git merge abide/{}", &fork[..8]));
    assert_eq!(near.abide(&["archive", fork]).stderr, "", "a fork that is merged at home is not kept");
}

#[test]
fn a_fork_from_before_a_move_has_the_new_machines_environment() {
    let (near, big) = two_machines();
    near.model.replies([text("The leak is by the chimney.")]).replies([text("A wrong turn.")]);
    let thread = &near.start("find the leak");
    near.ok(&["wait", thread]);
    near.ok(&["send", thread, "go on"]);
    near.ok(&["move", thread, "--to", "big", "--yes"]);

    big.model.replies([bash("echo $HOME > home")]).replies([text("Forked.")]);
    let fork = &near.ok(&["fork", thread, "--at", "1", "--detach", "another way"]);
    assert_eq!(near.ok(&["wait", fork]), "Forked.");
    assert_eq!(big.read(dir_of(&near, fork).join("home")).trim(), big.home.to_str().unwrap());
    let conversation = big.model.last().conversation();
    assert!(conversation.contains("by the chimney") && !conversation.contains("recap"), "{conversation}");
}

#[test]
fn machines_and_doctor_say_how_each_stands() {
    let (near, big) = two_machines();
    near.configure(&format!(
        "{}[machines.gone]\ncommand = ['sh', '-c', 'echo no such container >&2']",
        big.table()
    ));
    let listed = near.ok(&["machines"]);
    let words: Vec<String> =
        listed.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    assert_eq!(
        words[..4],
        [
            "local answers 0 live threads claude",
            "big answers 0 live threads claude",
            "gone unreachable 0 live threads",
            "cannot reach gone: no such container",
        ]
    );

    let doctor = near.abide(&["doctor"]);
    assert_eq!(doctor.code, 1);
    assert!(doctor.stdout.contains("✓ big      answers, and has claude"), "{doctor:#?}");
    assert!(doctor.stdout.contains("✗ gone     cannot reach gone: no such container"), "{doctor:#?}");
}
