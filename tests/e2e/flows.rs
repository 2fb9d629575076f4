//! `skillcell run`, on real skills. The engine's own rules are tested in its crate.

use std::path::Path;

use serde_json::json;

use crate::harness::*;

#[test]
fn the_example_writes_its_report_and_shows_progress() {
    let (world, example) = (World::new(), Path::new(REPOSITORY).join("examples/report"));
    for (path, text) in
        tree(&example).iter().filter(|(path, text)| *text != "/" && !path.starts_with("out"))
    {
        world.write(path, text);
    }
    let ran = world.run(&["run", "flow.toml"]).succeeded();
    assert_eq!(ran.json(), json!({ "report": "out/report.md" }));
    assert!(
        ran.stderr.contains("done  products[2]") && ran.stderr.contains("created out/report.md")
    );
    let report = world.read("out/report.md");
    for part in ["| **Total** | 105 | 4947.80 |", "three weeks late", "- [ ] Refund"] {
        assert!(report.contains(part), "{part} in {report}");
    }
}

#[test]
fn the_flow_in_the_manual_runs() {
    let manual = include_str!("../../docs/flows.md");
    let flow = manual.split("```toml").nth(1).unwrap().split("```").next().unwrap();
    let world = World::with(&[("flow.toml", flow), ("sales/a.csv", "n\n20\n22\n")]);
    world.run(&["run", "flow.toml", "--input", r#"{"folder": "sales"}"#]).succeeded();
    assert!(world.read("out/report.md").contains("42"));
}

#[test]
fn steps_that_write_one_file_side_by_side_lose_nothing() {
    let flow = "[steps.count]\ntool = 'probe__increment'\nfor_each = '{{ range(40) | list }}'\ninput.path = 'n'";
    let world = World::with(&[("flow.toml", flow)]);
    world.run(&["run", "flow.toml", "--allow-write", "n"]).succeeded();
    assert_eq!(world.read("n"), "40");
}

#[test]
fn an_unknown_tool_is_shown_on_its_line_before_anything_runs() {
    let flow = "[steps.a]\ntool = 'files__write'\ninput = { path = 'a', content = '' }\n[steps.b]\ntool = 'files__raed'";
    let world = World::with(&[("flow.toml", flow)]);
    world.run(&["run", "flow.toml"]).failed(2, &["flow.toml:5:", "did you mean `read`?"]);
    assert!(!world.path("a").exists());
}

#[test]
fn a_failed_step_fails_the_run_and_is_named() {
    let flow = "[steps.load]\ntool = 'files__read'\ninput.path = 'none'";
    World::with(&[("flow.toml", flow)])
        .run(&["run", "flow.toml"])
        .failed(1, &["(not-found)", "`load`"]);
}
