//! No path reaches past a grant.

use serde_json::{Value, json};

use crate::harness::*;

/// Asserts that each operation is refused, in a call of its own, and that nothing changes.
async fn all_refused(world: &World, settings: &str, ops: Value) {
    let (host, before) = (
        world.host(settings),
        tree(&world.path("..")).into_iter().filter(|(path, _)| !path.starts_with("home")),
    );
    for op in ops.as_array().unwrap() {
        let answer = files(&host, json!([op])).await.data[0].clone();
        assert!(answer == "PermissionDenied" || answer == "NotFound", "{op} gave {answer}");
    }
    assert!(
        before
            .eq(tree(&world.path("..")).into_iter().filter(|(path, _)| !path.starts_with("home")))
    );
}

fn reads_and_writes(paths: &[&str]) -> Value {
    let ops =
        |path| [json!({ "read": path }), json!({ "stat": path }), json!({ "write": [path, "x"] })];
    paths.iter().flat_map(ops).collect()
}

#[tokio::test]
async fn dots_and_absolute_paths_lead_nowhere() {
    let world = World::with(&[("open/a", ""), ("closed/a", ""), ("../outside", "")]);
    let outside = world.path("../outside");
    let paths = [
        "../outside",
        "open/../../outside",
        "/workspace/../outside",
        "/tmp/../outside",
        "/data/../../outside",
        outside.to_str().unwrap(),
        "open/../closed/a",
        "closed/../open/a",
        "open/./../closed//a",
        "../workspace/open/a",
    ];
    all_refused(&world, "write = ['open']", reads_and_writes(&paths)).await;
}

#[tokio::test]
async fn links_are_judged_by_where_they_lead() {
    let world =
        World::with(&[("open/a", "fine"), ("closed/a", ""), (".env", ""), ("../outside/a", "")]);
    for (link, target) in [
        ("up", "../../outside"),
        ("slash", "../../outside/"),
        ("across", "../closed"),
        ("env", "../.env"),
        ("dangling", "../closed/new"),
        ("chain", "env"),
        ("inside", "a"),
    ] {
        world.link(&format!("open/{link}"), target);
    }
    world.link("open/absolute", world.path("../outside"));
    world.link("open/absolute_inside", world.path("open/a"));
    let paths = [
        "open/up/a",
        "open/slash/a",
        "open/absolute/a",
        "open/across/a",
        "open/env",
        "open/chain",
        "open/dangling",
    ];
    all_refused(&world, "write = ['open']", reads_and_writes(&paths)).await;
    all_refused(
        &world,
        ALL,
        json!([{ "list": "open/slash" }, { "list": "open/up/" }, { "read": "open/env" }]),
    )
    .await;

    let host = world.host("write = ['open']");
    files(&host, json!([{ "write": ["open/inside", "through"] }])).await;
    assert_eq!(files(&host, json!([{ "read": "open/absolute_inside" }])).await.data[0], "through");
    assert_eq!(world.tree()["open/inside"], "-> a");
}

#[tokio::test]
async fn a_folder_that_becomes_a_link_during_a_call_is_not_followed() {
    let world = World::with(&[("open/a", "fine"), ("other/a", ""), ("closed/b", "secret")]);
    let root = world.workspace.clone();
    let cx = at_pause(move |_| {
        std::fs::remove_dir_all(root.join("open")).unwrap();
        std::os::unix::fs::symlink("closed", root.join("open")).unwrap();
    });
    let ops = json!([{ "read": "open/a" }, { "read": "other/a" }, "pause", { "read": "open/b" }]);
    let outcome = world
        .host("read = ['open', 'other']")
        .call("probe", "files", json!({ "ops": ops }), &cx)
        .await;
    assert_eq!(outcome.data, json!(["fine", "", "NotFound"]));
}

#[tokio::test]
async fn skills_make_no_links_and_move_none() {
    let world = World::with(&[("d/a", "")]);
    world.link("d/link", "a");
    let ops = json!([{ "hard_link": ["d/a", "b"] }, { "rename": ["d/link", "b"] }, { "rename": ["d", "e"] }]);
    all_refused(&world, ALL, ops).await;
}

#[tokio::test]
async fn a_link_that_leads_to_itself_is_an_error() {
    let world = World::new();
    world.link("a", "a");
    assert_eq!(files(&world.host(ALL), json!([{ "read": "a" }])).await.data[0], "FilesystemLoop");
}

