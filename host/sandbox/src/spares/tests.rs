use wasmtime::component::Component;

use super::*;
use crate::guest::Setup;
use crate::{Limits, Sandbox};

const IMPORTS: &str = r#"(component
  (import "wasi:clocks/wall-clock@0.2.0" (instance $clock
    (type $time (record (field "seconds" u64) (field "nanoseconds" u32)))
    (export "datetime" (type $datetime (eq $time)))
    (export "now" (func (result $datetime)))))
  (import "skillcell:skill/host@0.1.0" (instance $host
    (export "progress" (func (param "done" u64) (param "total" (option u64)) (param "message" string)))))
  (import "wasi:http/types@0.2.0" (instance $http
    (export "fields" (type $fields (sub resource)))
    (export "[constructor]fields" (func (result (own $fields))))))
  (core module $room (memory (export "memory") 1))
  (core instance $room (instantiate $room))
  (core func $now (canon lower (func $clock "now") (memory (core memory $room "memory"))))
  (core func $progress (canon lower (func $host "progress") (memory (core memory $room "memory"))))
  (core func $fields (canon lower (func $http "[constructor]fields")))
  (core module $first
    (import "" "now" (func $now (param i32)))
    (import "" "progress" (func $progress (param i64 i32 i64 i32 i32)))
    (import "" "fields" (func $fields (result i32)))
    (func $start (local $turns i32)
      (loop (br_if 0 (i32.lt_u (local.tee $turns (i32.add (local.get $turns) (i32.const 1))) (i32.const 2000000))))
      START)
    (start $start))
  (core instance (instantiate $first (with "" (instance
    (export "now" (func $now)) (export "progress" (func $progress)) (export "fields" (func $fields))))))"#;

/// A skill that is slow to start, and then runs these instructions.
fn starter(instructions: &str) -> Arc<Starter> {
    let cache = tempfile::tempdir().unwrap();
    let sandbox = Sandbox::new(cache.path().into(), Default::default()).unwrap();
    let handmade = include_str!("../../../../tests/guests/handmade.wat");
    let text = handmade.replace("(component", &IMPORTS.replace("START", instructions));
    let linker = &sandbox.0.linker;
    let component = Component::new(linker.engine(), wat::parse_str(text).unwrap()).unwrap();
    Starter::new(SkillPre::new(linker.instantiate_pre(&component).unwrap()).unwrap(), 1)
}

fn outlook() -> Outlook {
    Setup::default().outlook()
}

fn until(holds: impl Fn() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < Duration::from_mins(1));
        std::thread::sleep(Duration::from_millis(1));
    }
}

#[test]
fn a_spare_goes_only_to_its_own_skill_under_the_same_settings() {
    let (spares, own, other) = (Spares::new(), starter(""), starter(""));
    let limits = Limits { fuel: 1 << 40, ..Limits::default() };
    let env = Some([("KEY".into(), "value".into())].into());
    let others = [
        (&other, outlook()),
        (&own, Setup { limits, ..Setup::default() }.outlook()),
        (&own, Setup { env, ..Setup::default() }.outlook()),
    ];
    assert!(spares.take(&own, outlook()).is_none());
    until(|| !spares.state.lock().ready.is_empty());
    for (starter, outlook) in others {
        assert!(spares.take(starter, outlook).is_none());
    }
    until(|| spares.take(&own, outlook()).is_some());
}

#[test]
fn spares_that_nobody_takes_make_room_for_a_busy_skill() {
    let (spares, idle, busy) = (Spares::new(), starter(""), starter(""));
    for fuel in 1..=COMING {
        let limits = Limits { fuel: u64::from(fuel) << 40, ..Limits::default() };
        spares.take(&idle, Setup { limits, ..Setup::default() }.outlook());
    }
    until(|| {
        spares.retire(Guest::default().into_store(busy.linked.engine()));
        spares.take(&busy, outlook()).is_some()
    });
}

#[test]
fn spares_and_their_thread_go_when_the_calls_stop() {
    let spares = Spares::new();
    spares.take(&starter(""), outlook());
    until(|| spares.state.lock().jobs.is_none());
    until(|| spares.coming.available_permits() == COMING as usize);
}

#[tokio::test]
async fn a_start_that_depends_on_its_call_is_never_done_ahead_again() {
    for (instructions, is_fit) in [
        ("", true),
        ("(call $now (i32.const 0))", false),
        ("(drop (call $fields))", false),
        (
            "(call $progress (i64.const 0) (i32.const 0) (i64.const 0) (i32.const 0) (i32.const 0))",
            false,
        ),
        ("(loop (br 0))", false),
        ("unreachable", false),
    ] {
        let (starter, slots) = (starter(instructions), Arc::new(Semaphore::new(1)));
        let _slot = slots.try_acquire_owned().unwrap();
        let made = make(Order { starter: starter.clone(), outlook: outlook(), _slot }).await;
        assert_eq!((made.is_some(), starter.is_costly()), (is_fit, is_fit), "{instructions}");
    }
}
