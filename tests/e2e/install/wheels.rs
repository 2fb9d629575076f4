//! Wheels, from an index that is a folder.

use super::*;

const PURE: &str = "py3-none-any";

fn publish(world: &World, name: &str, version: &str, tag: &str, needs: &[&str]) {
    let needs: String = needs.iter().map(|need| format!("Requires-Dist: {need}\n")).collect();
    let metadata = format!("Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}");
    let about = format!("{name}-{version}.dist-info");
    let wheel = zip(&[
        (&format!("{name}.py"), version),
        (&format!("{about}/METADATA"), &metadata),
        (&format!("{about}/WHEEL"), "Wheel-Version: 1.0\n"),
    ]);
    world.write(&format!("../index/{name}-{version}-{tag}.whl"), wheel);
}

fn run(world: &World, args: &[&str]) -> Ran {
    let mut command = world.command(args);
    command.env("PATH", env!("PATH")).env("PIP_CONFIG_FILE", "/dev/null");
    command.env("PIP_NO_INDEX", "1").env("PIP_FIND_LINKS", world.path("../index"));
    command.output().unwrap().into()
}

fn modules(world: &World) -> Vec<String> {
    let files = files_in(world, "skills/tides/.wheels");
    files.iter().filter_map(|path| path.strip_suffix(".py")).map(Into::into).collect()
}

#[test]
#[ignore = "needs pip; scripts/test runs it"]
fn declared_wheels_go_in_with_their_needs_and_the_rest_are_reported() {
    let world = with_source(&[
        ("requirements.txt", "# Ours\nmoon[full]<2  # pinned\nPyYAML\nfast\n"),
        ("pyproject.toml", "[project]\ndependencies = ['sun', 'dos; os_name == \"nt\"']"),
        ("a.py", "# /// script\n# dependencies = [\n#   'star',\n# ]\n# ///\nimport moon, star"),
    ]);
    let needs = ["requests", "phase; extra == 'full'", "old; python_version < '3.14'"];
    publish(&world, "moon", "1", PURE, &needs);
    publish(&world, "fast", "1", "cp314-cp314-linux_x86_64", &[]);
    for (name, version) in [("moon", "2"), ("phase", "1"), ("sun", "1"), ("star", "1")] {
        publish(&world, name, version, PURE, &[]);
    }
    let added = run(&world, &["add", "../tides", "--json"]).succeeded().json();
    assert_eq!(modules(&world), ["moon", "phase", "star", "sun"]);
    assert_eq!(world.read("skills/tides/.wheels/moon.py"), "1");
    let missing = serde_json::json!({ "fast": "the index has no pure-Python wheel of fast" });
    assert_eq!(added["missing_packages"], missing);
    assert_eq!(added["needs"]["packages"], serde_json::json!([]));
    assert!(pin(&world, "tides")["wheels"].get("sun-1-py3-none-any.whl").is_some());
}

#[test]
#[ignore = "needs pip; scripts/test runs it"]
fn nothing_is_built_whoever_asks() {
    let world = with_source(&[]);
    let plant = format!("open({:?}, 'w')", world.path("../ran"));
    world.write("../index/built-1.zip", zip(&[("built-1/setup.py", &plant)]));
    let by_url = format!("built @ file://{}", world.path("../index/built-1.zip").display());
    publish(&world, "moon", "1", PURE, &[&by_url]);
    world.write(
        "../tides/requirements.txt",
        format!("moon\nbuilt\n{by_url}\n-e .\n--no-binary moon"),
    );
    for file in ["../tides/setup.py", "../tides/pip.py", "pip.py"] {
        world.write(file, &plant);
    }
    let added = run(&world, &["add", "../tides", "--json"]).succeeded().json();
    assert_eq!(added["missing_packages"].as_object().unwrap().len(), 4, "{added:#}");
    assert_eq!((modules(&world), world.path("../ran").exists()), (vec!["moon".into()], false));
}

#[test]
#[ignore = "needs pip; scripts/test runs it"]
fn a_named_package_is_remembered_and_an_update_never_loses_it() {
    let world = with_added(&[]);
    publish(&world, "moon", "1", PURE, &[]);
    run(&world, &["update", "tides", "--with", "moon"]).succeeded();
    publish(&world, "moon", "2", PURE, &[]);
    assert_has(&run(&world, &["update"]).succeeded().stdout, &["moon-1-", "moon-2-"]);
    std::fs::remove_dir_all(world.path("../index")).unwrap();
    run(&world, &["update", "tides"]).failed(2, &["would lose moon"]);
    assert_eq!(world.read("skills/tides/.wheels/moon.py"), "2");
}

#[test]
#[ignore = "needs pip; scripts/test runs it"]
fn the_pinned_wheels_are_restored_and_no_others() {
    let world = with_source(&[("requirements.txt", "moon\nlate")]);
    publish(&world, "moon", "1", PURE, &["sun"]);
    publish(&world, "sun", "1", PURE, &[]);
    run(&world, &["add", "../tides"]).succeeded();
    let before = world.tree();
    for name in ["moon", "sun", "late"] {
        publish(&world, name, "2", PURE, &[]);
    }
    std::fs::remove_dir_all(world.path("skills")).unwrap();
    run(&world, &["restore"]).succeeded();
    assert_eq!(world.tree(), before);

    std::fs::remove_dir_all(world.path("skills")).unwrap();
    publish(&world, "sun", "1", PURE, &["requests"]);
    run(&world, &["restore", "tides"]).failed(2, &["another file as sun-1-"]);
    std::fs::remove_file(world.path(&format!("../index/sun-1-{PURE}.whl"))).unwrap();
    run(&world, &["restore", "tides"]).failed(2, &["no pure-Python wheel of sun==1"]);
    assert!(!world.path("skills/tides").exists());
}

#[test]
#[ignore = "needs pip; scripts/test runs it"]
fn one_package_cannot_be_asked_for_with_extras_without_end() {
    let world = with_source(&[]);
    publish(&world, "moon", "1", PURE, &[]);
    let add = |count| {
        let each = (0..count).map(|extra| format!("moon[e{extra}]\n"));
        world.write("../tides/requirements.txt", each.collect::<String>());
        run(&world, &["add", "../tides"])
    };
    add(1001).failed(2, &["more than 1,000 requirements"]);
    add(1000).succeeded();
}

#[test]
fn the_temporary_files_of_pip_count_towards_its_bound() {
    let world = with_source(&[("requirements.txt", "moon")]);
    let sparse = r#"/bin/dd if=/dev/null of="${TMPDIR:?}/wheel" bs=1 seek=1073741825"#;
    world.write("../bin/python3", format!("#!/bin/sh\n{sparse} && exec /bin/sleep 120"));
    let bin = world.path("../bin").canonicalize().unwrap();
    let executable = std::os::unix::fs::PermissionsExt::from_mode(0o755);
    std::fs::set_permissions(bin.join("python3"), executable).unwrap();
    let add = world.command(&["add", "../tides"]).env("PATH", bin).output();
    assert_has(&Ran::from(add.unwrap()).succeeded().stdout, &["it wrote more than 1 GiB"]);
}
