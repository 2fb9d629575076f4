//! Real repositories.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use axum::http::{StatusCode, Uri};

use super::*;

fn git(world: &World, folder: &str, words: &str) -> String {
    let mut git = Command::new("git");
    git.args(["-c", "user.name=a", "-c", "user.email=a@example.com"]).args(words.split(' '));
    git.current_dir(world.path(folder)).env_clear().env("PATH", env!("PATH"));
    Ran::from(git.output().unwrap()).succeeded().stdout.trim().into()
}

fn commit(world: &World, folder: &str) -> String {
    for words in ["init -b main", "add .", "commit -m Change"] {
        git(world, folder, words);
    }
    git(world, folder, "rev-parse HEAD")
}

fn run(world: &World, args: &[&str]) -> Ran {
    world.command(args).env("PATH", env!("PATH")).output().unwrap().into()
}

fn url(world: &World) -> String {
    format!("file://{}", world.path("../repo").canonicalize().unwrap().display())
}

#[test]
#[ignore = "needs git; scripts/test runs it"]
fn a_ref_and_a_path_choose_the_skill_and_the_commit_is_pinned() {
    let world = World::with(&[("../repo/s/a/SKILL.md", CARD), ("../repo/s/b/SKILL.md", CARD)]);
    let (first, url) = (commit(&world, "../repo"), url(&world));
    git(&world, "../repo", "tag -a v/1 -m One");
    run(&world, &["add", &url]).failed(2, &["2 skills", "--path s/a"]);
    run(&world, &["add", &format!("{url}#gone")]).failed(2, &["gone"]);
    run(&world, &["add", &format!("{url}#main:s/a")]).succeeded();

    world.write("../repo/s/a/more.md", "");
    let second = commit(&world, "../repo");
    run(&world, &["add", &format!("{url}#{first}:s/a"), "--name", "fixed"]).succeeded();
    run(&world, &["add", &format!("{url}/-/tree/v/1/s/b")]).succeeded();
    assert_has(&run(&world, &["update"]).succeeded().stdout, &["more.md", &second]);
    let revisions = ["a", "fixed", "b"].map(|name| pin(&world, name)["revision"].clone());
    assert_eq!(revisions, [second, first.clone(), first].map(toml::Value::from));
}

#[test]
#[ignore = "needs git; scripts/test runs it"]
fn the_pinned_commit_is_restored_after_its_branch_has_moved() {
    let world = World::with(&[("../repo/s/a/SKILL.md", CARD)]);
    let (first, url) = (commit(&world, "../repo"), url(&world));
    run(&world, &["add", &format!("{url}#main:s/a")]).succeeded();
    run(&world, &["add", &format!("{url}/-/tree/main/s/a"), "--name", "page"]).succeeded();
    let before = world.tree();
    world.write("../repo/s/a/more.md", "");
    commit(&world, "../repo");
    std::fs::remove_dir_all(world.path("skills")).unwrap();
    run(&world, &["restore"]).succeeded();
    assert_eq!(world.tree(), before);

    std::fs::remove_dir_all(world.path("skills")).unwrap();
    world.write("skillcell.lock", world.read("skillcell.lock").replace(&first, "main"));
    run(&world, &["restore", "a"]).failed(2, &["whole commit id"]);
}

#[test]
#[ignore = "needs git; scripts/test runs it"]
fn hooks_filters_attributes_submodules_and_links_have_no_say() {
    let attributes = "* filter=mark export-subst eol=crlf\nkept.txt export-ignore\n";
    let world = World::with(&[("../repo/SKILL.md", CARD), ("../repo/kept.txt", "$Format:%H$\n")]);
    world.write("../repo/.gitattributes", attributes);
    world.write("../repo/module/file", "");
    commit(&world, "../repo/module");
    world.link("../repo/key", "../skills/probe.wasm");
    commit(&world, "../repo");
    let (mark, hooks) = (world.path("../ran"), world.path("../hooks"));
    for hook in ["post-checkout", "reference-transaction"] {
        world.write(&format!("../hooks/{hook}"), format!("#!/bin/sh\ntouch {}", mark.display()));
        std::fs::set_permissions(hooks.join(hook), PermissionsExt::from_mode(0o755)).unwrap();
    }
    let hooks = hooks.display();
    let settings =
        format!("[core]\nhooksPath = {hooks}\n[filter \"mark\"]\nsmudge = {hooks}/post-checkout");
    world.write("../user/.gitconfig", settings);

    run(&world, &["add", &url(&world)]).succeeded();
    assert_eq!(files_in(&world, "skills/tides"), ["SKILL.md", "kept.txt"]);
    assert_eq!(
        (world.read("skills/tides/kept.txt"), mark.exists()),
        ("$Format:%H$\n".into(), false)
    );
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs git; scripts/test runs it"]
async fn a_web_server_that_only_has_the_files_will_do() {
    let world = World::with(&[("../repo/s/a/SKILL.md", CARD)]);
    commit(&world, "../repo");
    git(&world, "../repo", "update-server-info");
    let objects = world.path("../repo/.git");
    let app = Router::new().fallback(async move |uri: Uri| {
        let file = objects.join(uri.path().trim_start_matches("/owner/name/"));
        std::fs::read(file).map_err(|_| StatusCode::NOT_FOUND)
    });
    let host = serve(app).await;
    let add = |page| run(&world, &["add", &format!("http://hunter2@{host}/{page}")]);
    let refused = add("owner/gone.git");
    refused.failed(2, &["git failed"]);
    add("owner/name/tree/main/s/a").succeeded();
    assert!(!(refused.stderr + &world.read("skillcell.lock")).contains("hunter2"));
}

#[test]
#[ignore = "needs git; scripts/test runs it"]
fn a_clone_that_converts_line_endings_still_matches() {
    let world = with_added(&[("dos.txt", "a\r\nb\r\n")]);
    commit(&world, ".");
    git(&world, "..", "clone -c core.autocrlf=true workspace clone");
    assert_has(&world.read("../clone/skillcell.lock"), &["\r\n"]);
    world.run(&["show", "tides", "--workspace", "../clone"]).succeeded();
}

#[test]
fn a_git_in_the_workspace_is_as_good_as_none() {
    let world = World::with(&[("../repo/SKILL.md", CARD)]);
    world.write("bin/git", "#!/bin/sh\n");
    std::fs::set_permissions(world.path("bin/git"), PermissionsExt::from_mode(0o755)).unwrap();
    std::fs::create_dir(world.path("../bin")).unwrap();
    world.link("../bin/git", world.path("bin/git"));
    for folder in [world.path("bin"), world.path("../bin").canonicalize().unwrap()] {
        let add = world.command(&["add", &url(&world)]).env("PATH", folder).output();
        Ran::from(add.unwrap()).failed(2, &["`git` is not installed"]);
    }
}
