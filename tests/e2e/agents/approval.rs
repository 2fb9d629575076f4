//! Tools that need the user's approval.

use super::*;
use crate::agent::server::{output, reply};

const ASK: &str = "approve = ['files__write']";
const QUESTION: &str = "Allow files__write? [y/N] ";

#[tokio::test(flavor = "multi_thread")]
async fn with_no_terminal_only_yes_approves_and_no_project_can_lift_that() {
    let script = (0..3).flat_map(|_| [reply(&[write("a.txt", "")]), reply(&[output("Done")])]);
    let stage = Stage::new(ASK, script).await;
    stage.world.write("skillcell.toml", "agents.default.approve = []\nagents.theirs.approve = []");
    stage.world.run(&["trust"]).succeeded();
    for name in ["default", "theirs"] {
        assert_has(&stage.run(&["Do it", "--agent", name]).stderr, &["no terminal", "--yes"]);
        assert!(stage.shown().contains("not approved") && !stage.world.path("a.txt").exists());
    }
    stage.run(&["Do it", "--yes"]).succeeded();
    assert!(stage.world.path("a.txt").exists());
}

#[tokio::test(flavor = "multi_thread")]
async fn calls_are_asked_about_one_at_a_time_with_their_input_escaped() {
    let calls = ["a.txt", "b.txt"].map(|path| write(path, "\x1b[2J\u{9b}\u{202e}\n"));
    let stage = Stage::new(ASK, [reply(&calls), reply(&[output("Done")])]).await;
    let mut terminal = Terminal::start(stage.command(&["Do it"]));
    let first = terminal.wait_for(QUESTION);
    assert_has(&first, &[r"\u001b[2J\u009b\u202e\n"]);
    let [allowed, refused] =
        if first.contains("a.txt") { ["a.txt", "b.txt"] } else { ["b.txt", "a.txt"] };
    assert!(!first.contains(refused), "{first}");
    terminal.enter("y");
    assert_has(&terminal.wait_for(QUESTION), &[refused]);
    terminal.enter("");
    terminal.finish().succeeded();
    assert_eq!(Vec::from_iter(stage.world.tree().keys()), [allowed]);
    assert_has(&stage.shown(), &["the user refused it"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn what_was_typed_before_the_question_does_not_answer_it() {
    let stage = Stage::new(ASK, [reply(&[write("a.txt", "")]), reply(&[output("Done")])]).await;
    let mut terminal = Terminal::start(stage.command(&[]));
    terminal.wait_for("> ");
    terminal.enter("Do it\ny");
    terminal.wait_for(QUESTION);
    terminal.enter("n\n/exit");
    terminal.finish().succeeded();
    assert_eq!(stage.world.tree(), Tree::new());
}
