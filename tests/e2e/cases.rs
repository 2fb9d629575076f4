//! `skillcell test`.

use std::net::TcpListener;

use serde_json::json;

use crate::harness::{PROBE, Ran, World, tree};

/// Runs these cases on the folder skill `demo`, which wants to write `out/**`.
fn test(world: &World, cases: &str, options: &[&str]) -> Ran {
    world.write("demo/probe.wasm", PROBE);
    world.write("demo/cases.toml", cases);
    world.run(&[&["test", "demo"], options].concat())
}

fn one_case(keys: &str) -> String {
    format!("[[case]]\nname = 'one'\n{keys}\n")
}

#[track_caller]
fn assert_fails_with(ran: &Ran, parts: &[&str]) {
    assert_eq!(ran.code, 1, "{ran:#?}");
    assert!(parts.iter().all(|part| ran.stdout.contains(part)), "{parts:?} in\n{}", ran.stdout);
}

/// Runs `test` with the address of a server, which nothing may then have connected to.
pub(crate) fn without_connecting(test: impl FnOnce(&str)) {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    test(&server.local_addr().unwrap().to_string());
    server.set_nonblocking(true).unwrap();
    assert!(server.accept().is_err(), "a case reached the network");
}

const PASSING: &str = r#"
[[case]]
name = "writes"
tool = "files"
files = { "out/old.txt" = "", "out/empty/" = "", "out/logo" = { "$file" = "fixtures/logo" } }
input.then = "partial"
input.ops = [
    { write = ["out/new.txt", "one\ntwo\n"] }, { remove = "out/old.txt" }, { list = "out/empty" },
    { write = ["/data/kept", ""] }, { read = "a.txt" },
]
[case.expect]
status = "partial"
message = { "$matches" = "^some" }
next = ["echo"]
denied = [{ capability = "read", target = "a.txt" }]
changes = { "out/new.txt" = "created", "out/old.txt" = "deleted" }
files."out/logo" = { "$file" = "fixtures/logo" }
files."out/old.txt" = { "$json" = "null" }
files."out/new.txt" = """
one
two
"""

[[case]]
name = "starts afresh"
tool = "files"
input.ops = [{ read = "/data/kept" }, { read = "out/new.txt" }]
expect.data = ["NotFound", "NotFound"]

[[case]]
name = "grants replace wants"
tool = "files"
grants = { read = ["a.txt"] }
files = { "a.txt" = { "$repeat" = ["é", 3] } }
input.ops = [{ read = "a.txt" }, { make_folder = "out" }]
expect.data = ["ééé", "PermissionDenied"]

[[case]]
name = "values"
tool = "echo"
input.value = { a = { "$json" = "null" }, b = [1, 2.0, 3], "$ref" = 2027-01-02, more = true }
expect.data."$contains" = { "$ref" = "2027-01-02", b = { "$contains" = [2, 3] }, a = { "$json" = "null" } }

[[case]]
name = "variables"
tool = "env"
env = { COLOUR = "red" }
expect.data = { COLOUR = "red" }

[[case]]
name = "limits"
tool = "echo"
input.value = 1
limits = { fuel = 1, memory = "1GiB" }
expect = { error = "out-of-fuel", message = { "$contains" = "fuel of 1;" } }

[[case]]
name = "output"
tool = "say"
input.text = "hi"
[case.expect]
stdout = "hi"
stderr = "hi"
logs = [{ level = "warn", message = "hi" }]
progress = [{ done = 1, total = 2, message = "hi" }]
"#;

#[test]
fn cases_pass_however_the_file_was_saved_and_leave_nothing_behind() {
    let world = World::new();
    world.configure("[skills.demo]\nwrite = ['**']\nenv = ['HOME']");
    world.write("demo/fixtures/logo", [0xff, 0, 1]);
    world.write("../tmp/mark", "");
    let _ = std::fs::remove_dir_all(world.path("../home/state"));
    for cases in [PASSING.into(), format!("\u{feff}{}", PASSING.replace('\n', "\r\n"))] {
        let ran = test(&world, &cases, &[]).succeeded();
        assert!(ran.stdout.ends_with("ok      output\n7 passed, 0 failed\n"), "{ran:#?}");
    }
    let before = world.tree();
    let mut command = world.command(&["test", "demo/probe.wasm"]);
    Ran::from(command.env("TMPDIR", world.path("../tmp")).output().unwrap()).succeeded();
    assert_eq!((world.tree(), tree(&world.path("../tmp")).len()), (before, 1));
    assert!(!world.path("../home/state").exists());
}

