//! Values of random WIT types, through JSON and a real guest and back.

use base64::prelude::{BASE64_STANDARD, Engine};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select, subsequence};
use proptest::strategy::Union;
use serde_json::{Value, json};
use skillcell::{ErrorKind, Schema};

use super::{call, generate};
use crate::harness::*;

#[derive(Clone, Debug)]
enum Wit {
    Integer { signed: bool, bits: u32 },
    Other(&'static str),
    List(Box<Wit>),
    Option(Box<Wit>),
    Result([Option<Box<Wit>>; 2]),
    Tuple(Vec<Wit>),
    Record(Vec<Wit>),
    Variant(Vec<Option<Wit>>),
    Enum(usize),
    Flags(usize),
}

fn wit() -> impl Strategy<Value = Wit> {
    let leaf = prop_oneof![
        4 => (any::<bool>(), select(&[8, 16, 32, 64][..])).prop_map(|(signed, bits)| Wit::Integer { signed, bits }),
        5 => select(&["bool", "f32", "f64", "char", "string", "list<u8>"][..]).prop_map(Wit::Other),
        1 => select(&[1, 3, 257][..]).prop_map(Wit::Enum),
        1 => select(&[1, 8, 9, 17, 32][..]).prop_map(Wit::Flags),
    ];
    leaf.prop_recursive(4, 64, 3, |inner| {
        let maybe = || proptest::option::of(inner.clone().prop_map(Box::new));
        prop_oneof![
            inner.clone().prop_map(|item| match item {
                Wit::Integer { signed: false, bits: 8 } => Wit::Other("list<u8>"),
                item => Wit::List(item.into()),
            }),
            inner.clone().prop_map(|some| Wit::Option(some.into())),
            inner.clone().prop_map(|some| Wit::Option(Wit::Option(some.into()).into())),
            [maybe(), maybe()].prop_map(Wit::Result),
            vec(inner.clone(), 1..5).prop_map(Wit::Tuple),
            vec(inner.clone(), 1..9).prop_map(Wit::Record),
            vec(proptest::option::of(inner), 1..5).prop_map(Wit::Variant),
        ]
    })
}

fn names(count: usize) -> impl Iterator<Item = String> {
    (0..count).map(|index| format!("n{index}"))
}

impl Wit {
    /// How WIT writes it, given the `definitions` that this adds to.
    fn write(&self, definitions: &mut Vec<String>) -> String {
        let mut write = |ty: &Self| ty.write(definitions);
        let (keyword, members): (_, Vec<_>) = match self {
            Self::Integer { signed, bits } => {
                return format!("{}{bits}", if *signed { 's' } else { 'u' });
            }
            Self::Other(name) => return (*name).into(),
            Self::List(item) => return format!("list<{}>", write(item)),
            Self::Option(some) => return format!("option<{}>", write(some)),
            Self::Result([None, None]) => return "result".into(),
            Self::Result([Some(ok), None]) => return format!("result<{}>", write(ok)),
            Self::Result([ok, Some(err)]) => {
                return format!(
                    "result<{}, {}>",
                    ok.as_deref().map_or("_".into(), &mut write),
                    write(err)
                );
            }
            Self::Tuple(types) => {
                return format!(
                    "tuple<{}>",
                    types.iter().map(write).collect::<Vec<_>>().join(", ")
                );
            }
            Self::Record(types) => {
                ("record", types.iter().map(|ty| format!(": {}", write(ty))).collect())
            }
            Self::Variant(cases) => {
                let mut payload = |ty| format!("({})", write(ty));
                (
                    "variant",
                    cases
                        .iter()
                        .map(|ty| ty.as_ref().map(&mut payload).unwrap_or_default())
                        .collect(),
                )
            }
            Self::Enum(count) => ("enum", vec![String::new(); *count]),
            Self::Flags(count) => ("flags", vec![String::new(); *count]),
        };
        let members: String =
            names(members.len()).zip(members).map(|(name, rest)| name + &rest + ",").collect();
        let name = format!("t{}", definitions.len());
        definitions.push(format!("{keyword} {name} {{ {members} }}"));
        name
    }

