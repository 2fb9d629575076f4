//! How much of what `skillcell agent` sends is read from the provider's cache.

use std::sync::Arc;

use serde_json::json;

use crate::harness::*;
use crate::standin::{Api, KEY, Part, Reply, Seen, StandIn};

const STEPS: usize = 50;

fn run(world: &World, server: &StandIn, task: &str) -> Vec<Arc<Seen>> {
    let (model, url) = (server.api.model(), &server.base_url);
    let mut command = world.command(&["agent", task, "--model", model, "--base-url", url]);
    let ran = Ran::from(command.env(server.api.key_variable(), KEY).output().unwrap());
    let requests = server.requests();
    assert_eq!(ran.succeeded().stdout, "Done.\n");
    requests
}

#[test]
fn a_long_task_with_a_hot_load_and_a_wide_turn_is_read_from_the_cache() {
    for api in Api::ALL {
        let world = Arc::new(World::new());
        for number in 0..STEPS {
            world.write(&format!("{number}.txt"), "Some words of a note.\n".repeat(10));
        }
        let read = |number: usize| ("files__read", json!({ "path": format!("{number}.txt") }));
        let (place, mut steps) = (world.clone(), 1..);
        let server = StandIn::start(api, move |_| {
            let reply = match steps.next().unwrap() {
                10 => {
                    place.install("late.wasm", numbered(4242));
                    Reply::call("call_tool", json!({ "name": "late__run" }))
                }
                25 => Reply::calls((0..25).map(read)),
                STEPS => Reply::output("Done."),
                step if step % 7 == 0 => {
                    let input = json!({ "path": format!("out/{step}.txt"), "content": "Noted." });
                    Reply::call("files__write", input).saying("I will note that.")
                }
                step => Reply::calls([read(step)]),
            };
            reply.thinking()
        });
        let requests = run(&world, &server, "Read the notes.");

        assert_eq!(requests.len(), STEPS);
        let last = &requests[STEPS - 1];
        assert!(last.says("New tools: `late__run`"), "{}", last.body);
        assert!(last.results()[9].contains("4242"), "{}", last.body);
        assert!(last.results().iter().all(|text| text.contains("success")), "{}", last.body);
        for [earlier, later] in requests.array_windows() {
            assert!(later.parts.starts_with(&earlier.parts), "{}\n{}", earlier.body, later.body);
        }
        let read: u64 = requests.iter().map(|request| request.usage.read).sum();
        let input: u64 = requests.iter().map(|request| request.usage.input).sum();
        let share = 100.0 * read as f64 / input as f64;
        println!("{api:?}: {read} of {input} input tokens were read from the cache: {share:.1}%");
        assert!(share >= 95.0);
    }
}

#[test]
fn a_second_process_reads_the_tools_and_the_system_prompt_from_the_cache() {
    for api in Api::ALL {
        let (world, server) = (World::new(), StandIn::start(api, |_| Reply::output("Done.")));
        run(&world, &server, "Do one thing.");
        let requests = run(&world, &server, "Do another.");

        let is_fixed = |part: &&Part| matches!(part, Part::Tool { .. } | Part::System(_));
        let fixed: u64 = requests[1].parts.iter().filter(is_fixed).map(Part::tokens).sum();
        let page = if api == Api::Chat { 128 } else { 1 };
        let [first, second] = [0, 1].map(|at| requests[at].usage.read);
        assert!(first == 0 && second >= fixed / page * page, "{api:?}: {second} of {fixed}");
    }
}
