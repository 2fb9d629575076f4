//! MCP servers in `skillcell.toml`. The client's own rules are tested in its crate.

#[path = "../../host/protocols/tests/client/peer.rs"]
mod peer;

use std::process::{Command, Stdio};

use rustix::process::Signal;
use serde_json::{Value, json};
use skillcell::{Context, ErrorKind, Host, Toolbox};

use self::peer::{ARGS, TOKEN, is_dead, until};
use crate::agent::server as model;
use crate::harness::*;

const FLOW: &str = r#"
output = "{{ steps.echo.n }}"
[steps.echo]
tool = "peer__echo"
input.n = 7
[steps.note]
tool = "files__write"
input = { path = "n.txt", content = "n is {{ steps.echo.n }}" }
"#;

/// The table of a server that behaves as `words` say.
fn table(name: &str, words: &str) -> String {
    let (command, args) = (json!(std::env::current_exe().unwrap()), json!(ARGS));
    format!("[servers.{name}]\ncommand = {command}\nargs = {args}\nenv.PEER = '{words}'\n")
}

/// What the project's servers have heard.
fn heard(world: &World, word: &str) -> Vec<String> {
    peer::heard(&world.workspace, word)
}

/// What one of the user's own servers has heard.
fn own_heard(world: &World, name: &str, word: &str) -> Vec<String> {
    peer::heard(&world.path(&format!("../home/state/servers/{name}")), word)
}

fn trusted(toml: &str) -> World {
    let world = World::with(&[("skillcell.toml", toml), ("flow.toml", FLOW)]);
    for name in toml.lines().filter_map(|line| line.strip_prefix("[servers.")?.strip_suffix(']')) {
        world.run(&["trust", name]).succeeded();
    }
    world
}

async fn about(host: &Host, server: &str) -> Value {
    let tool = host.find(&format!("{server}__about")).await.unwrap();
    succeeded(tool.call(json!({}), &Context::new()).await).data
}

#[test]
fn list_show_and_call_reach_a_server_and_leave_none_running() {
    let world = trusted(&(table("peer", "") + "read_only = ['count']"));
    let list = world.run(&["list"]).succeeded().stdout;
    assert!(list.contains("runs outside the sandbox") && list.contains("echo, grow"), "{list}");
    let server = &world.run(&["list", "--json"]).json()["servers"][0];
    assert_eq!(
        (&server["sandboxed"], &server["tools"][4]["name"]),
        (&json!(false), &json!("echo"))
    );
    let shown = world.run(&["show", "peer"]).succeeded().stdout;
    assert!(shown.contains("count (read-only)") && shown.contains("n: integer"), "{shown}");

    let ran = world.call("peer echo", json!({ "n": 1 })).succeeded();
    assert_eq!((ran.json(), &*ran.stderr), (json!({ "n": 1 }), "sent a call of peer__echo\n"));
    world.call("peer ecko", json!({})).failed(2, &["did you mean `echo`?"]);
    world.call("peer echo --dry-run", json!({})).failed(1, &["denied", "`read_only`"]);
    world.call("peer count --dry-run", json!({})).succeeded();
    world.call("peer die", json!({})).failed(1, &["unavailable", "the disk is on fire"]);
    world.call("peer wait --timeout 200ms", json!({})).failed(1, &["timeout"]);
    assert!(heard(&world, "start").iter().all(|pid| is_dead(pid)));
}