    /// Its values, in the JSON that the manual gives for them.
    fn values(&self) -> BoxedStrategy<Value> {
        let all = |types: &[Self]| types.iter().map(Self::values).collect::<Vec<_>>();
        let case = |name: String, payload: Option<&Self>| match payload {
            Some(ty) => ty.values().prop_map(move |value| json!({ &name: value })).boxed(),
            None => Just(json!(name)).boxed(),
        };
        match self {
            Self::Integer { signed, bits } => {
                let least = if *signed { -1_i128 << (bits - 1) } else { 0 };
                let range = least..=least + (1 << bits) - 1;
                let mut edges = vec![least, *range.end(), 0, -1, (1 << 53) - 1, 1 << 53, -1 << 53];
                edges.retain(|edge| range.contains(edge));
                let write = |n: i128| {
                    if n.abs() < 1 << 53 { json!(n as i64) } else { json!(n.to_string()) }
                };
                prop_oneof![range, select(edges)].prop_map(write).boxed()
            }
            Self::Other("bool") => any::<bool>().prop_map_into().boxed(),
            Self::Other("f32") => {
                let edges = select(&[f32::MAX, f32::MIN, 0.1, 7.038531e-26][..]);
                prop_oneof![prop::num::f32::ANY, edges].prop_map(float).boxed()
            }
            Self::Other("f64") => prop::num::f64::ANY.prop_map(float).boxed(),
            Self::Other("char") => any::<char>().prop_map(|one| json!(one)).boxed(),
            Self::Other("string") => {
                vec(any::<char>(), 0..6).prop_map(|all| String::from_iter(all).into()).boxed()
            }
            Self::Other(_) => {
                vec(any::<u8>(), 0..8).prop_map(|all| BASE64_STANDARD.encode(all).into()).boxed()
            }
            Self::List(item) => vec(item.values(), 0..4).prop_map_into().boxed(),
            Self::Option(some) if matches!(**some, Self::Option(_)) => {
                prop_oneof![1 => Just(Value::Null), 3 => case("some".into(), Some(some))].boxed()
            }
            Self::Option(some) => prop_oneof![1 => Just(Value::Null), 3 => some.values()].boxed(),
            Self::Result([ok, err]) => {
                prop_oneof![case("ok".into(), ok.as_deref()), case("err".into(), err.as_deref())]
                    .boxed()
            }
            Self::Tuple(types) => all(types).prop_map_into().boxed(),
            Self::Record(types) => {
                all(types).prop_map(|all| names(all.len()).zip(all).collect()).boxed()
            }
            Self::Variant(cases) => {
                Union::new(names(cases.len()).zip(cases).map(|(name, ty)| case(name, ty.as_ref())))
                    .boxed()
            }
            Self::Enum(count) => select(Vec::from_iter(names(*count))).prop_map_into().boxed(),
            Self::Flags(count) => {
                subsequence(Vec::from_iter(names(*count)), 0..=*count).prop_map_into().boxed()
            }
        }
    }
}

fn float(float: impl Copy + Into<f64> + serde::Serialize) -> Value {
    match float.into().is_finite() {
        // By way of text, so that an `f32` has only the digits that it needs.
        true => serde_json::to_string(&float).unwrap().parse().unwrap(),
        false => float.into().to_string().replace("inf", "Infinity").into(),
    }
}

/// Values at the edge of what one type or another takes.
fn near_miss() -> impl Strategy<Value = Value> {
    let all = json!([
        null, true, 0, -1, 1.0, 1.5, 128, 256, -32769, 4294967296_u64, 9007199254740992_u64, 3.5e38,
        "", "7", "-0", "07", "-9223372036854775809", "9223372036854775808", "18446744073709551616",
        "NaN", "nan", "n0", "none", "ok", "ab", [], ["n0"], ["n0", "n0"], [null], {}, { "some": null },
        { "n0": null }, { "ok": 0, "err": 0 }, { "x": 1 },
    ]);
    select(all.as_array().unwrap().clone())
}

/// The JSON pointer of each part of `value`.
fn parts(value: &Value, at: String, found: &mut Vec<String>) {
    let items = value.as_array().into_iter().flatten().enumerate();
    items.for_each(|(index, item)| parts(item, format!("{at}/{index}"), found));
    let fields = value.as_object().into_iter().flatten();
    fields.for_each(|(name, field)| parts(field, format!("{at}/{name}"), found));
    found.push(at);
}

/// A type with some of its values, and for each a way to spoil it.
type Sample = (Wit, Vec<(Value, Index, Value)>);

fn sample() -> impl Strategy<Value = Sample> {
    wit().prop_flat_map(|ty| {
        (Just(ty.clone()), vec((ty.values(), any::<Index>(), near_miss()), 1..12))
    })
}

async fn check(samples: Vec<Sample>) {
    let mut items = Vec::new();
    for (index, (ty, _)) in samples.iter().enumerate() {
        // The tuple keeps a `result` from being the call's own.
        let ty = ty.write(&mut items);
        items.push(format!("export echo{index}: func(value: {ty}) -> tuple<{ty}>;"));
    }
    let world = World::new();
    // No other test has a use for this code.
    std::fs::remove_file(world.path("../home/cache")).unwrap();
    world.install("echo.wasm", generate::echo(&format!("world echo {{ {} }}", items.join("\n"))));
    let host = world.host("");
    let skill = host.skill("echo").await.unwrap();
    assert_eq!(skill.manifest().not_offered, []);

    for (index, (_, values)) in samples.into_iter().enumerate() {
        let tool = format!("echo{index}");
        let spec = skill.manifest().tools.iter().find(|spec| spec.name == tool).unwrap();
        let schemas = [&spec.input_schema, spec.output_schema.as_ref().unwrap()];
        let [input, output] = schemas.map(|schema| Schema::compile(schema).unwrap());
        for (mut value, part, miss) in values {
            input.check(&json!({ "value": value })).unwrap();
            let data = succeeded(call(&host, "echo", &tool, json!({ "value": value })).await).data;
            assert_eq!(data.to_string(), json!([value]).to_string());
            output.check(&data).unwrap();

            let mut places = Vec::new();
            parts(&value, String::new(), &mut places);
            *value.pointer_mut(part.get::<String>(&places)).unwrap() = miss;
            let outcome = call(&host, "echo", &tool, json!({ "value": value })).await;
            // JSON Schema only notes that a string is base64.
            if input.check(&json!({ "value": value })).is_err()
                || outcome.message.contains("base64")
            {
                assert_ends_as(&outcome, ErrorKind::InvalidInput);
            } else {
                output.check(&succeeded(outcome).data).unwrap();
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 16, max_shrink_iters: 200, failure_persistence: None, ..Default::default() })]

    #[test]
    fn values_come_back_the_same_and_calls_take_just_what_the_schema_does(samples in vec(sample(), 1..24)) {
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(check(samples));
    }
}
