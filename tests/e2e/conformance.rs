//! One set of cases, which a skill in every language must pass. Each starts from `new`.

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::Path;

use serde_json::{Value, json};
use skillcell::Context;

use crate::cases::without_connecting;
use crate::harness::{REPOSITORY, Ran, World, succeeded, tree};

const CASES: &str = include_str!("../conformance/cases.toml");
const HTTP: &str = include_str!("../conformance/http.toml");

macro_rules! tests {
    ($check:ident: $($language:ident),*) => {$(
        #[tokio::test]
        #[ignore = "needs the language's toolchain; scripts/test runs it"]
        async fn $language() {
            super::$check(stringify!($language)).await;
        }
    )*};
}

mod set {
    tests!(passes_the_set: rust, python, ts, go, c);
}

mod template {
    tests!(passes_untouched: rust, python, js, ts, go, c);
}

async fn passes_untouched(language: &str) {
    let (world, _turn) = start("words", language);
    let test = || world.run_with_toolchains(&["test", "words"]);
    assert!(assert_passed(test()).contains("building `words`"));
    assert_eq!(assert_passed(test()), "", "it was up to date");
}

async fn passes_the_set(language: &str) {
    let (world, _turn) = start("skills/conformance", language);
    let (file, source) = put_source(&world, language);
    if language == "rust" {
        let (manifest, sdk) = ("skills/conformance/Cargo.toml", r#"path = ".skillcell/sdk""#);
        let with_http = format!(r#"{sdk}, features = ["http"]"#);
        world.write(manifest, world.read(manifest).replace(sdk, &with_http));
    }
    world.run_with_toolchains(&["build", "skills/conformance"]).succeeded();

    let line = source.lines().position(|line| line.contains("boom")).unwrap() + 1;
    without_connecting(|host| {
        let http = if matches!(language, "go" | "c") { "" } else { HTTP };
        let cases = [CASES, http].concat().replace("{{host}}", host);
        let cases = cases.replace("{{file}}", &file).replace("{{line}}", &line.to_string());
        world.write("skills/conformance/cases.toml", cases);
        assert_passed(world.run_with_toolchains(&["test", "skills/conformance"]));
    });
    check_manifest(&world.run(&["show", "conformance", "--json"]).succeeded().json());
    check_random_numbers(&world).await;
}

/// Makes a skill. Rust's share one build folder, which lasts between runs, and take turns at it.
fn start(folder: &str, language: &str) -> (World, Option<File>) {
    let world = World::new();
    world.run_with_toolchains(&["new", folder, "--lang", language]).succeeded();
    let turn = (language == "rust").then(|| {
        let shared = Path::new(env!("CARGO_TARGET_TMPDIR")).join("rust-skills");
        fs::create_dir_all(&shared).unwrap();
        world.link(&format!("{folder}/.skillcell/build"), &shared);
        let turn = File::open(shared).unwrap();
        turn.lock().unwrap();
        turn
    });
    (world, turn)
}

/// Replaces the template's source, and gives the file's name and text.
fn put_source(world: &World, language: &str) -> (String, String) {
    let own = Path::new(REPOSITORY).join("tests/conformance").join(language);
    let made = tree(&world.path("skills/conformance"));
    let found = tree(&own).into_iter().find_map(|(path, text)| {
        let name = path.rsplit('/').next()?;
        let mut places = [name.to_owned(), format!("src/{name}")].into_iter();
        let place = places.find(|place| text != "/" && made.contains_key(place))?;
        fs::write(world.path("skills/conformance").join(place), &text).unwrap();
        Some((name.to_owned(), text))
    });
    found.unwrap_or_else(|| panic!("no file of {} is in the template", own.display()))
}

/// Gives what it printed on the way.
#[track_caller]
fn assert_passed(Ran { code, stdout, stderr }: Ran) -> String {
    assert!(code == 0 && stdout.ends_with(" passed, 0 failed\n"), "{stdout}{stderr}");
    stderr
}

fn check_manifest(shown: &Value) {
    assert_eq!(shown["wants"]["write"], json!(["**"]));
    let add = shown["tools"].as_array().unwrap().iter().find(|tool| tool["name"] == "add").unwrap();
    let schema = &add["input_schema"];
    assert_eq!(add["description"], "Adds two numbers.");
    assert_eq!(add["hints"]["read_only"], true);
    assert_eq!(schema["properties"]["a"]["description"], "The first.");
    assert_eq!(schema["properties"]["b"]["default"], 1);
    assert_eq!(schema["required"], json!(["a"]));
}

/// A seed could be fixed when the skill is built, when it is loaded, or for a slot of the pool.
async fn check_random_numbers(world: &World) {
    let (host, mut seen) = (world.host(""), HashSet::new());
    for _ in 0..50 {
        let outcome = host.call("conformance", "random", json!({}), &Context::new()).await;
        let data = succeeded(outcome).data;
        assert!(seen.insert(data.to_string()), "{data} came twice in one host");
    }
    for _ in 0..2 {
        let data = world.call("conformance random", json!({})).succeeded().json();
        assert!(seen.insert(data.to_string()), "{data} came again in another process");
    }
}
