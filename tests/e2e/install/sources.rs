//! Folders, components, archives and URLs.

use axum::response::Redirect;
use axum::routing::get;
use serde_json::json;

use super::*;

#[test]
fn a_folder_is_copied_without_its_litter_and_pinned() {
    let world = with_source(&[("scripts/a.py", ""), (".git/HEAD", ""), ("__pycache__/a.pyc", "")]);
    world.link("../tides/copy.md", "SKILL.md");
    world.link("../tides/key", "../skills/probe.wasm");
    let added = world.run(&["add", "../tides"]).succeeded();
    assert_has(&added.stdout, &["Added `tides` 1", "Reads tide tables.", "of its own: key"]);
    assert_eq!(files_in(&world, "skills/tides"), ["SKILL.md", "copy.md", "scripts/a.py"]);
    let shown = world.run(&["show", "tides", "--json"]).succeeded().json();
    assert_eq!(pin(&world, "tides")["digest"].as_str(), shown["digest"].as_str());
}

#[test]
fn credentials_stay_in_their_folder_and_are_named() {
    let private = [".env", ".aws/config", "keys/ID_RSA", ".wheels/cacert.pem"];
    let world = with_source(&private.map(|path| (path, "s3cr3t")));
    world.write("../tides/.env.example", "KEY=");
    world.link("../tides/settings", ".env");
    let added = world.run(&["add", "../tides"]).succeeded();
    assert_has(&added.stdout, &["credentials: .aws/config, .env, keys/ID_RSA\n", "own: settings"]);
    assert_eq!(files_in(&world, "skills/tides"), [".env.example", "SKILL.md"]);
    let updated = world.run(&["update", "--json"]).succeeded().json();
    assert_eq!(updated[0]["credentials_left_out"], json!([".aws/config", ".env", "keys/ID_RSA"]));
}

#[test]
fn a_component_is_added_under_any_usable_name_and_only_if_it_loads() {
    let world = World::new();
    world.write("../one.wasm", numbered(1));
    world.run(&["add", "../one.wasm", "--name", "files"]).failed(2, &["bundled", "--name"]);
    world.run(&["add", "../one.wasm", "--name", "Probe"]).failed(2, &["already called"]);
    world.write("../cut.wasm", &numbered(1)[..40]);
    world.run(&["add", "../cut.wasm"]).failed(2, &["cannot use the skill from", "cut.wasm"]);
    assert_eq!(world.tree(), Tree::new());

    world.run(&["add", "../one.wasm", "--name", "first"]).succeeded();
    assert_eq!(world.call("first run", json!({})).json(), 1);
    assert_eq!(files_in(&world, "."), ["skillcell.lock", "skills/first.wasm"]);
}

#[test]
fn adding_overwrites_nothing() {
    let world = with_added(&[]);
    world.write("skills/mine/notes.txt", "no skill yet");
    let before = world.tree();
    world.run(&["add", "../tides"]).failed(2, &["skillcell update tides"]);
    world.run(&["add", "../tides", "--name", "mine"]).failed(2, &["already called `mine`"]);
    assert_eq!(world.tree(), before);
}

#[test]
fn a_global_skill_is_added_from_anywhere_and_pinned_beside_the_users_settings() {
    let world = with_source(&[]);
    world.write("../user/.profile", "");
    let mut add = world.command(&["add", "../tides", "--global"]);
    Ran::from(add.current_dir(world.path("../user")).output().unwrap()).succeeded();
    assert_eq!(files_in(&world, "../user/.agents"), ["skills/tides/SKILL.md"]);
    assert_has(&world.read("../home/config/skillcell.lock"), &["[skills.tides]"]);
    world.write("../user/.agents/skills/tides/more.md", "");
    world.run(&["show", "tides"]).failed(2, &["skillcell restore tides --force --global"]);
    world.run(&["remove", "tides"]).failed(2, &["--global"]);
    world.run(&["remove", "tides", "--global", "--force"]).succeeded();
    assert_eq!((world.tree(), tree(&world.path("../user/.agents/skills"))), Default::default());
}

#[test]
fn an_archive_has_its_skill_at_the_top_or_in_a_folder() {
    for top in ["", "tides-1.0/", "a\\b\\"] {
        let world = World::new();
        let [card, script, fork] =
            ["SKILL.md", "é.py", "._é.py"].map(|path| format!("{top}{path}"));
        let litter = [("__MACOSX/x/SKILL.md", ""), (".DS_Store", ""), (&fork, "")];
        world.write("../a.skill", zip(&[&[(&*card, CARD), (&script, "")], &litter[..]].concat()));
        world.run(&["add", "../a.skill"]).succeeded();
        assert_eq!(files_in(&world, "skills/tides"), ["SKILL.md", "é.py"]);
    }
}

