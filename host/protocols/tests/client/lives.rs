//! Starting, dying, starting again, and ending for good.

use std::time::Duration;

use serde_json::json;
use skillcell_core::{Context, ErrorKind};
use skillcell_protocols::mcp::client::{Endpoint, Launch, Options};

use crate::harness::{EVERY_KIND, Kept, Rig, launch, remote};
use crate::peer::{self, TOKEN, is_dead, until};

#[tokio::test]
async fn a_server_starts_once_when_it_is_wanted_and_sees_little_of_our_environment() {
    let rig = Rig::new("").await;
    assert!(rig.heard("start").is_empty());
    let abouts = futures::future::join_all((0..8).map(|_| rig.about())).await;
    assert_eq!(rig.heard("start").len(), 1);
    let usual = ["HOME", "LANG", "LC_ALL", "LOGNAME", "PATH", "SHELL", "TMPDIR", "TZ", "USER"];
    let names = abouts[0]["env"].as_object().unwrap().keys().map(String::as_str);
    // macOS gives every process a variable of its own.
    let others = names.filter(|name| !usual.contains(name) && !name.starts_with("__CF"));
    assert_eq!(others.collect::<Vec<_>>(), ["PEER", "PEER_KEY"]);
}

#[tokio::test]
async fn an_old_server_that_dies_of_being_asked_its_revision_is_greeted_the_old_way() {
    assert_eq!(Rig::new("old strict").await.about().await["revision"], "2025-06-18");
}

#[tokio::test]
async fn a_call_under_way_when_the_server_is_killed_is_not_sent_again() {
    for kind in EVERY_KIND {
        let rig = Rig::new(kind).await;
        let kill = async {
            until(|| rig.heard("call") == ["wait"]).await;
            rig.kill().await;
        };
        let (outcome, ()) = tokio::join!(rig.call("wait", json!({})), kill);
        assert_eq!(outcome.error(), Some(ErrorKind::Unavailable), "{kind}: {}", outcome.message);
        assert_eq!(outcome.effects, ["a call of peer__wait"]);
        rig.revive().await;
        rig.about().await;
        assert_eq!(rig.heard("call"), ["wait", "about"]);
    }
}

#[tokio::test]
async fn a_server_killed_between_calls_costs_no_call() {
    for kind in EVERY_KIND.into_iter().chain(["http old terse"]) {
        let rig = Rig::new(kind).await;
        let about = rig.remote.tool("about").await.unwrap();
        for lives in 1..=3 {
            let outcome = about.call(json!({}), &Context::new()).await;
            assert_eq!(outcome.data["pid"], rig.heard("start")[lives - 1], "{kind}: {outcome:?}");
            assert_eq!(rig.heard("call").len(), lives);
            rig.kill().await;
            rig.revive().await;
        }
    }
}

#[tokio::test]
async fn a_call_that_reaches_no_server_has_no_effect() {
    let rig = Rig::new("http").await;
    let echo = rig.remote.tool("echo").await.unwrap();
    rig.kill().await;
    let outcome = echo.call(json!({}), &Context::new()).await;
    assert_eq!((outcome.error(), outcome.effects.len()), (Some(ErrorKind::Unavailable), 0));
    assert!(outcome.message.contains("cannot be reached"), "{}", outcome.message);
}

