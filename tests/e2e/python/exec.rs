//! `skillcell exec`.

use std::io::Write;
use std::process::Stdio;

use super::*;
use crate::harness::*;

#[test]
fn a_command_line_that_names_nothing_to_run_is_wrong_usage() {
    let world = World::new();
    world.run(&["exec", "python", "-m"]).failed(2, &["-m needs the module"]);
    world.run(&["exec", "python", "-X", "dev"]).failed(2, &["no option -X"]);
}

#[test]
#[ignore = "needs Python and pip to build the interpreter; scripts/test runs it"]
fn what_follows_the_script_is_its_own_and_so_are_the_streams_and_the_exit_code() {
    let show = "import sys; print(sys.argv[1:]); print('\\x1b[1m', file=sys.stderr); sys.exit(7)";
    let world = world_with(&[("show.py", show)]);
    for start in [&["show.py"][..], &["-u", "show.py"], &["-m", "show"], &["-mshow"], &["-c", show]]
    {
        let line = [&["exec", "demo", "--timeout", "1m"], start, &["--help", "--", "--json"]];
        let Ran { code, stdout, stderr } = world.run(&line.concat());
        assert_eq!((code, &*stdout, &*stderr), (7, "['--help', '--', '--json']\n", "\x1b[1m\n"));
    }
    let ran = world.run(&["exec", "--json", "demo", "show.py"]);
    assert_eq!((ran.code, &ran.json()["data"]["stdout"]), (7, &"[]\n".into()));
}

#[test]
#[ignore = "needs Python and pip to build the interpreter; scripts/test runs it"]
fn any_bytes_pass_through_with_no_limit() {
    let world = world_with(&[]);
    let bytes = Vec::from_iter((0..=255).cycle().take(3 << 20));
    world.write("in", &bytes);
    let copy = "import sys; sys.stdout.buffer.write(sys.stdin.buffer.read())";
    let mut command = world.command(&["exec", "python", "-c", copy]);
    let output = command.stdin(std::fs::File::open(world.path("in")).unwrap()).output().unwrap();
    assert!(output.status.success() && output.stdout == bytes && output.stderr.is_empty());
}

#[test]
#[ignore = "needs Python and pip to build the interpreter; scripts/test runs it"]
fn output_comes_while_it_runs_and_an_open_input_holds_nothing_up() {
    let world = world_with(&[]);
    let talk = "print('name?'); import sys; sys.stdin.readline(); print('thanks')";
    let mut call =
        Running::start(world.command(&["exec", "python", "-c", talk]).stdin(Stdio::piped()));
    read_until(call.0.stdout.as_mut().unwrap(), "name?\n");
    let mut input = call.0.stdin.take().unwrap();
    writeln!(input, "Ada").unwrap();
    assert_eq!(call.finish().succeeded().stdout, "thanks\n");

    let mut call =
        Running::start(world.command(&["exec", "python", "-c", "1"]).stdin(Stdio::piped()));
    let _open = call.0.stdin.take();
    call.finish().succeeded();
}

#[test]
#[ignore = "needs Python and pip to build the interpreter; scripts/test runs it"]
fn a_reader_that_leaves_ends_the_script() {
    let world = world_with(&[]);
    let mut call =
        Running::start(&mut world.command(&["exec", "python", "-c", "while 1: print(1)"]));
    read_until(call.0.stdout.take().unwrap(), "1\n");
    call.wait_for("BrokenPipeError");
}

#[test]
#[ignore = "needs Python and pip to build the interpreter; scripts/test runs it"]
fn it_starts_in_the_current_folder_of_the_workspace() {
    let world = world_with(&[]);
    world.write("sub/go.py", "open('made', 'w').write('x')");
    world.write("skills/.keep", "");
    let mut command = world.command(&["--workspace", "..", "exec", "python", "go.py"]);
    let ran = Ran::from(command.current_dir(world.path("sub")).output().unwrap()).succeeded();
    assert_eq!([ran.stderr, world.read("sub/made")], ["", "x"]);
}

#[test]
#[ignore = "needs Python and pip to build the interpreter; scripts/test runs it"]
fn it_says_how_to_grant_what_was_denied_and_how_to_apply_what_was_discarded() {
    let world = world_with(&[("lint.py", "open('report', 'w').write('bad'); exit(2)")]);
    let denied = world.run(&["exec", "demo", "lint.py"]);
    assert!(denied.stderr.contains("denied: write report"), "{denied:#?}");
    world.run_suggested(&denied, "to grant that: ").succeeded();

    let failed = world.run(&["exec", "demo", "lint.py"]);
    assert_eq!((failed.code, world.path("report").exists()), (2, false));
    world.run_suggested(&failed, "to apply it: ").succeeded();
    world.run(&["undo"]).succeeded();
    let kept = world.run(&["exec", "--keep-on-failure", "demo", "lint.py"]);
    assert_eq!((kept.code, world.read("report")), (2, "bad".into()));
}