#[test]
fn a_failure_shows_its_line_and_a_diff_of_only_what_is_wrong() {
    let cases = one_case(
        "tool = 'echo'\ninput.value = { b = 'long text', a = 1 }\n\
         expect.data = { a = 2, b = { '$contains' = 'text' } }",
    );
    let (world, cases) = (World::new(), format!("# A comment.\n\n{cases}"));
    let diff = " {\n   \"b\": \"long text\",\n-  \"a\": 2\n+  \"a\": 1\n }";
    let shown = format!("data (-expected +actual)\n    {}\n", diff.replace('\n', "\n    "));
    let ran = test(&world, &cases, &[]);
    assert_fails_with(&ran, &["FAILED  one (demo/cases.toml:3)", &shown, "0 passed, 1 failed"]);

    let report = test(&world, &cases, &["--json"]).json();
    assert_eq!((&report["failed"], &report["cases"][0]["line"]), (&json!(1), &json!(3)));
    assert_eq!(report["cases"][0]["mismatches"], json!([{ "what": "data", "diff": diff }]));
    assert_eq!(report["cases"][0]["outcome"]["data"]["a"], 1);
}

#[test]
fn each_expectation_can_fail() {
    let world = World::new();
    let write =
        "tool = 'files'\nfiles = { 'out/' = '' }\ninput.ops = [{ write = ['out/a', \"1\\n2\"] }]";
    let say = "tool = 'say'\ninput.text = \"hi\\u001b\"";
    let long = "tool = 'echo'\ninput.value = { '$repeat' = ['é', 100000] }";
    for (call, expect, shown) in [
        (write, "", "+  \"out/a\": \"created\""),
        (write, "changes = { 'out/a' = 'modified' }", "-  \"out/a\": \"modified\""),
        (write, "files = { 'out/a' = \"1\\n2\\n\" }", "No newline at end of file"),
        (write, "files = { 'out/b' = '' }", "the file out/b is missing"),
        ("tool = 'echo'", "", "error (invalid-input): "),
        ("tool = 'echo'", "error = 'denied'", "-\"denied\""),
        (say, "status = 'partial'", "stdout: hi\\u001b\n"),
        (say, "message = { '$matches' = '^$x' }", "  message (-"),
        (say, "stdout = { '$contains' = 'ho' }", "  stdout (-"),
        (say, "stderr = ''", "  stderr (-"),
        (say, "logs = []", "  logs (-"),
        (say, "progress = []", "  progress (-"),
        (say, "next = { '$contains' = ['none'] }", "  next (-"),
        (say, "attachments = [{}]", "  attachments (-"),
        (say, "denied = [{}]", "  denied (-"),
        (long, "data = { '$repeat' = ['é', 99999] }", "éé\" (200002 bytes)"),
    ] {
        let ran = test(&world, &one_case(&format!("{call}\nexpect = {{ {expect} }}")), &[]);
        assert_fails_with(&ran, &[shown]);
        assert!(ran.stdout.len() < 2000, "{expect}");
    }
}

