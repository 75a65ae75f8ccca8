use abide_core::Input;
use abide_core::agent::{Command, Observation, Verdict};
use abide_core::model::{Author, Resumer, StoppedBy};
use abide_core::view::ThreadState;

use crate::case::{Case, by};

fn unfinished(id: &str) -> Observation {
    Observation::SubagentUnfinished { id: id.into() }
}

#[test]
fn resuming_is_a_new_run_in_the_same_entry_and_all_its_work_shows_there() {
    let mut case = Case::working();
    case.spawn("s", false).say_by(by("s"), "one").finish("s").complete();
    case.send("more").take().spawn("s", true).say_by(by("s"), "two");
    assert_eq!(case.outline(), ">go | [S Working x2] | s:one | s:two | =Completed | >more | =Working");
    assert_eq!(case.roster().subagents[0].history[1].started_at, case.now);
    assert_eq!(case.roster().subagents[0].history[1].stopped_at, None);
}

#[test]
fn the_count_is_exact_also_for_a_run_that_printed_nothing() {
    assert_eq!(
        Case::working()
            .spawn("s", false)
            .kill()
            .resume()
            .spawn("s", true)
            .kill()
            .wait(1)
            .resume()
            .spawn("s", true)
            .roster()
            .subagents[0]
            .runs,
        3
    );
}

#[test]
fn each_turn_has_its_own_roster_and_those_started_outside_any_share_one() {
    let mut case = Case::working();
    case.spawn("a", true)
        .complete()
        .spawn("x", true)
        .send("more")
        .take()
        .spawn("b", true)
        .complete()
        .spawn("y", true)
        .reboot(1);
    assert!(
        case.outline()
            .starts_with(">go | [A Unverifiable x1] | =Completed | >more | [B Unverifiable x1] | =Completed")
    );
    assert_eq!(
        case.view().roster.unwrap().subagents.iter().map(|entry| entry.id.as_str()).collect::<Vec<_>>(),
        ["x", "y"]
    );
}

#[test]
fn work_that_names_only_the_starting_call_is_filed_in_whatever_order_it_arrives() {
    let mut case = Case::working();
    let by_call = || Author::StartedBy("call-s".into());
    case.say_by(by_call(), "early");
    assert_eq!(case.outline(), ">go | early | =Working", "no id is invented");
    case.spawn("s", false).say_by(by_call(), "late");
    assert_eq!(case.outline(), ">go | s:early | [S Working x1] | s:late | =Working");
}

#[test]
fn a_subagents_words_are_never_the_answer() {
    assert_eq!(
        Case::working().say_by(Author::StartedBy("unknown".into()), "words").complete().response(0).answer,
        None
    );
}

#[test]
fn a_stop_records_its_cause() {
    assert_eq!(
        Case::working().spawn("s", true).end_subagent("s", Verdict::Stopped).roster().subagents[0].stopped_by,
        Some(StoppedBy::Model)
    );
    assert_eq!(
        Case::working().spawn("s", true).kill().roster().subagents[0].stopped_by,
        Some(StoppedBy::CutOff)
    );
}

#[test]
fn a_resumed_subagents_clock_counts_its_latest_run_alone() {
    let mut case = Case::working();
    case.spawn("s", false)
        .wait(20)
        .kill()
        .wait(100)
        .resume()
        .wait(65)
        .spawn("s", true)
        .wait(4)
        .finish("s")
        .wait(30);
    assert_eq!(case.roster().subagents[0].label.as_str(), "completed · 4s");
    assert_eq!(case.roster().clock_ms, Some(4000));
}

#[test]
fn the_clock_counts_overlaps_once_and_gaps_never_and_does_not_jump() {
    let mut case = Case::working();
    case.spawn("a", true).wait(3).spawn("b", true);
    assert_eq!(case.roster().clock_ms, Some(3000));
    case.wait(2).finish("a").wait(1).finish("b").wait(60);
    assert_eq!(case.roster().clock_ms, Some(6000));
    assert_eq!(case.roster().ticking_from, None);
    case.spawn("c", true);
    assert_eq!(case.roster().clock_ms, Some(6000));
    case.wait(100).input(Input::Slept { ms: 99_000 });
    assert_eq!(case.roster().clock_ms, Some(7000));
}

