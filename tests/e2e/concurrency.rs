//! Calls against each other, across processes, and against a person.

use std::fs;
use std::sync::Arc;

use rustix::process::Signal;
use serde_json::{Value, json};
use skillcell::{Context, ErrorKind, Event, Host, Outcome};
use tokio::sync::Notify;

use crate::harness::*;

/// Runs `ops`, and at their first `"pause"` lets `meanwhile` happen. Also gives how often they ran.
async fn overtaken(
    host: &Host,
    ops: Value,
    meanwhile: impl Fn() + Send + Sync + 'static,
) -> (Outcome, usize) {
    let runs = Arc::new(std::sync::atomic::AtomicUsize::new(0));
    let counted = runs.clone();
    let cx = at_pause(move |pause| {
        counted.store(pause + 1, std::sync::atomic::Ordering::Relaxed);
        if pause == 0 {
            meanwhile();
        }
    });
    let outcome = succeeded(host.call("probe", "files", json!({ "ops": ops }), &cx).await);
    (outcome, runs.load(std::sync::atomic::Ordering::Relaxed))
}

/// Another process commits these calls, one after the other.
fn commits(world: &Arc<World>, calls: Vec<Value>) -> impl Fn() + Send + Sync + 'static {
    let world = world.clone();
    move || calls.iter().for_each(|ops| drop(world.change(ops.clone())))
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn a_thousand_increments_from_threads_and_two_more_processes_give_a_thousand() {
    let flow = "concurrency = 8\n[steps.count]\ntool = 'probe__increment'\nfor_each = '{{ range(300) | list }}'\ninput.path = 'n'";
    let world = World::with(&[("flow.toml", flow)]);
    let processes = [(); 2].map(|()| {
        let mut command = world.command(&["run", "flow.toml", "--allow-write", "n"]);
        std::thread::spawn(move || {
            Ran::from(command.output().unwrap()).succeeded().json()["count"].clone()
        })
    });
    let host = world.host(ALL);
    let tasks = (0..8).map(|_| host.clone()).map(|host| {
        tokio::spawn(async move {
            let mut seen = Vec::new();
            for _ in 0..50 {
                seen.push(succeeded(probe(&host, "increment", json!({ "path": "n" })).await).data);
            }
            Value::from(seen)
        })
    });
    let ours = futures::future::try_join_all(tasks).await.unwrap();
    let all = ours.into_iter().chain(processes.map(|process| process.join().unwrap()));
    let mut seen: Vec<u64> =
        all.flat_map(|list| serde_json::from_value::<Vec<u64>>(list).unwrap()).collect();
    seen.sort_unstable();
    assert_eq!(seen, Vec::from_iter(1..=1000));
    assert_eq!(world.read("n"), "1000");
}

#[test]
fn processes_with_different_homes_still_lose_no_increment() {
    let flow = "[steps.count]\ntool = 'probe__increment'\nfor_each = '{{ range(40) | list }}'\ninput.path = 'n'";
    let (world, other) = (World::with(&[("flow.toml", flow)]), World::new());
    let runs = [&world, &other].map(|home| {
        let mut command = world.command(&["run", "flow.toml", "--allow-write", "n"]);
        Running::start(command.env("SKILLCELL_HOME", home.path("../home")))
    });
    runs.into_iter().for_each(|run| drop(run.finish().succeeded()));
    assert_eq!(world.read("n"), "80");
}

#[tokio::test]
async fn a_call_runs_again_when_a_person_changes_what_it_used() {
    type Edit = fn(&World);
    let cases: [(Value, Edit, Value); 5] = [
        (json!({ "read": "d/a" }), |world| world.write("d/a", "theirs"), json!("theirs")),
        (
            json!({ "read": "d/a" }),
            |world| fs::remove_file(world.path("d/a")).unwrap(),
            json!("NotFound"),
        ),
        (json!({ "read": "d/b" }), |world| world.write("d/b", "theirs"), json!("theirs")),
        (json!({ "list": "d" }), |world| world.write("d/b", ""), json!(["a", "b"])),
        (
            json!({ "remove_all": "d" }),
            |world| world.write("d/.env", ""),
            json!("PermissionDenied"),
        ),
    ];
    for (op, edit, expected) in cases {
        let world = Arc::new(World::with(&[("d/a", "old")]));
        let theirs = world.clone();
        let (outcome, runs) = overtaken(
            &world.host(ALL),
            json!([op, "pause", { "write": ["out", ""] }]),
            move || edit(&theirs),
        )
        .await;
        assert_eq!((&outcome.data[0], runs), (&expected, 2));
    }
}

