//! The tool `run`.

use serde_json::json;
use skillcell::ErrorKind;

use super::*;
use crate::harness::*;

#[tokio::test]
async fn a_wrong_input_is_refused_before_any_interpreter_is_wanted() {
    let world = World::new();
    let host = world.host("");
    for input in [
        json!({}),
        json!({ "script": "a.py", "code": "pass" }),
        json!({ "script": "-c", "args": ["pass"] }),
        json!({ "code": "pass", "shell": true }),
    ] {
        assert_ends_as(&run(&host, "python", input).await, ErrorKind::InvalidInput);
    }
}

#[tokio::test]
#[ignore = "needs Python and pip to build the interpreter; scripts/test runs it"]
async fn a_script_a_module_and_code_each_get_their_arguments_input_and_folder() {
    let show = "import os, sys; print(sys.argv[1:], input(), os.getcwd())";
    let world = world_with(&[("scripts/show.py", show)]);
    world.write("sub/a", "");
    let host = world.host(ALL);
    for (key, value) in [("script", "scripts/show.py"), ("module", "scripts.show"), ("code", show)]
    {
        let mut input = json!({ key: value, "args": ["-x", "é"], "stdin": "hi", "cwd": "sub" });
        let expected = "['-x', 'é'] hi /workspace/sub\n";
        let outcome = succeeded(run(&host, "demo", input.clone()).await);
        assert_eq!(outcome.data, json!({ "stdout": expected, "stderr": "", "exit_code": 0 }));

        input["stdout_file"] = key.into();
        assert_eq!(succeeded(run(&host, "demo", input).await).data["stdout"], "");
        assert_eq!(world.read(&format!("sub/{key}")), expected);
    }
}

#[tokio::test]
#[ignore = "needs Python and pip to build the interpreter; scripts/test runs it"]
async fn each_skill_has_its_own_grants_and_its_own_home() {
    let world = world_with(&[("x.py", "")]);
    world.write("notes", "text");
    let (host, read) = (world.host(""), json!({ "code": "print(open('notes').read())" }));
    assert_eq!(succeeded(run(&host, "python", read.clone()).await).data["stdout"], "text\n");
    assert_eq!(denials(&run(&host, "demo", read).await), ["read notes"]);

    let code = "import pathlib; p = pathlib.Path.home() / 'seen'; print(p.exists()); p.touch()";
    for (skill, seen) in [("demo", "False\n"), ("demo", "True\n"), ("python", "False\n")] {
        let outcome = succeeded(run(&host, skill, json!({ "code": code })).await);
        assert_eq!((&outcome.data["stdout"], outcome.message.as_str()), (&json!(seen), ""));
    }
}

#[tokio::test]
#[ignore = "needs Python and pip to build the interpreter; scripts/test runs it"]
async fn a_report_written_before_a_failure_lands_only_when_asked_for() {
    let lint = "import sys\nopen(sys.argv[1], 'w').write('bad')\nprint('out')\nsys.exit('err')";
    let world = world_with(&[("lint.py", lint)]);
    let host = world.host(ALL);
    let failed = run(&host, "demo", json!({ "script": "lint.py", "args": ["a"] })).await;
    assert_ends_as(&failed, ErrorKind::Failed);
    assert_eq!(failed.data, json!({ "stdout": "out\n", "stderr": "err\n", "exit_code": 1 }));
    assert_eq!((failed.discarded[0].path.as_str(), world.tree()), ("a", Tree::new()));
    assert_eq!(changes(&host.apply(failed.id, &Context::new()).await), ["created a"]);

    let input = json!({ "script": "lint.py", "args": ["b"], "keep_on_failure": true });
    assert_eq!(run(&host, "demo", input).await.error(), Some(ErrorKind::Failed));
    assert_eq!([world.read("a"), world.read("b")], ["bad", "bad"]);
}

#[tokio::test]
#[ignore = "needs Python and pip to build the interpreter; scripts/test runs it"]
async fn the_device_of_standard_output_follows_it_into_a_file() {
    let world = world_with(&[]);
    let code = "print('a', flush=True)\nwith open('/dev/stdout', 'a') as out: out.write('b')";
    let input = json!({ "code": code, "stdout_file": "out" });
    let outcome = succeeded(run(&world.host(ALL), "python", input).await);
    assert_eq!((&outcome.data["stdout"], world.read("out")), (&json!(""), "a\nb".into()));
}

#[test]
#[ignore = "needs Python and pip to build the interpreter; scripts/test runs it"]
fn a_flow_says_how_to_land_what_a_failed_step_wrote() {
    let world = world_with(&[("lint.py", "open('report', 'w').write('bad'); exit(1)")]);
    world.configure("[skills.demo]\nwrite = ['report']");
    world.write("flow.toml", "[steps.lint]\ntool = 'demo__run'\ninput.script = 'lint.py'");
    let ran = world.run(&["run", "flow.toml"]);
    let id = ran.stderr.split_once("`skillcell apply ").and_then(|(_, rest)| rest.split_once('`'));
    world.run(&["apply", id.unwrap_or_else(|| panic!("{ran:#?}")).0]).succeeded();
    assert_eq!(world.read("report"), "bad");
}

#[tokio::test]
#[ignore = "needs Python and pip to build the interpreter; scripts/test runs it"]
async fn the_limits_hold() {
    let world = world_with(&[]);
    for (limit, code, kind) in [
        ("timeout = '1s'", "import time; time.sleep(600)", ErrorKind::Timeout),
        ("fuel = 100_000_000", "while True: pass", ErrorKind::OutOfFuel),
        ("", "x = bytearray(1 << 29)", ErrorKind::OutOfMemory),
    ] {
        let input =
            json!({ "code": format!("open('a', 'w').close()\n{code}"), "keep_on_failure": true });
        assert_ends_as(&run(&world.host(limit), "python", input).await, kind);
    }
    assert!(world.tree().is_empty());
}