#[test]
fn with_no_exit_seen_it_is_unverifiable_and_the_clock_is_hidden_until_it_is_resumed() {
    let mut case = Case::working();
    case.spawn("s", true).wait(5).reboot(60).resume().say_by(by("s"), "late");
    assert_eq!(case.roster().subagents[0].label.as_str(), "unverifiable");
    assert_eq!(case.roster().clock_ms, None);
    case.spawn("s", true).wait(2);
    assert_eq!(case.roster().clock_ms, Some(2000));
}

#[test]
fn the_agents_notice_settles_the_entry_adds_no_row_and_keeps_the_stop_time_or_its_absence() {
    let mut case = Case::working();
    case.spawn("s", true).reboot(9).observe(unfinished("s")).observe(unfinished("other"));
    assert_eq!(case.outline(), ">go | [S Stopped x1] | =Working");
    assert_eq!(case.roster().clock_ms, None);
    assert_eq!(
        Case::working().spawn("s", true).wait(5).kill().wait(9).observe(unfinished("s")).roster().clock_ms,
        Some(5000)
    );
}

#[test]
fn the_notice_never_overwrites_a_completion_and_the_lost_report_is_delivered() {
    let mut case = Case::working();
    case.spawn("s", true).complete().end_subagent("s", Verdict::Completed("long ".repeat(100)));
    assert_eq!(case.state(), ThreadState::Working, "the report is outstanding");
    case.kill().observe(unfinished("s")).start().expect_briefing(&["long ".repeat(100).trim_end()]);
    assert_eq!(case.roster().subagents[0].label, "completed · 0s");
}

#[test]
fn a_report_that_the_model_has_is_not_delivered_again() {
    assert!(
        !Case::working().spawn("s", true).finish("s").kill().start().expect_briefing(&[]).contains("report")
    );
}

#[test]
fn where_abide_can_resume_a_subagent_it_does_and_tells_the_model_not_to() {
    let mut case = Case::working();
    case.resumer = Resumer::Abide;
    let told = case.spawn("s", true).run_by(by("s"), "make").kill().start().take_commands();
    let [Command::Send { briefing: Some(parents), .. }, Command::ResumeSubagent { id, briefing }] = &told[..]
    else {
        panic!("{told:?}")
    };
    assert!(parents.contains("abide has resumed it. Do not"));
    assert!(!parents.contains("resume it by its id"));
    assert!(id == "s");
    assert!(briefing.contains("no refusal"));
    assert!(briefing.contains("> make"));
}

#[test]
fn otherwise_the_model_is_given_the_name_that_resumes_it() {
    let mut case = Case::working();
    case.resumer = Resumer::ModelAs("/root/s".into());
    case.spawn("s", true).kill().start().expect_briefing(&["resume it by its id, /root/s,"]);
}

#[test]
fn a_nested_subagent_is_left_to_its_parent_and_reports_to_the_model_once_resumed() {
    let mut case = Case::working();
    case.spawn("o", false).spawn_for(Some("o"), "i", false).kill().resume();
    let briefing =
        case.expect_briefing(&["resume it by its id, o,", "worked for the subagent o. Do not resume it"]);
    assert!(!briefing.contains("resume it by its id, i,"));

    case.spawn("i", true).end_subagent("i", Verdict::Completed("found it".into())).kill().wait(1).resume();
    case.expect_briefing(&["\"I\" (i) finished", "> found it"]);
}

#[test]
fn a_background_command_that_ended_in_the_cut_off_turn_is_not_asked_for_again() {
    let mut case = Case::working();
    case.background("deploy").observe(Observation::BackgroundEnded { id: "deploy".into(), completed: true });
    let briefing = case.kill().resume().expect_briefing(&["had run to its end", "> deploy"]);
    assert!(!briefing.contains("Start it again"));
}

#[test]
fn a_parked_report_is_not_waited_for_and_outlives_its_agent() {
    let mut case = Case::working();
    case.spawn("s", true).complete().end_subagent("s", Verdict::Completed("found it".into()));
    case.observe(Observation::ReportParked { id: "s".into() }).wait(15 * 60).exit();
    assert_eq!(case.state(), ThreadState::Idle);
    case.send("next").resume().expect_briefing(&["> found it"]);
}