#[test]
fn an_edit_at_any_step_of_a_commit_is_never_lost() {
    for step in 0.. {
        let world = World::with(&[("a", "old;")]);
        let mut append = world.call_command(
            "files write",
            json!({ "path": "a", "content": "ours;", "append": true }),
        );
        let call = Running::start(append.env("SKILLCELL_FAULT", format!("stop:{step}")));
        if !call.stops_itself() {
            return assert!(step > 8);
        }
        // As an editor saves: a new file takes the old one's name.
        world.write("../draft", world.read("a") + "theirs;");
        fs::rename(world.path("../draft"), world.path("a")).unwrap();
        call.signal(Signal::CONT);
        call.finish().succeeded();
        let text = world.read("a");
        assert!(text == "old;theirs;ours;" || text == "old;ours;theirs;", "{text} at step {step}");
        assert_eq!(world.tree().len(), 1);
    }
}

#[tokio::test]
async fn different_files_in_one_new_folder_are_no_conflict() {
    let world = Arc::new(World::new());
    let other =
        commits(&world, vec![json!([{ "make_folders": "d/e" }, { "write": ["d/e/b", ""] }])]);
    let ops = json!([{ "make_folders": "d/e" }, { "write": ["d/e/a", ""] }, "pause"]);
    assert_eq!(overtaken(&world.host(ALL), ops, other).await.1, 1);
    assert_eq!(Vec::from_iter(world.tree().into_keys()), ["d", "d/e", "d/e/a", "d/e/b"]);
}

#[tokio::test]
async fn a_reader_sees_none_of_the_commits_that_land_while_it_runs() {
    let world = Arc::new(World::with(&[("a", "a1"), ("b", "b1"), ("d/c", "c1"), ("m", "m1")]));
    let others = commits(
        &world,
        vec![
            json!([{ "write": ["a", "a2"] }, { "write": ["b", "b2"] }, { "remove_all": "d" }, { "rename": ["m", "n"] }]),
            json!([{ "rename": ["n", "o"] }]),
            json!([{ "write": ["o", "m2"] }, { "write": ["b", "b3"] }]),
        ],
    );
    let ops = json!([{ "read": "a" }, "pause", { "read": "b" }, { "read": "d/c" }, { "read": "m" }, { "list": "." }]);
    let (outcome, runs) = overtaken(&world.host(ALL), ops, others).await;
    assert_eq!((outcome.data, runs), (json!(["a1", "b1", "c1", "m1", ["a", "b", "d/", "m"]]), 1));
}

#[tokio::test]
async fn calls_on_other_files_do_not_wait_for_a_guest_that_holds_a_reservation() {
    let world = Arc::new(World::with(&[("a", "old")]));
    let (host, theirs) = (world.host(ALL), world.clone());
    let cx = at_pause(move |pause| match pause {
        0 => theirs.write("a", "theirs"),
        // It is running again, with `a` reserved. If this waited for it, neither would end.
        _ => drop(theirs.change(json!([{ "write": ["b", ""] }]))),
    });
    succeeded(
        host.call("probe", "files", json!({ "ops": [{ "write": ["a", "ours"] }, "pause"] }), &cx)
            .await,
    );
    assert_eq!(json!(world.tree()), json!({ "a": "ours", "b": "" }));
}

