//! Scripts behave as they do under `python`, or fail with the reason why they cannot.

use std::path::Path;
use std::process::Command;

use super::*;
use crate::harness::*;
use crate::web::Web;

/// A world whose skill `demo` is `tests/python/parity`, and may write anywhere.
fn world() -> World {
    let world = world_with(&[]);
    let source = Path::new(REPOSITORY).join("tests/python/parity");
    for folder in ["assets", "lib", "scripts"] {
        for file in source.join(folder).read_dir().unwrap().map(Result::unwrap) {
            if file.path().is_file() {
                let name = format!("demo/{folder}/{}", file.file_name().display());
                world.install(&name, std::fs::read(file.path()).unwrap());
            }
        }
    }
    world
}

fn exec(world: &World, words: &[&str]) -> Ran {
    world.run(&[&["exec", "--allow-write", "**", "--timeout", "5m"], words].concat())
}

fn code(world: &World, code: &str) -> Ran {
    exec(world, &["demo", "-c", code])
}

#[track_caller]
fn assert_prints_as_natively(ran: Ran, script: &str) {
    let expected = format!("{REPOSITORY}/tests/python/parity/expected/{script}.txt");
    let expected = std::fs::read_to_string(expected).unwrap();
    assert_eq!((ran.code, &*ran.stderr, ran.stdout), (0, "", expected), "{script}");
}

#[track_caller]
fn assert_says(ran: Ran, code: i32, parts: &[&str]) {
    assert!(ran.code == code && parts.iter().all(|part| ran.stderr.contains(part)), "{ran:#?}");
}

macro_rules! as_natively {
    ($($script:ident),*) => {$(
        #[test]
        #[ignore = "needs Python and pip to build the interpreter; scripts/test runs it"]
        fn $script() {
            let name = stringify!($script);
            assert_prints_as_natively(exec(&world(), &["demo", &format!("{name}.py")]), name);
        }
    )*};
}

as_natively!(children, ending, folders, library, modes, recursion);
as_natively!(shadowing, sockets, threads, tracebacks);

#[test]
#[ignore = "needs Python and pip to build the interpreter; scripts/test runs it"]
fn a_program_that_a_script_did_without_is_named() {
    let mut ran = exec(&world(), &["demo", "programs.py"]);
    assert_eq!(
        std::mem::take(&mut ran.stderr),
        "skillcell: the program `no-such-program` cannot run: \
         the sandbox has no programs but Python\n"
    );
    assert_prints_as_natively(ran, "programs");
}

#[test]
#[ignore = "needs Python and pip to build the interpreter; scripts/test runs it"]
fn pytest_needs_no_options() {
    let world = world();
    let mut pip = Command::new("python3");
    pip.args(["-m", "pip", "install", "--only-binary=:all:", "--no-deps", "--no-compile"]);
    pip.arg(format!("--requirement={REPOSITORY}/tests/python/parity/pytest.txt"));
    pip.arg("--target").arg(world.path("../skills/demo/.wheels"));
    Ran::from(pip.output().unwrap()).succeeded();
    let tests = "def test_passes(capfd): print('hidden'); assert capfd.readouterr().out\n\
                 def test_fails(): print('sh' + 'own'); assert 1 + 1 == 3";
    world.write("test_it.py", tests);

    let ran = code(&world, "import pytest; raise SystemExit(pytest.main(['test_it.py']))");
    let parts = ["1 failed, 1 passed", "Captured stdout call", "shown"];
    assert!(ran.code == 1 && parts.iter().all(|part| ran.stdout.contains(part)), "{ran:#?}");
}

#[test]
#[ignore = "needs Python and pip to build the interpreter; scripts/test runs it"]
fn only_a_module_that_may_be_the_users_is_sought_in_the_workspace() {
    let world = world();
    for (statement, code) in [
        ("import requests, pypdf", 0),
        ("import numpy", 1),
        ("import lzma", 1),
        ("import ast; ast.parse('1 +')", 1),
        ("1 +", 1),
    ] {
        let ran = world.run(&["exec", "demo", "-c", statement]);
        assert!(ran.code == code && !ran.stderr.contains("denied"), "{ran:#?}");
    }
    world.write("mine.py", "print('found')");
    assert_says(world.run(&["exec", "demo", "-c", "import mine"]), 1, &["denied: read .\n"]);
    assert_eq!(code(&world, "import mine").stdout, "found\n");
}