#[tokio::test]
async fn a_server_that_keeps_dying_is_quoted_and_left_alone_for_a_while() {
    let rig = Rig::new("").await;
    let die = rig.remote.tool("die").await.unwrap();
    let expected = "the server `peer` ended (exit status: 7); its standard error ends with:\n\
                    the disk is on fire\nkey [secret]";
    let mut outcome = die.call(json!({}), &Context::new()).await;
    assert!(outcome.message.starts_with(expected), "{}", outcome.message);
    while !outcome.effects.is_empty() {
        assert!(rig.heard("start").len() < 8, "it never pauses");
        outcome = die.call(json!({}), &Context::new()).await;
    }
    for part in ["keeps dying", "the disk is on fire", "can be tried again in"] {
        assert!(outcome.message.contains(part), "{}", outcome.message);
    }
    while rig.remote.list().await.is_err() {
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    rig.about().await;
}

#[tokio::test]
async fn a_server_that_keeps_answering_with_errors_is_not_taken_for_dying() {
    for kind in EVERY_KIND {
        let rig = Rig::new(kind).await;
        for calls in 1..=6 {
            let outcome = rig.call("reply", json!({ "code": -32000, "message": "no row" })).await;
            assert_eq!(outcome.error(), Some(ErrorKind::Failed), "{kind}: {}", outcome.message);
            assert_eq!((outcome.effects.len(), rig.heard("call").len()), (1, calls), "{kind}");
        }
    }
}

#[tokio::test]
async fn a_server_that_cannot_start_says_why() {
    let failure = Rig::new("broken").await.remote.list().await.err().unwrap();
    assert_eq!(failure.kind, ErrorKind::Unavailable);
    assert!(failure.message.contains("exit status: 3"), "{failure}");
    assert!(failure.message.contains("starting with") && !failure.message.contains(TOKEN));

    let launch = Launch { command: "no-such-program".into(), cwd: "/".into(), ..Launch::default() };
    let missing =
        remote(Options::default(), Kept::default(), move || Endpoint::Command(launch.clone()));
    let failure = missing.list().await.err().unwrap();
    assert!(failure.message.contains("cannot be started: no-such-program"), "{failure}");
}

#[tokio::test]
async fn a_server_that_hangs_at_its_start_is_given_up_and_ended() {
    let start_timeout = Duration::from_millis(500);
    let rig = Rig::with("mute", Options { start_timeout, ..Options::default() }).await;
    let failure = rig.remote.list().await.err().unwrap();
    assert!(failure.message.contains("raise `start_timeout`"), "{failure}");
    until(|| rig.heard("start").first().is_some_and(|pid| is_dead(pid))).await;
}

#[tokio::test]
async fn closing_or_dropping_ends_a_server_that_ignores_its_input_and_signals_and_its_children() {
    for closes in [true, false] {
        let folder = tempfile::tempdir().unwrap();
        let mut launch = launch("stubborn", &folder);
        let script = r#"trap '' TERM; sleep 600 & echo "start $!" >>heard; "$0" "$@"; exit"#;
        let program = std::mem::replace(&mut launch.command, "sh".into());
        launch.args.splice(..0, ["-c".into(), script.into(), program.display().to_string()]);
        let endpoint = move || Endpoint::Command(launch.clone());
        let remote = remote(Options::default(), Kept::default(), endpoint);
        remote.list().await.unwrap();
        let pids = peer::heard(folder.path(), "start");
        assert_eq!(pids.iter().filter(|pid| !is_dead(pid)).count(), 2);
        if closes {
            remote.close().await;
            assert!(remote.list().await.is_err());
        } else {
            drop(remote);
        }
        until(|| pids.iter().all(|pid| is_dead(pid))).await;
    }
}

#[tokio::test]
async fn closing_ends_a_server_that_has_left_its_process_group() {
    let rig = Rig::new("aloof stubborn").await;
    let about = rig.about().await;
    rig.remote.close().await;
    until(|| is_dead(about["pid"].as_str().unwrap())).await;
}

#[tokio::test]
async fn a_retired_server_lasts_as_long_as_the_calls_under_way() {
    let rig = Rig::new("").await;
    let (wait, cx) = (rig.remote.tool("wait").await.unwrap(), Context::new());
    let retire = async {
        until(|| rig.heard("call").len() == 1).await;
        rig.remote.retire();
        let refused = wait.call(json!({}), &Context::new()).await;
        assert_eq!((refused.error(), refused.effects.len()), (Some(ErrorKind::Unavailable), 0));
        cx.cancel.cancel();
    };
    let (outcome, ()) = tokio::join!(wait.call(json!({}), &cx), retire);
    assert_eq!(outcome.error(), Some(ErrorKind::Cancelled));
    until(|| is_dead(&rig.heard("start")[0])).await;
}