#[tokio::test]
async fn a_call_that_always_loses_ends_at_its_deadline() {
    let world = Arc::new(World::with(&[("a", "")]));
    let theirs = world.clone();
    let cx = at_pause(move |pause| theirs.write("a", "x".repeat(pause + 1)));
    let host = world.host(&format!("{ALL}\ntimeout = '300ms'"));
    let outcome = host
        .call("probe", "files", json!({ "ops": [{ "write": ["a", "ours"] }, "pause"] }), &cx)
        .await;
    assert!(
        matches!(outcome.error(), Some(ErrorKind::Conflict | ErrorKind::Timeout)),
        "{outcome:?}"
    );
    assert!(world.read("a").starts_with('x'));
}

#[tokio::test]
async fn a_process_that_holds_the_workspace_delays_writers_only_until_they_give_up() {
    let world = World::with(&[("a", "old")]);
    let holder = fs::File::open(&world.workspace).unwrap();
    holder.lock().unwrap();
    let write = json!({ "ops": [{ "write": ["a", "new"] }, "pause"] });
    assert_eq!(files(&world.host(ALL), json!([{ "read": "a" }])).await.data[0], "old");
    let late =
        probe(&world.host(&format!("{ALL}\ntimeout = '200ms'")), "files", write.clone()).await;
    assert_ends_as(&late, ErrorKind::Timeout);

    let written = Arc::new(Notify::new());
    let tell = written.clone();
    let cx = Context::new().observed_by(Arc::new(move |_: &Context, event: Event<'_>| {
        matches!(event, Event::Log { .. }).then(|| tell.notify_one());
    }));
    let host = world.host(ALL);
    let cancel = async {
        written.notified().await;
        cx.cancel.cancel();
    };
    assert_ends_as(
        &tokio::join!(host.call("probe", "files", write, &cx), cancel).0,
        ErrorKind::Cancelled,
    );
    assert_eq!(world.read("a"), "old");
}

#[tokio::test]
async fn a_reader_looks_past_a_rolled_back_commit_to_the_one_after_it() {
    let world = Arc::new(World::with(&[("a", "a1"), ("b", "b1")]));
    let theirs = world.clone();
    let twice = move || {
        let ops = json!([{ "write": ["a", "a2"] }, { "write": ["b", "b2"] }]);
        let mut failing =
            theirs.call_command("probe files --allow-write **", json!({ "ops": ops }));
        Ran::from(failing.env("SKILLCELL_FAULT", "full:9").output().unwrap())
            .failed(1, &["No space"]);
        theirs.change(ops);
    };
    let ops = json!([{ "read": "a" }, "pause", { "read": "b" }]);
    assert_eq!(overtaken(&world.host(ALL), ops, twice).await.0.data, json!(["a1", "b1"]));
}

#[tokio::test]
async fn a_call_runs_again_when_a_file_that_it_had_found_is_gone() {
    let world = Arc::new(World::with(&[("a", "old")]));
    let path = world.path("a");
    let ops = json!([{ "read": "a" }, "pause", { "write": ["a", "new"] }]);
    overtaken(&world.host(ALL), ops, move || fs::remove_file(&path).unwrap()).await;
    assert_eq!(world.read("a"), "new");
}

#[tokio::test]
async fn two_folders_moved_to_one_name_are_not_merged() {
    let world = Arc::new(World::with(&[("x/1", ""), ("y/2", "")]));
    let other = commits(&world, vec![json!([{ "rename": ["y", "d"] }])]);
    let (outcome, _) =
        overtaken(&world.host(ALL), json!([{ "rename": ["x", "d"] }, "pause"]), other).await;
    assert_eq!(outcome.data[0], "DirectoryNotEmpty");
}

#[tokio::test]
async fn a_dry_run_shows_its_diff_against_what_it_read() {
    let world = World::with(&[("a", "old\n")]);
    let path = world.path("a");
    let mut cx = at_pause(move |pause| {
        if pause == 0 {
            fs::write(&path, "theirs\n").unwrap();
        }
    });
    cx.dry_run = true;
    let ops = json!([{ "open": [0, "a", "a"] }, { "put": [0, "ours\n"] }, "pause"]);
    let outcome = world.host(ALL).call("probe", "files", json!({ "ops": ops }), &cx).await;
    assert!(outcome.diff.ends_with(" theirs\n+ours\n"), "{}", outcome.diff);
}