#[test]
#[ignore = "needs Python and pip to build the interpreter; scripts/test runs it"]
fn http_clients_reach_a_granted_host_and_explain_a_denial() {
    let (world, web) = (world(), Web::start());
    let ran = exec(&world, &["--allow-net", &web.host, "demo", "http_clients.py", &web.host]);
    assert_prints_as_natively(ran, "http_clients");

    let other = Web::start();
    for (get, error) in
        [("urllib.request.urlopen", "URLError"), ("requests.get", "ConnectionError")]
    {
        let get = format!("import urllib.request, requests; {get}('https://{}/')", other.host);
        assert_says(
            code(&world, &get),
            1,
            &[error, &format!("the sandbox denied GET {}", other.host)],
        );
    }
    assert_eq!(other.seen(), [""; 0]);
}

#[test]
#[ignore = "needs Python and pip to build the interpreter; scripts/test runs it"]
fn a_script_and_its_arguments_are_found_in_each_usual_spelling() {
    let world = world();
    world.install("demo/scripts/args.py", "import sys; print(__file__, *sys.argv[1:])");
    let report = format!("--out={}", world.workspace.canonicalize().unwrap().join("r").display());
    for folder in
        ["", "scripts/", "./scripts/", "$SKILL_ROOT/scripts/", ".github/skills/demo/scripts/"]
    {
        let ran = exec(&world, &["demo", &format!("{folder}args.py"), "assets/note.txt", &report]);
        let expected = "/skill/scripts/args.py /skill/assets/note.txt --out=/workspace/r\n";
        assert_eq!(ran.succeeded().stdout, expected);
    }
    assert_says(exec(&world, &["demo", "absent.py"]), 2, &["can't open file", "scripts/args.py"]);
}

#[test]
#[ignore = "needs Python and pip to build the interpreter; scripts/test runs it"]
fn files_and_archives_left_open_are_whole() {
    let world = world();
    let write = "import zipfile; f = open('f', 'w'); f.write('kept')\n\
                 z = zipfile.ZipFile('z', 'w'); z.writestr('a', 'b')";
    code(&world, write).succeeded();
    let read = "import zipfile; print(open('f').read(), zipfile.ZipFile('z').namelist())";
    assert_eq!(code(&world, read).stdout, "kept ['a']\n");
}

#[test]
#[ignore = "needs Python and pip to build the interpreter; scripts/test runs it"]
fn nothing_of_the_build_is_left_in_a_call() {
    let world = world();
    let show = "import logging, os, random, tempfile, time, uuid\n\
                assert not {'PYTHONHOME', 'PYTHONPATH'} & set(os.environ)\n\
                assert logging.makeLogRecord({}).relativeCreated / 1000 <= time.process_time()\n\
                print(random.random(), uuid.uuid4(), tempfile.mkdtemp())";
    let [first, second] = [(); 2].map(|()| code(&world, show).succeeded().stdout);
    assert!(first.split(' ').zip(second.split(' ')).all(|(a, b)| a != b), "{first}{second}");
}

#[test]
#[ignore = "needs Python and pip to build the interpreter; scripts/test runs it"]
fn what_cannot_work_is_named_even_if_the_script_hides_it() {
    let world = world();
    world.install("demo/scripts/build.sh", "echo");
    assert_says(exec(&world, &["demo", "scripts/build.sh"]), 2, &["build.sh is not Python"]);
    for (statement, named) in [
        ("import bs4", "--with beautifulsoup4"),
        ("from PIL import Image", "`Pillow` needs native code"),
        ("import markitdown", "`markitdown` needs native code"),
        ("import lzma", "lzma` is not available"),
        ("import subprocess; subprocess.run(['git', 'log'])", "the program `git`"),
        ("import subprocess; subprocess.check_call(['which', 'jq'])", "the program `jq`"),
        ("import socket; socket.socket(socket.AF_UNIX).bind('s')", "no sockets"),
        ("import os; os.dup2(os.dup(1), 2)", "no `os.dup`"),
        ("open('/skill/cache.json', 'w')", "the skill's own folder"),
        ("open('/outside.txt', 'w')", "outside the sandbox"),
        ("import queue; queue.Queue().get()", "threads run one at a time"),
    ] {
        let hidden = format!("import sys\ntry: {statement}\nexcept Exception: sys.exit(3)");
        assert_says(code(&world, &hidden), 3, &[named]);
    }
}

#[test]
#[ignore = "needs Python and pip to build the interpreter; scripts/test runs it"]
fn a_traceback_is_pythons_and_output_outlasts_a_crash() {
    let world = world();
    let expected = "Traceback (most recent call last):\n  File \"<string>\", line 1, in <module>\n    \
                    1 / 0\n    ~~^~~\nZeroDivisionError: division by zero\n";
    assert_eq!(code(&world, "1 / 0").stderr, expected);
    let crash = code(&world, "import os; print('before'); os.abort()");
    assert_eq!((crash.code, &*crash.stdout), (1, "before\n"));
}
