//! The process is killed, or the disk is full, at every step of a commit and of an undo.

use std::process::Command;

use serde_json::{Value, json};

use crate::harness::*;

/// One commit with every kind of operation.
fn ops() -> Value {
    json!([
        { "write": ["edit", "new"] }, { "remove": "gone" }, { "remove": "link" }, { "rename": ["from", "over"] },
        { "make_folders": "made/deep" }, { "write": ["made/deep/a", "new"] }, { "remove_all": "folder" },
        { "write": ["folder", "now a file"] }, { "remove": "file" }, { "make_folder": "file" },
    ])
}

fn before() -> World {
    let names = ["edit", "gone", "from", "over", "folder/a", "file"];
    let world = World::with(&names.map(|name| (name, name)));
    world.link("link", "edit");
    world
}

fn commit(world: &World) -> Command {
    world.call_command("probe files --allow-write **", json!({ "ops": ops() }))
}

fn with_fault(mut command: Command, kind: &str, step: u32) -> Ran {
    command.env("SKILLCELL_FAULT", format!("{kind}:{step}")).output().unwrap().into()
}

/// Any command recovers.
fn restart(world: &World) {
    world.run(&["runs"]).succeeded();
}

fn at_every_step(kind: &str, prepare: fn() -> World, act: fn(&World) -> Command) {
    let world = prepare();
    let old = world.tree();
    Ran::from(act(&world).output().unwrap()).succeeded();
    let new = world.tree();
    assert_ne!(old, new);

    let mut ends = [0, 0];
    for step in 0.. {
        let world = prepare();
        let ran = with_fault(act(&world), kind, step);
        if !ran.stderr.contains("fault at step") {
            break;
        }
        // A process that lives, on a disk that recovers, needs no restart to take back its work.
        if kind != "full" || ran.code == 0 {
            restart(&world);
        }
        let now = world.tree();
        match ran.code {
            0 => assert_eq!(now, new, "success was reported at step {step}"),
            -1 => assert!(now == old || now == new, "killed at step {step}: {now:#?}"),
            _ => assert_eq!(now, old, "failure was reported at step {step}"),
        }
        ends[usize::from(now == new)] += 1;
        if now == old {
            Ran::from(act(&world).output().unwrap()).succeeded();
            assert_eq!(world.tree(), new, "the second try after step {step}");
        }
    }
    assert!(ends[0] > 20 && ends[1] > 3, "{ends:?}");
}

fn after() -> World {
    let world = before();
    world.change(ops());
    world
}

fn undo(world: &World) -> Command {
    world.command(&["undo"])
}

#[test]
fn a_commit_is_killed() {
    at_every_step("kill", before, commit);
}

#[test]
fn a_commit_meets_a_full_disk() {
    at_every_step("full", before, commit);
}

#[test]
fn a_commit_meets_a_disk_that_stays_full() {
    at_every_step("stays-full", before, commit);
}

#[test]
fn an_undo_is_killed() {
    at_every_step("kill", after, undo);
}

#[test]
fn an_undo_meets_a_full_disk() {
    at_every_step("full", after, undo);
}

#[test]
fn an_undo_meets_a_disk_that_stays_full() {
    at_every_step("stays-full", after, undo);
}

/// A world whose commit was killed at the first step at which `reached` holds.
fn killed_when(reached: fn(&World) -> bool) -> World {
    let worlds = (0..200).map(|step| (before(), step));
    worlds
        .map(|(world, step)| (with_fault(commit(&world), "kill", step), world).1)
        .find(reached)
        .unwrap()
}

fn all_swapped(world: &World) -> bool {
    world.tree().get("over").is_some_and(|text| text == "from")
}

#[test]
fn recovery_itself_can_be_killed_at_every_step() {
    let (world, old) = (killed_when(all_swapped), before().tree());
    // Each restart gets one step further than the last.
    let steps = (0..200).find(|step| with_fault(world.command(&["runs"]), "kill", *step).code == 0);
    assert!(steps.unwrap() > 2);
    assert_eq!(world.tree(), old);
}

#[test]
fn recovery_never_overwrites_a_later_edit() {
    let (world, mut expected) = (killed_when(all_swapped), before().tree());
    for path in ["edit", "gone", "made/deep/a"] {
        world.write(path, "theirs");
        expected.insert(path.into(), "theirs".into());
    }
    expected.extend(["made", "made/deep"].map(|path| (path.into(), "/".into())));
    restart(&world);
    assert_eq!(world.tree(), expected);
}

#[test]
fn recovery_does_not_take_a_persons_identical_file_for_ours() {
    let world = killed_when(|world| world.tree().keys().any(|path| path.ends_with(".new")));
    world.write("made/deep/a", "new");
    restart(&world);
    assert_eq!(world.read("made/deep/a"), "new");
}

#[test]
fn a_commit_that_the_journal_missed_can_still_be_undone() {
    let world = killed_when(|world| {
        restart(world);
        all_swapped(world)
    });
    assert_eq!(world.run(&["runs", "--json"]).json(), json!([]));
    world.run(&["undo"]).succeeded();
    assert_eq!(world.tree(), before().tree());
}

#[test]
fn ctrl_c_in_the_middle_of_a_commit_lets_it_finish() {
    let world = before();
    let call = Running::start(commit(&world).env("SKILLCELL_FAULT", "stop:16"));
    assert!(call.stops_itself() && world.tree() != before().tree());
    call.signal(rustix::process::Signal::INT);
    call.signal(rustix::process::Signal::CONT);
    call.finish().succeeded();
    assert_eq!(world.tree(), after().tree());
}
