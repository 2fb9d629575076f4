//! The lock file.

use serde_json::json;
use skillcell::Context;

use super::*;

#[test]
fn an_edited_skill_does_not_run_until_it_is_fetched_again_or_unpinned() {
    let world = with_added(&[]);
    let edit = || world.write("skills/tides/more.py", "");
    edit();
    world.run(&["show", "tides"]).failed(2, &["no longer matches", "restore tides --force"]);
    world.run(&["update", "tides"]).failed(2, &["has been edited", "--force"]);
    world.run(&["update", "tides", "--force"]).succeeded();
    world.run(&["show", "tides"]).succeeded();
    edit();
    world.write("skillcell.lock", "format = 1");
    world.run(&["show", "tides"]).succeeded();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_running_host_follows_updates_and_refuses_edits() {
    let world = World::new();
    world.write("../one.wasm", numbered(1));
    world.run(&["add", "../one.wasm"]).succeeded();
    let host = world.host("");
    let call = async || host.call("one", "run", json!({}), &Context::new()).await;
    assert_eq!(call().await.data, 1);

    world.write("../one.wasm", numbered(2));
    world.run(&["update"]).succeeded();
    eventually("the update", async || call().await.data == 2).await;
    world.write("skills/one.wasm", "no component");
    eventually("no last good version", async || call().await.error().is_some()).await;
    world.write("skills/one.wasm", numbered(3));
    eventually("the refusal", async || {
        let outcome = call().await;
        assert!(outcome.error().is_some());
        outcome.message.contains("no longer matches")
    })
    .await;
    world.write("skills/one.wasm", numbered(2));
    eventually("the pinned version", async || call().await.data == 2).await;
}

#[test]
fn the_lock_file_does_not_depend_on_the_order_of_adding() {
    let lock = |names: [&str; 2]| {
        let world = World::with(&[("vendor/SKILL.md", CARD)]);
        for name in names {
            world.run(&["add", "vendor", "--name", name]).succeeded();
        }
        world.read("skillcell.lock")
    };
    assert_eq!(lock(["a", "b"]), lock(["b", "a"]));
}

#[test]
fn a_lock_file_that_cannot_be_understood_is_left_as_it_is() {
    let world = with_source(&[]);
    let pin = format!("source = '../tides'\ndigest = '{}'", "0".repeat(64));
    for (lock, why) in [
        ("format = 2\nskills = []".into(), "newer skillcell"),
        ("<<<<<<< HEAD".into(), "skillcell.lock"),
        (format!("format = 1\n[skills.'../a']\n{pin}"), "not a usable name"),
        (format!("format = 1\n[skills.a]\n{pin}\nwith = ['--pre']"), "not a package"),
    ] {
        world.write("skillcell.lock", &lock);
        for command in [&["add", "../tides"][..], &["update"], &["remove", "a"]] {
            world.run(command).failed(2, &[why]);
        }
        assert_eq!(world.tree(), [("skillcell.lock".into(), lock)].into());
    }
}

#[test]
fn a_project_cannot_lead_adding_elsewhere_by_a_link() {
    for link in ["skills", "skillcell.lock", "skills/.gitattributes"] {
        let world = with_source(&[]);
        std::fs::create_dir_all(world.path(link).parent().unwrap()).unwrap();
        world.link(link, world.path("../elsewhere"));
        world.run(&["add", "../tides"]).failed(2, &[link, "link"]);
        assert!(!world.path("../elsewhere").exists());
    }
}
