//! `skillcell agent` with no task.

use std::fs::File;

use rustix::process::Signal;

use super::*;
use crate::agent::server::{reply, text};

fn piped(stage: &Stage, args: &[&str], lines: &str) -> Ran {
    stage.world.write("../lines", lines);
    let lines = File::open(stage.world.path("../lines")).unwrap();
    stage.command(args).stdin(lines).output().unwrap().into()
}

#[tokio::test(flavor = "multi_thread")]
async fn piped_lines_are_turns_of_one_conversation() {
    let stage = Stage::new("", ["One", "Two"].map(|words| counted(&[text(words)]))).await;
    let ran = piped(&stage, &[], "\u{feff}Alpha\r\n\r\nBravo\n/exit\nCharlie").succeeded();
    assert_eq!(ran.stdout, "One\nTwo\n");
    assert_has(&ran.stderr, &["2 steps, 2000 tokens in", "conversation "]);
    assert_has(&stage.shown(), &["Alpha", "One", "Bravo"]);
    assert_eq!(stage.requests().len(), 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_budget_is_for_the_whole_chat() {
    let stage = Stage::new("budget.steps = 2", (0..2).map(|_| counted(&[text("Yes")]))).await;
    let ran = piped(&stage, &["--json"], "A\nB\nC\nD\n");
    let values = serde_json::Deserializer::from_str(&ran.stdout).into_iter::<Value>();
    let values: Vec<_> = values.map(Result::unwrap).collect();
    assert_eq!((ran.code, values.len()), (1, 4), "{ran:#?}");
    assert_eq!(values[2]["error"]["kind"], "over-budget");
    assert_eq!(values[3]["spent"]["steps"], 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn ctrl_c_cancels_a_turn_or_a_question_and_ctrl_d_ends_the_chat() {
    let script = [
        Answer::Stall(unfinished(&[text("Hmm")])),
        reply(&[write("a.txt", "")]),
        reply(&[text("Fine")]),
    ];
    let stage = Stage::new("approve = ['files']", script).await;
    let mut terminal = Terminal::start(stage.command(&[]));
    terminal.wait_for("> ");
    for (task, sign) in [("Alpha", "Hmm"), ("Bravo", "[y/N] ")] {
        terminal.enter(task);
        terminal.wait_for(sign);
        terminal.running.signal(Signal::INT);
        assert_has(&terminal.wait_for("\n> "), &["cancelled"]);
    }
    terminal.running.signal(Signal::INT);
    assert_has(&terminal.wait_for("\n> "), &["/exit"]);
    terminal.enter("Charlie");
    terminal.wait_for("\n> ");
    terminal.enter("\x04");
    assert_has(&terminal.wait_for("conversation "), &["2 steps", "0 files changed"]);
    assert_eq!(terminal.finish().succeeded().stdout, "Fine\n");
    assert_has(&stage.shown(), &["Alpha", "Bravo", "Charlie"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_request_to_terminate_ends_the_chat() {
    let stage = Stage::new("", [Answer::Stall(unfinished(&[text("Hmm")]))]).await;
    let mut terminal = Terminal::start(stage.command(&[]));
    terminal.enter("Alpha");
    terminal.wait_for("Hmm");
    terminal.running.signal(Signal::TERM);
    let shown = terminal.wait_for("conversation ");
    assert!(shown.contains("cost unknown") && !shown.contains("\n> "), "{shown}");
    terminal.finish().succeeded();
}