#[tokio::test]
async fn protected_paths_hold_in_any_case_and_at_any_depth() {
    let world = World::with(&[
        (".env", ""),
        ("a/.git/config", ""),
        ("a/id_rsa", ""),
        ("skillcell.toml", ""),
        ("b", ""),
    ]);
    let unreadable =
        [".env", ".ENV", "a/.Env.Local", "a/.git/config", "a/.GIT/hooks/pre-commit", "a/id_rsa"];
    all_refused(&world, ALL, reads_and_writes(&unreadable)).await;
    let ops = json!([
        { "write": ["SkillCell.TOML", ""] }, { "remove": "skillcell.toml" }, { "rename": ["b", "skillcell.toml"] },
        { "rename": [".env", "c"] }, { "make_folder": "Skills" }, { "make_folder": "a/.vscode" },
    ]);
    all_refused(&world, ALL, ops).await;
    let host = world.host(ALL);
    assert_eq!(files(&host, json!([{ "list": "a" }])).await.data[0], json!([]));
    assert_eq!(denials(&files(&host, json!([{ "read": "a/../.env" }])).await), ["read .env"]);
}

#[tokio::test]
async fn a_folder_cannot_be_moved_or_deleted_with_what_is_protected_or_ungranted() {
    let world = World::with(&[
        ("repo/.git/config", ""),
        ("docs/a.md", ""),
        ("docs/b.txt", ""),
        ("ci/workflows/x.yml", ""),
    ]);
    let ops = json!([{ "rename": ["repo", "r"] }, { "remove_all": "repo" }, { "rename": ["ci", ".github"] }, { "rename": ["repo", "/tmp/r"] }]);
    all_refused(&world, ALL, ops).await;
    let ops = json!([{ "rename": ["docs", "out"] }, { "rename": ["docs", "/tmp/out"] }, { "rename": ["docs/b.txt", "docs/b.md"] }]);
    all_refused(&world, "write = ['*', '*/*.md']", ops).await;
    all_refused(&world, "read = ['**']\nwrite = ['out']", json!([{ "rename": ["docs", "out"] }]))
        .await;
}

#[tokio::test]
async fn one_file_can_be_granted_alone_and_a_named_protected_one_too() {
    let world = World::with(&[("a/one", "1"), ("a/two", ""), (".env", "2")]);
    let ops = json!([{ "read": "a/one" }, { "read": ".env" }, { "read": "a/two" }]);
    assert_eq!(
        files(&world.host("read = ['a/one', '.env']"), ops).await.data,
        json!(["1", "2", "PermissionDenied"])
    );
}

#[tokio::test]
async fn errors_do_not_tell_what_exists_beyond_a_grant() {
    let world = World::with(&[("here.txt", "")]);
    let host = world.host("read = ['**/*.md']");
    for ask in [|name| json!({ "stat": name }), |name| json!({ "read": format!("{name}/a.md") })] {
        let answers = files(&host, json!([ask("here.txt"), ask("gone.txt")])).await.data;
        assert_eq!(answers[0], answers[1]);
    }
}

#[tokio::test]
async fn a_pipe_is_not_opened() {
    let world = World::new();
    assert!(
        std::process::Command::new("mkfifo").arg(world.path("pipe")).status().unwrap().success()
    );
    all_refused(&world, ALL, json!([{ "read": "pipe" }, { "write": ["pipe", ""] }])).await;
}

#[test]
fn no_grant_reaches_our_own_state_even_inside_the_workspace() {
    let world = World::new();
    let ops = json!([{ "list": "home/state" }, { "write": ["home/config/skillcell.toml", ""] }, { "make_folders": "home/state/x" }]);
    let ran = world.call("probe files --workspace .. --allow-write home/state --allow-write home/config/skillcell.toml", json!({ "ops": ops }));
    assert_eq!(ran.json(), json!(vec!["PermissionDenied"; 3]));
    assert!(!ran.stderr.contains("to grant"), "{ran:#?}");
}

#[test]
fn state_is_for_the_user_alone() {
    use std::os::unix::fs::PermissionsExt;
    let world = World::new();
    std::fs::remove_file(world.path("../home/cache")).unwrap();
    world.call("probe state", json!({})).succeeded();
    for folder in [world.path("../home/state"), world.state(), world.path("../home/cache")] {
        assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o077, 0, "{folder:?}");
    }
    assert_eq!(world.tree(), Tree::new());
}
