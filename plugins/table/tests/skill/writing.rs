use serde_json::json;
use skillcell_sdk::Status;

use crate::{csv, file};

#[test]
fn values_survive_a_trip_through_json() {
    let text = "zip,id,price,phone,note\n\
                007,12345678901234567890,0.1000000000000000000001,+4930123,\"a,\"\"b\"\"\nc\"\n\
                123,1,12.50,555 123 456,\n";
    let json = csv(text).converted("out.json");
    assert!(json.contains(r#"{"zip":"123","id":"1","price":12.50,"#), "{json}");
    assert_eq!(file("in.json", json).converted("out.csv"), text);
}

#[test]
fn json_keeps_its_types_nesting_and_gaps() {
    let text = "[\n{\"z\":\"1\",\"a\":123456789012345678901234567890,\"m\":{\"k\":[1.0,\"a \\\" b\"]}},\n\
                {\"z\":null,\"m\":true,\"late\":\"\"}\n]\n";
    assert_eq!(file("in.json", text).converted("out.json"), text);
    let spaced = file("in.json", text.replace(":[", ":\n  [ "));
    assert_eq!(spaced.written("out.json", "sort", json!({"by": [{"column": "z"}]})), text);
}

#[test]
fn a_returned_number_is_a_string_if_a_float_would_round_it() {
    let values = csv("n\n0.1000000000000000000001\n12.50\n").column("n", "convert", json!({}));
    assert_eq!(values, json!(["0.1000000000000000000001", 12.5]));
}

#[test]
fn text_never_becomes_a_formula() {
    let values = ["=cmd()", "@SUM(A1)", "-2+3", "'=x", "-5", "'tis"];
    let rows = json!(values.map(|value| json!({"=h": value})));
    let once = file("in.json", rows.to_string()).converted("out.csv");
    assert_eq!(once, "'=h\n'=cmd()\n'@SUM(A1)\n'-2+3\n''=x\n-5\n'tis\n");
    assert_eq!(csv(&once).converted("out.tsv"), once);
    assert_eq!(csv(&once).rows("convert", json!({})), rows);
}

#[test]
fn markdown_escapes_its_cells() {
    assert_eq!(
        csv("the_text,n\n\"a|b\r\n<i>*c*\",1\n").converted("reports/out.md"),
        "| the_text | n |\n| --- | --: |\n| a\\|b<br>\\<i\\>\\*c\\* | 1 |\n"
    );
}

#[test]
fn a_file_rewritten_in_place_keeps_its_dialect() {
    let given = csv("\u{FEFF}k;n\na;1.234,5\nb;2,5\n");
    let sorted = given.written("./in.csv", "sort", json!({"by": [{"column": "n"}]}));
    assert_eq!(sorted, "\u{FEFF}k;n\nb;2,5\na;1.234,5\n");
    assert_eq!(given.folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn a_streaming_tool_can_write_over_its_input() {
    let text = format!("a,b\n{}", "some text,1\n".repeat(200_000));
    assert!(csv(&text).converted("in.csv") == text);
}

#[test]
fn a_cut_is_partial_unless_it_was_asked_for() {
    let given = csv(format!("a\n{}", "x\n".repeat(150)));
    for (input, status, kept) in [
        (json!({}), Status::Partial, 100),
        (json!({"limit": 3}), Status::Success, 3),
        (json!({"limit": 150}), Status::Success, 150),
    ] {
        let outcome = given.call("select", input).unwrap();
        assert_eq!(outcome.status, status);
        assert_eq!(outcome.data["rows"].as_array().unwrap().len(), kept);
        assert_eq!(outcome.data["total"], 150);
        assert_eq!(outcome.data["truncated"], kept < 150);
    }
}

#[test]
fn returned_rows_stay_within_the_limit_on_a_result() {
    let given = csv(format!("a\n{}", format!("{}\n", "\u{1}".repeat(100_000)).repeat(40)));
    let outcome = given.call("select", json!({"limit": 40})).unwrap();
    assert_eq!(outcome.status, Status::Partial);
    assert!(outcome.data.to_string().len() < 16 << 20);
}

#[test]
fn an_unknown_output_format_is_refused() {
    csv("a\n1\n").assert_refused("convert", json!({"output": "out.xlsx"}), &["out.xlsx", ".csv"]);
}