#[test]
fn a_source_with_several_skills_lists_them() {
    let world = World::with(&[("../all/s/a/SKILL.md", CARD), ("../all/s/b/SKILL.md", CARD)]);
    world.run(&["add", "../all"]).failed(2, &["2 skills", "--path s/a", "\n  s/b"]);
    world.run(&["add", "../all", "--path", "c"]).failed(2, &["no SKILL.md", "at `c`"]);
    world.run(&["add", "../all", "--path", "b"]).succeeded();
    assert_has(&world.run(&["update"]).succeeded().stdout, &["`b` is up to date"]);
}

#[test]
fn an_archive_cannot_write_or_link_outside_its_folder() {
    let world = World::with(&[("../private", "secret")]);
    let outside = world.path("../planted").display().to_string();
    for name in ["../planted", "a/../../planted", "..\\planted", &outside] {
        world.write("../a.zip", zip(&[("SKILL.md", CARD), (name, "x")]));
        world.run(&["add", "../a.zip"]).failed(2, &["would not stay within"]);
        assert_eq!(world.tree(), Tree::new());
    }
    let [up, key] = ["..", "../private"].map(|path| format!("-> {}", world.path(path).display()));
    let links = [("up", &*up), ("up/planted", "x"), ("key", &key), ("in", "-> up"), ("b", "-> ..")];
    world.write("../a.zip", zip(&[&[("SKILL.md", CARD)], &links[..]].concat()));
    assert_has(&world.run(&["add", "../a.zip"]).succeeded().stdout, &["up, key, b"]);
    assert_eq!(files_in(&world, "skills/tides"), ["SKILL.md", "in/planted", "up/planted"]);
    assert!(!world.path("../planted").exists());
}

#[test]
fn an_archive_is_bounded_by_what_it_unpacks_to() {
    let (world, large) = (World::new(), "x".repeat(2 << 20));
    for (count, contents, limit) in [(128, "-> large", "256 MiB"), (20_000, "-> none", "20,000")] {
        let names: Vec<_> = (0..count).map(|number| format!("{number}")).collect();
        let mut files = vec![("SKILL.md", CARD), ("large", &large)];
        files.extend(names.iter().map(|name| (name.as_str(), contents)));
        world.write("../a.zip", zip(&files));
        world.run(&["add", "../a.zip"]).failed(2, &["more than", limit]);
    }
    assert_eq!(world.tree(), Tree::new());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_url_is_downloaded_and_its_credentials_are_not_kept() {
    let app = Router::new()
        .route("/a.zip", get(zip(&[("SKILL.md", CARD)])))
        .route("/one.wasm", get(numbered(1)))
        .route("/page", get("<html>"))
        .route("/moved", get(async || Redirect::to("/a.zip")))
        .route("/loop", get(async || Redirect::to("/loop")));
    let (world, host) = (World::new(), serve(app).await);
    let add = |path| world.run(&["add", &format!("http://me:hunter2@{host}/{path}?token=hunter2")]);

    for (path, why) in [("page", "neither WebAssembly"), ("gone", "404"), ("loop", "too often")] {
        let refused = add(path);
        refused.failed(2, &[why]);
        assert!(!refused.stderr.contains("hunter2"), "{refused:?}");
    }
    add("one.wasm").succeeded();
    add("moved").succeeded();
    assert_eq!(pin(&world, "tides")["source"].as_str().unwrap(), format!("http://{host}/moved"));
    assert_eq!(world.call("one run", json!({})).json(), 1);
}

#[cfg(target_os = "linux")]
#[tokio::test(flavor = "multi_thread")]
async fn an_https_url_needs_a_good_certificate_and_cannot_lead_to_this_machine() {
    use crate::tls::{Authority, proxy_to};

    let (world, authority, web) = (World::new(), Authority::new(), crate::web::Web::start());
    let inner = Redirect::to(&web.url("/a.zip"));
    let app = Router::new()
        .route("/a.zip", get(zip(&[("SKILL.md", CARD)])))
        .route("/moved", get(async || Redirect::to("/a.zip")))
        .route("/inner", get(async || inner));
    let plain = serve(app).await;
    let add = async |issuer: &Authority, name, path| {
        let proxy = proxy_to(&issuer.front(name, plain).await).await;
        let mut add = world.command(&["add", &format!("https://skills.test/{path}")]);
        authority.trusted_by(add.env("HTTPS_PROXY", proxy))
    };
    add(&authority, "other.test", "a.zip").await.failed(2, &["certificate", "skills.test"]);
    add(&Authority::new(), "skills.test", "a.zip").await.failed(2, &["certificate"]);
    add(&authority, "skills.test", "inner").await.failed(2, &["to this machine"]);
    assert_eq!((world.tree(), web.seen()), Default::default());
    add(&authority, "skills.test", "moved").await.succeeded();
    assert_eq!(world.read("skills/tides/SKILL.md"), CARD);
}

#[test]
fn a_skill_cannot_bring_a_git_repository_or_wheels_of_its_own() {
    with_source(&[("sub/HEAD", "ref: refs/heads/a")])
        .run(&["add", "../tides"])
        .failed(2, &["git repository"]);
    assert!(!with_added(&[(".wheels/h.py", "")]).path("skills/tides/.wheels").exists());
}
