//! Limits, grants, transactions and paths, which are the same for every kind.

use serde_json::json;
use skillcell::ErrorKind;

use super::*;
use crate::harness::*;

const SKILLS: [&str; 3] = ["plain", "p1", "p2"];

async fn perform(host: &Host, skill: &str, errands: &[&str]) -> Outcome {
    let tool = if skill == "plain" { "perform" } else { "run" };
    call(host, skill, tool, json!({ "args": errands })).await
}

#[track_caller]
fn said(outcome: Outcome) -> String {
    let data = succeeded(outcome).data;
    data.get("stdout").unwrap_or(&data).as_str().unwrap().into()
}

#[tokio::test]
async fn a_call_that_passes_a_limit_or_fails_leaves_nothing() {
    let world = world_with(&[]);
    for (limit, errand, kind) in [
        ("fuel = 5000000", "spin", ErrorKind::OutOfFuel),
        ("timeout = '200ms'", "spin", ErrorKind::Timeout),
        ("memory = '16MiB'", "hold 17000000", ErrorKind::OutOfMemory),
        ("write_files = 1", "write b x", ErrorKind::TooLarge),
        ("", "crash", ErrorKind::Trap),
        ("", "read missing", ErrorKind::Failed),
    ] {
        let host = world.host(&format!("{ALL}\n{limit}"));
        for skill in SKILLS {
            assert_ends_as(&perform(&host, skill, &["write a x", errand]).await, kind);
            assert_eq!(world.tree(), Tree::new());
        }
    }
    let host = world.host("fuel = 5000000\nmemory = '16MiB'");
    for skill in SKILLS {
        assert_eq!(said(perform(&host, skill, &["hold 1000"]).await), "1000");
    }
}

#[tokio::test]
async fn what_is_not_granted_is_denied() {
    let world = world_with(&[("a", ""), (".env", ""), ("data/sales.csv", "")]);
    for (grants, errand, denial) in [
        ("", "read a", "read a"),
        ("", "data/sales.csv", "read data/sales.csv"),
        ("read = ['**']", "write a x", "write a"),
        (ALL, "read /.env", "read .env"),
        (ALL, "read /workspace/../home", "read /workspace/../home"),
    ] {
        let host = world.host(grants);
        for skill in SKILLS {
            let outcome = perform(&host, skill, &[errand]).await;
            assert_ends_as(&outcome, ErrorKind::Failed);
            assert_eq!(denials(&outcome), [denial], "{skill}");
        }
    }
}

#[tokio::test]
async fn relative_paths_are_in_the_workspace_whatever_their_first_folder() {
    for skill in SKILLS {
        let world = world_with(&[("sales.csv", "1"), ("data/sales.csv", "2"), ("tmp/x", "3")]);
        let host = world.host(ALL);
        let reads =
            ["read sales.csv", "read data/sales.csv", "read tmp/x", "read /workspace/tmp/x"];
        assert_eq!(said(perform(&host, skill, &reads).await), "1233");
        let writes = ["mkdir ./out", "write ./out/x a", "write data/y b", "write tmp/z c"];
        let outcome = succeeded(perform(&host, skill, &writes).await);
        assert_eq!(changes(&outcome), ["created data/y", "created out/x", "created tmp/z"]);
        assert_eq!(outcome.message, "");
    }
}

#[tokio::test]
async fn a_grant_names_a_folder_that_is_not_there_yet() {
    for skill in SKILLS {
        let world = world_with(&[]);
        let host = world.host("write = ['data/**']");
        succeeded(perform(&host, skill, &["mkdir data", "write data/x a"]).await);
        assert_eq!(world.read("data/x"), "a");
    }
}

#[tokio::test]
async fn otherwise_the_private_mounts_are_there_and_writes_to_them_are_told() {
    // Folders that it may not see make no difference to it.
    let world = world_with(&[("data/x", "theirs"), ("tmp/x", "theirs")]);
    let host = world.host("write = ['out/**']");
    for skill in SKILLS {
        let kept = succeeded(perform(&host, skill, &["write /data/x mine"]).await);
        assert!(kept.changes.is_empty() && kept.message.contains("private `/data`"), "{kept:?}");
        assert_eq!(said(perform(&host, skill, &["read /data/x"]).await), "mine");

        let lost = succeeded(perform(&host, skill, &["write tmp/y a"]).await);
        assert!(lost.changes.is_empty() && lost.message.contains("private `/tmp`"), "{lost:?}");
        let tidy = succeeded(perform(&host, skill, &["write /tmp/y a", "remove /tmp/y"]).await);
        assert_eq!((tidy.message.as_str(), denials(&tidy)), ("", vec![]));
    }
}