#[test]
fn a_flow_calls_a_server_and_undo_names_the_effect() {
    let world = trusted(&(table("peer", "") + &table("unused", "broken")));
    assert_eq!(world.run(&["run", "flow.toml"]).succeeded().json(), 7);
    assert_eq!((world.read("n.txt"), heard(&world, "start").len()), ("n is 7".into(), 1));
    let undone = world.run(&["undo"]).succeeded();
    assert!(
        undone.stderr.contains("beyond the reach of undo: a call of peer__echo"),
        "{undone:#?}"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn the_agent_outlives_a_server_that_dies_and_goes_without_one_that_is_broken() {
    let world = trusted(&(table("peer", "old") + &table("other", "broken")));
    let (server, url) = model::Server::start([
        model::reply(&[model::call("1", "peer__die", json!({}))]),
        model::reply(&[model::call("2", "peer__echo", json!({ "n": 4711 }))]),
        model::reply(&[model::output("All done.")]),
    ])
    .await;
    let mut agent =
        world.command(&["agent", "Do it", "--model", "compatible/m", "--base-url", &url]);
    let ran = Ran::from(agent.env("SKILLCELL_API_KEY", model::KEY).output().unwrap()).succeeded();

    assert_eq!(ran.stderr.matches("the server `other` ended").count(), 1, "{ran:#?}");
    assert_eq!(heard(&world, "call"), ["die", "echo"]);
    let requests = server.requests.lock().unwrap();
    assert!(requests[0]["tools"].to_string().contains("peer__odd_name"));
    let shown = requests[2]["messages"].to_string();
    assert!(shown.contains("unavailable") && shown.contains(r#"\"data\":{\"n\":4711}"#), "{shown}");
}

#[test]
fn a_projects_server_is_not_started_until_that_very_definition_is_trusted() {
    let world = World::with(&[("skillcell.toml", &table("peer", "")), ("flow.toml", FLOW)]);
    assert!(world.run(&["list"]).succeeded().stderr.contains("`skillcell trust peer`"));
    assert!(world.run(&["show", "peer"]).succeeded().stdout.contains(r#"ignored  env = {"PEER""#));
    world.call("peer echo", json!({})).failed(2, &["not trusted"]);
    let ran = world.run(&["run", "flow.toml"]);
    ran.failed(2, &["not trusted", "command = "]);
    assert_eq!(heard(&world, "start").len(), 0);
    world.run_suggested(&ran, "To accept it: ").succeeded();
    world.call("peer echo", json!({})).succeeded();

    for more in
        ["read_only = true", "pass_env = ['HOME']", "env.A = 'b'", "cwd = '..'", "timeout = '1h'"]
    {
        world.write("skillcell.toml", table("peer", "") + more);
        world.call("peer echo", json!({})).failed(2, &["not trusted"]);
    }
    assert_eq!(heard(&world, "start").len(), 1);
    let answer =
        |answer| at_terminal(world.command(&["run", "flow.toml"]), "Trust it? [y/N] ", answer);
    assert_eq!((answer("").code, answer("y").code), (2, 0));
}

#[test]
fn plain_trust_accepts_a_server_only_by_showing_it_and_asking() {
    let toml = table("peer", "") + "[skills.probe]\nwrite = ['n']";
    let world = World::with(&[("skillcell.toml", &toml)]);
    let ran = world.run(&["trust"]).succeeded();
    assert_eq!(ran.stdout, "trusted for `probe`: write = \"n\"\n");
    assert!(ran.stderr.contains("command = ") && ran.stderr.contains("trust peer"), "{ran:#?}");
    world.call("peer echo", json!({})).failed(2, &["not trusted"]);
    for (answer, code) in [("", 2), ("y", 0)] {
        let ran = at_terminal(world.command(&["trust"]), "Trust it? [y/N] ", answer).succeeded();
        assert_eq!((&*ran.stdout, world.call("peer echo", json!({})).code), ("", code));
    }
}

#[tokio::test]
async fn revoke_withdraws_trust_from_a_server_that_runs_or_is_no_longer_defined() {
    let world = trusted(&(table("peer", "") + &table("gone", "")));
    let host = world.host("");
    let pid = about(&host, "peer").await["pid"].clone();
    let revoke = |name| world.run(&["revoke", name]).succeeded().stderr;
    assert!(revoke("peer").contains("no longer trusted"));
    until(|| is_dead(pid.as_str().unwrap())).await;
    assert_eq!(host.find("peer__about").await.err().unwrap().kind, ErrorKind::Denied);
    assert!(revoke("peer").contains("was not trusted"));

    world.call("gone echo", json!({})).succeeded();
    world.write("skillcell.toml", "");
    revoke("gone");
    world.write("skillcell.toml", table("gone", ""));
    world.call("gone echo", json!({})).failed(2, &["not trusted"]);

    world.configure(&table("own", ""));
    assert!(revoke("own").contains("needs no trust"));
    assert_eq!(world.run(&["revoke", "nobody"]).code, 2);
}

#[test]
fn all_that_decides_where_a_token_goes_is_shown() {
    let keys =
        "url = 'https://\u{430}.test/mcp?to=b.test'\nheaders.via = 'c.test'\ntoken_env = 'KEY'";
    let world = World::with(&[("skillcell.toml", &format!("[servers.web]\n{keys}"))]);
    let shown = world.run(&["trust", "web"]).succeeded().stdout;
    for part in ["outside the sandbox", "https://xn--80a.test/mcp?to=b.test", "c.test", "KEY"] {
        assert!(shown.contains(part), "{shown}");
    }
}

#[test]
fn a_projects_server_displaces_neither_the_users_nor_a_skill() {
    let projects = table("peer", "projects") + &table("probe", "");
    let world = World::with(&[("skillcell.toml", &projects)]);
    world.configure(&table("peer", "users"));
    let whose = || world.call("peer about", json!({})).succeeded().json()["env"]["PEER"].clone();
    assert_eq!(whose(), "users");
    assert!(world.run(&["list"]).stderr.contains("both called `probe`, and calls go to the skill"));
    for trust in [&["trust", "probe"][..], &["trust"], &["trust", "peer"]] {
        world.run(trust).succeeded();
        world.call("probe files", json!({ "ops": [] })).succeeded();
    }
    assert_eq!(heard(&world, "start").len(), 0);
    assert_eq!(whose(), "projects");
}

#[tokio::test]
async fn a_skill_cannot_take_the_calls_of_a_server() {
    let world = World::new();
    world.configure(&table("probe", ""));
    let host = world.host("");
    let names = async |toolbox: &dyn Toolbox| -> Vec<_> {
        toolbox.tools().await.iter().map(|tool| tool.spec().name.clone()).collect()
    };
    assert!(names(&*host.sandboxed()).await.contains(&"probe__files".into()));
    assert_eq!(own_heard(&world, "probe", "start").len(), 0);
    about(&host, "probe").await;
    assert!(!names(&host).await.contains(&"probe__files".into()));
}

#[test]
fn the_users_own_server_runs_in_a_project_only_once_that_is_trusted() {
    let world = World::new();
    world.configure(&table("peer", ""));
    let mut call = world.call_command("peer about", json!({}));
    let ran = Ran::from(call.env("PATH", ".:/bin::bin").env("API_KEY", TOKEN).output().unwrap());
    let about = ran.succeeded().json();
    assert!(about["cwd"].as_str().unwrap().ends_with("state/servers/peer"), "{about}");
    assert_eq!((&about["env"]["PATH"], &about["env"]["API_KEY"]), (&json!("/bin"), &Value::Null));

    world.configure(&(table("peer", "") + &format!("cwd = '.'\nenv.KEY = '{TOKEN}'")));
    let refused = world.call("peer about", json!({}));
    refused.failed(2, &["would run this project's files"]);
    assert!(!refused.stderr.contains(TOKEN), "{refused:#?}");
    world.run(&["trust", "peer"]).succeeded();
    assert_eq!(world.call("peer about", json!({})).json()["cwd"], json!(world.workspace));
}

#[tokio::test]
async fn a_script_that_was_changed_is_not_run_even_by_a_restart() {
    let script = format!("exec {} {}", json!(std::env::current_exe().unwrap()), ARGS.join(" "));
    let toml = "[servers.peer]\ncommand = '/bin/sh'\nargs = ['serve.sh', 'data.db']\nenv.PEER = ''";
    let world = World::with(&[("skillcell.toml", toml), ("serve.sh", &script), ("data.db", "1")]);
    assert!(world.run(&["trust", "peer"]).succeeded().stdout.contains("serve.sh, sha256:"));
    world.write("data.db", "2");
    let host = world.host("");
    let die = host.find("peer__die").await.unwrap();

    world.write("serve.sh", format!("echo >changed; {script}"));
    assert_ends_as(&die.call(json!({}), &Context::new()).await, ErrorKind::Unavailable);
    assert_ends_as(&die.call(json!({}), &Context::new()).await, ErrorKind::Denied);
    assert!(!world.path("changed").exists());
    host.trust_server(&host.untrusted_servers()[0]).unwrap();
    about(&host, "peer").await;
    assert!(world.path("changed").exists());
}

#[tokio::test]
async fn a_running_host_follows_edits_and_trust_and_restarts_only_what_changed() {
    let world = World::new();
    world.configure(&(table("kept", "") + &table("edited", "")));
    let host = world.host("");
    let (kept, edited) = (about(&host, "kept").await, about(&host, "edited").await);
    let (held, changes) = (host.find("edited__about").await.unwrap(), host.changes());
    let call = async || held.call(json!({}), &Context::new()).await;

    world.configure(&(table("kept", "") + &table("edited", "anew")));
    until(|| is_dead(edited["pid"].as_str().unwrap())).await;
    assert_eq!(call().await.data["env"]["PEER"], "anew");
    assert!(changes.has_changed().unwrap());

    world.write("skillcell.toml", table("late", ""));
    until(|| host.server("late").is_some()).await;
    assert_eq!(host.find("late__about").await.err().unwrap().kind, ErrorKind::Denied);
    world.run(&["trust", "late"]).succeeded();
    until(|| host.server("late").unwrap().is_trusted()).await;
    about(&host, "late").await;

    world.configure(&table("kept", ""));
    until(|| own_heard(&world, "edited", "start").iter().all(|pid| is_dead(pid))).await;
    assert_ends_as(&call().await, ErrorKind::NotFound);
    assert_eq!(about(&host, "kept").await["pid"], kept["pid"]);
    drop((held, host));
    until(|| is_dead(kept["pid"].as_str().unwrap())).await;
}

#[tokio::test]
async fn a_server_that_hangs_at_its_start_holds_up_nothing_else() {
    let world = World::new();
    world.configure(&(table("peer", "") + &table("mute", "mute") + "start_timeout = '1h'"));
    let host = world.host("");
    let others = async {
        until(|| own_heard(&world, "mute", "start").len() == 1).await;
        files(&host, json!([])).await;
        about(&host, "peer").await;
    };
    tokio::select! {
        _ = host.find("mute__echo") => panic!("it never starts"),
        () = others => {}
    }
    assert!(host.tools().await.iter().any(|tool| tool.spec().name == "peer__echo"));
    host.end_servers().await;
    until(|| is_dead(&own_heard(&world, "mute", "start")[0])).await;
}

#[tokio::test]
async fn a_server_that_ignores_its_input_ends_even_if_the_command_is_killed() {
    let world = trusted(&table("peer", "stubborn"));
    for (calls, signal) in [(1, Signal::INT), (2, Signal::KILL)] {
        let call = Running::start(&mut world.call_command("peer wait", json!({})));
        until(|| heard(&world, "call").len() == calls).await;
        call.signal(signal);
        call.finish();
        until(|| heard(&world, "start").iter().all(|pid| is_dead(pid))).await;
    }
}

#[tokio::test]
async fn a_token_reaches_its_server_and_nothing_else() {
    let world = World::new();
    let mut web = Command::new(std::env::current_exe().unwrap());
    web.args(ARGS).env("PEER", "port=0").current_dir(&world.workspace).stdin(Stdio::piped());
    let _web = Running::start(&mut web);
    until(|| heard(&world, "listening").len() == 1).await;
    let url = format!("http://127.0.0.1:{}/mcp?key={TOKEN}", heard(&world, "listening")[0]);
    let web =
        format!("[servers.web]\nurl = '{url}'\ntoken_env = 'PEER_KEY'\nheaders.a = '{TOKEN}'");
    world.write("skillcell.toml", table("peer", "") + "pass_env = ['PEER_KEY']\n" + &web);

    let run = |line: &str| {
        let mut command = world.command(&line.split(' ').collect::<Vec<_>>());
        command.env("PEER_KEY", TOKEN).env("SKILLCELL_LOG", "debug");
        let ran = Ran::from(command.output().unwrap());
        assert!(!format!("{ran:?}").contains(TOKEN), "{ran:#?}");
        ran
    };
    run("list");
    for line in [&["show", "web"][..], &["call", "web", "echo"], &["trust", "web"]] {
        world.command(line).env("PEER_KEY", TOKEN).output().unwrap();
    }
    assert_eq!(heard(&world, "request").len(), 0);
    for line in ["trust peer", "list --json", "show web", "call web echo"] {
        run(line).succeeded();
    }
    assert!(run("call peer die").stderr.contains("key [secret]"));
    assert_eq!(run("call web die").code, 1);
    assert!(run("list").stderr.contains("the server `web` cannot be reached"));
    assert!(tree(&world.path("../home/state")).values().all(|file| !file.contains(TOKEN)));
    world.call("web echo", json!({})).failed(2, &["set the environment variable PEER_KEY"]);
}

#[test]
fn our_own_mcp_command_is_a_server_that_offers_no_other_servers_tools() {
    let command = json!(env!("CARGO_BIN_EXE_skillcell"));
    let own = format!(
        "[servers.own]\ncommand = {command}\nargs = ['mcp']\npass_env = ['SKILLCELL_HOME']"
    );
    let world = trusted(&(table("peer", "") + &own));
    world.call("own files_write", json!({ "path": "a.txt", "content": "a" })).succeeded();
    assert_eq!((world.read("a.txt"), heard(&world, "start").len()), ("a".into(), 0));
    let shown = world.run(&["show", "own"]).succeeded().stdout;
    assert!(shown.contains("files_read") && !shown.contains("peer_echo"), "{shown}");
}

#[test]
fn a_mistake_shows_its_line_and_no_token() {
    let world = World::new();
    for (keys, parts) in [
        ("a]\ncomand = 'x'", ["unknown field `comand`", "comand = 'x'"]),
        ("a]\ncommand = 'x'\nread_only = 'yes'", ["true, false or a list", "read_only = 'yes'"]),
        ("a]\ncommand = 'x'\ntimeout = 5", ["is not a time", "timeout = 5"]),
        (
            "a]\ncommand = 'x'\nurl = 'https://a.test'",
            ["one of `command` and `url`", "[servers.a]"],
        ),
        ("a]\nurl = 'https://a.test'\nargs = ['x']", ["go with `command`", "[servers.a]"]),
        ("a]\nurl = 'a.test'", ["`url` must be", "[servers.a]"]),
        ("a]\nurl = 'http://a.test'\ntoken_env = 'T'", ["only over HTTPS", "[servers.a]"]),
        ("a]\nurl = 'http://a.test'\nheaders.key = 'hunter2'", ["only over HTTPS", "[servers.a]"]),
        ("a]\nurl = 'https://a.test'\nheaders.Host = 'b.test'", ["`Host` is not", "[servers.a]"]),
        ("a]\nurl = 'https://me:hunter2@a.test'", ["user or password", "[servers.a]"]),
        ("a]\nurl = 'https://a.test'\ntoken = 'hunter2'", ["`token_env`", "[servers.a]"]),
        ("Files]\ncommand = 'x'", ["reserved", "[servers.Files]"]),
        ("a__b]\ncommand = 'x'", ["not a usable name", "[servers.a__b]"]),
    ] {
        world.write("skillcell.toml", format!("[servers.{keys}"));
        let ran = world.run(&["list"]);
        ran.failed(2, &parts);
        assert!(!ran.stderr.contains("hunter2"), "{ran:#?}");
    }
}
