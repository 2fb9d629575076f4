use super::*;

fn ranking(query: &str) -> Vec<String> {
    paths(&succeeds("ranked", json!({ "query": query }))["results"])
}

#[test]
fn a_rare_word_outweighs_a_common_one() {
    let _workspace =
        workspace(&[("a", "the end"), ("b", "the the"), ("c", "no fuel"), ("d", "The")]);
    assert_eq!(ranking("the fuel"), ["c", "b", "d", "a"]);
}

#[test]
fn a_short_file_outranks_a_long_one() {
    let _workspace = workspace(&[("a", "fuel, time and memory"), ("b", "fuel")]);
    assert_eq!(ranking("fuel"), ["b", "a"]);
}

#[test]
fn a_telling_path_breaks_a_tie() {
    let _workspace = workspace(&[("a.md", "fuel"), ("fuel.md", "fuel"), ("fuel.rs", "other")]);
    assert_eq!(ranking("fuel"), ["fuel.md", "a.md"]);
}

#[test]
fn words_are_found_inside_identifiers_but_not_inside_words() {
    let _workspace = workspace(&[("a", "maxRetryCount"), ("b", "RETRY_COUNTS"), ("c", "country")]);
    assert_eq!(ranking("count"), ["b", "a"]);
    assert_eq!(ranking("retry_count")[0], "b");
    assert_eq!(ranking("maxretrycount"), ["a"]);
}

#[test]
fn words_are_found_in_chinese_and_japanese() {
    let _workspace = workspace(&[
        ("ja", "東京都でデータベースを検索する"),
        ("kyoto", "京都の猫"),
        ("zh", "我们在沙箱中运行Rust技能"),
    ]);
    assert_eq!(ranking("データベース"), ["ja"]);
    assert_eq!(ranking("東京"), ["ja"]);
    assert_eq!(ranking("東京都"), ["ja", "kyoto"]);
    assert_eq!(ranking("猫"), ["kyoto"]);
    assert_eq!(ranking("沙箱"), ["zh"]);
    assert_eq!(ranking("rust"), ["zh"]);
}

#[test]
fn snippets_are_the_best_lines_in_order() {
    let _workspace = workspace(&[("a", "fuel\nfuel\nfuel\nrefuel\nfuel limit\n")]);
    assert_eq!(
        succeeds("ranked", json!({ "query": "fuel limits" }))["results"][0]["snippets"],
        json!([
            { "line": 1, "text": "fuel" },
            { "line": 2, "text": "fuel" },
            { "line": 5, "text": "fuel limit" },
        ])
    );
}

#[test]
fn the_limit_keeps_the_best_and_says_so() {
    let _workspace = workspace(&[("a", "x y"), ("b", "x x"), ("c", "y y")]);
    let outcome = SKILL.call("ranked", json!({ "query": "x", "limit": 1 })).unwrap();
    assert_eq!(paths(&outcome.data["results"]), ["b"]);
    assert_eq!(outcome.data["truncated"], true);
    assert_eq!(outcome.message, "These are the best 1 of 2 files; raise `limit` for more.");
}

#[test]
fn a_query_needs_some_words_but_not_hundreds() {
    let _workspace = workspace(&[]);
    let essay = String::from_iter((0..200).map(|number| format!("{number} ")));
    fails("ranked", json!({ "query": "->" }), FailureKind::InvalidInput, "use `regex`");
    fails("ranked", json!({ "query": essay }), FailureKind::InvalidInput, "more than 100 words");
}