#[test]
fn a_mistake_shows_its_line_and_no_case_runs() {
    let world = World::with(&[("private.txt", "private")]);
    world.write("demo/fixtures/a", "");
    world.link("demo/link", "../private.txt");
    let absolute = format!("files.a = {{ '$file' = {:?} }}", world.path("private.txt"));
    for (line, message) in [
        ("expected = {}", "unknown field `expected`"),
        ("expect.eror = 'denied'", "unknown field `eror`"),
        ("expect.error = 'missing'", "unknown variant `missing`"),
        ("expect = { status = 'partial', error = 'failed' }", "no other status"),
        ("expect.data = null", r#"write { "$json" = "null" }"#),
        ("expect.data = { '$matches' = '(' }", "unclosed group"),
        ("input.value = { '$contains' = 'a' }", "only for what a case expects"),
        ("input.value = nan", "JSON has no"),
        ("input.value = { '$repeat' = ['xxxx', 4000000000] }", "256 MiB"),
        ("limits.memory = '2GiB'", "raise `memory` to 4 times"),
        ("limits.timeout = '1h'", "raise `timeout` to 4 times"),
        ("limits.env = ['HOME']", "takes only limits"),
        ("grants.secrets = ['KEY']", "unknown field `secrets`"),
        ("files = { '../a' = '' }", "within the workspace"),
        ("files = { a = '', 'a/b' = '' }", "`a` is a file"),
        ("files = { a.txt = '' }", "quote a name with a dot"),
        ("expect.files = { '/a' = '' }", "within the workspace"),
        ("files.a = { '$file' = '../private.txt' }", "within this file's folder"),
        ("files.a = { '$file' = 'link' }", "within this file's folder"),
        (&absolute, "within this file's folder"),
        ("files.a = { '$file' = 'fixtures' }", "no regular file"),
        ("http = [{ url = '/notes' }]", "whole URL"),
    ] {
        let cases =
            format!("{}[[case]]\nname = 'two'\ntool = 'echo'\n{line}", one_case("tool = 'env'"));
        test(&world, &cases, &[]).failed(2, &["demo/cases.toml:7:", message]);
    }
    test(&world, &one_case("tool = 'ecko'"), &[]).failed(2, &[":3:", "did you mean `echo`"]);
    test(&world, &one_case("tool = 'env'").repeat(2), &[]).failed(2, &[":5:", "has this name"]);
    test(&world, "", &[]).failed(2, &["there are no cases"]);

    std::fs::remove_file(world.path("demo/cases.toml")).unwrap();
    world.run(&["test", "demo"]).failed(2, &["there is no demo/cases.toml"]);
    world.link("demo/cases.toml", "../private.txt");
    world.run(&["test", "demo"]).failed(2, &["not a link"]);
}

#[test]
fn a_filter_chooses_cases_and_must_choose_one() {
    let world = World::new();
    world.write("demo/fixtures/logo", "");
    let only = "ok      values\n1 passed, 0 failed\n";
    assert_eq!(test(&world, PASSING, &["valu"]).stdout, only);
    test(&world, PASSING, &["valuse"]).failed(2, &["did you mean `values`"]);
    let within = world.command(&["test", "valu"]).current_dir(world.path("demo")).output();
    assert_eq!(Ran::from(within.unwrap()).stdout, only);

    world.write("other.toml", one_case("tool = 'env'"));
    let ran = world.run(&["test", "demo", "--cases", "other.toml"]);
    assert_eq!(ran.stdout, "ok      one\n1 passed, 0 failed\n");
}

#[test]
fn requests_get_canned_replies_and_never_a_connection() {
    without_connecting(|host| {
        let world = World::new();
        let run = |input: &str, replies: &[&str]| {
            let call = format!(
                "tool = 'request'\ngrants.net = ['{host}']\n\
                 input = {{ url = 'http://{host}/a?b=1', {input} }}\n\
                 expect.data.'$contains' = {{ status = 201, body = '[1]' }}"
            );
            let url = format!("\n[[case.http]]\nurl = 'http://{host}/a?b=1'\n");
            let replies: String = replies.iter().map(|reply| [&url, *reply].concat()).collect();
            test(&world, &one_case(&(call + &replies)), &[])
        };
        let created = "reply = { status = 201, json = [1] }";
        let post = "method = 'POST', headers = { x-a = '1' }, body = '{\"n\": 1}'";
        let checked = |expect| format!("{created}\nmethod = 'post'\nexpect = {{ {expect} }}");
        run("times = 2", &["reply.status = 503", created]).succeeded();
        run(post, &[&checked("headers = { X-A = '1' }, json = { n = 1 }")]).succeeded();

        let ran = run(post, &[&checked("headers = { x-b = '1' }, body = '', json = { n = 2 }")]);
        assert_fails_with(&ran, &["the header x-b of POST", "-\"\"", "-  \"n\": 2"]);
        assert_fails_with(&run(post, &[created]), &["left to answer POST", "GET", "was not used"]);
        let ran = run("times = 2, ignore_errors = true", &[created]);
        assert_fails_with(&ran, &[&format!("left to answer GET http://{host}/a?b=1")]);

        let url = format!("url = 'http://{host}/'");
        let ungranted = one_case(&format!("tool = 'request'\ninput.{url}\nhttp = [{{ {url} }}]"));
        let ran = test(&world, &ungranted, &[]);
        assert_fails_with(&ran, &["was not used", &format!("denied: net {host}")]);
    });
}

#[test]
fn a_command_has_cases_too() {
    let world = World::with(&[(
        "cases.toml",
        &one_case("tool = 'run'\nexpect.data.'$contains'.exit_code = 0"),
    )]);
    let wat = r#"(module (memory (export "memory") 1) (func (export "_start")))"#;
    world.write("quiet.wasm", wat::parse_str(wat).unwrap());
    world.run(&["test", "quiet.wasm"]).succeeded();
}

#[test]
#[ignore = "needs Python with pip; scripts/test runs it"]
fn a_script_has_cases_too() {
    let case = "tool = 'run'\ninput.script = 'shout.py'\ngrants.read = ['a.txt']\n\
                files = { 'a.txt' = 'hi' }\nexpect.data.'$contains'.stdout = \"HI\\n\"";
    let world = crate::python::world_with(&[
        ("shout.py", "print(open('a.txt').read().upper())"),
        ("cases.toml", &one_case(case)),
    ]);
    world.run(&["test", "../skills/demo"]).succeeded();
}
