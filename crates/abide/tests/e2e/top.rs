//! `abide top`, on a terminal whose window an emulator keeps.

use testkit::eventually;
use testkit::model::{Hold, bash, text};

use crate::pty::{DOWN, Terminal};
use crate::sandbox;

#[test]
fn those_that_need_the_user_come_first_and_are_answered_opened_stopped_and_archived_over_a_kill() {
    let sandbox = sandbox();
    let never = Hold::default();
    sandbox.model.replies([text("Going.\n"), never.step()]);
    let working = &sandbox.start("とても長い日本語の題名がここに続いてさらに続きます");
    never.await_reached();
    let mut terminal = Terminal::with_size(&sandbox, &["top"], 80, 24);
    let row = terminal.await_row(&format!("❯  {working:.8}"));
    assert!(row.ends_with('…') && row.contains("とても長い"), "{row}");
    for (columns, title) in
        [(32, "とても長い日本語の…"), (50, "とても長い日本語の題名…"), (40, "とても長い日本語の題…")]
    {
        terminal.resize(columns, 24);
        eventually(title, || {
            let row = &terminal.window()[1];
            row.starts_with("❯  working") && row.ends_with(title)
        });
    }
    terminal.resize(80, 24);

    sandbox.model.replies([bash("touch made")]).replies([bash("touch again")]).replies([text("Made.")]);
    let asking = &sandbox.start("asks");
    terminal.await_row("1 for you · 1 working");
    let window = terminal.window();
    assert!(window[1].starts_with(&format!("   {asking:.8}  waiting")), "{window:#?}");
    assert!(window[2].starts_with(&format!("❯  {working:.8}  working")), "{window:#?}");

    sandbox.kill_host();
    terminal.press("ka");
    terminal.await_row("? Run touch made");
    terminal.choose("deny, with a reason");
    terminal.await_row("Tell the model why");
    sandbox.answer(asking, &["allow"]);
    terminal.await_row("no longer open");
    terminal.press("proxy\r");
    terminal.await_row("? Run touch again");
    terminal.press("a");
    terminal.choose("allow once");
    terminal.await_row(&format!("❯• {asking:.8}  idle"));
    assert!(sandbox.project.join("again").exists());

    terminal.press("\r");
    terminal.await_row("Made.");
    terminal.press("\x04");
    terminal.await_row(&format!("❯  {asking:.8}  idle"));

    terminal.press(&format!("/日本{DOWN}snsy"));
    terminal.await_row("0 working");
    assert_eq!(sandbox.show(working)["settled"], "stopped");
    terminal.press("xy");
    terminal.await_row("No thread fits");
    assert_eq!(sandbox.json(&["list", "--archived", "--json"])[0]["id"], **working);

    terminal.press("q");
    assert_eq!(terminal.exit_code(), 0);
}
