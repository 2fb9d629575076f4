use serde_json::json;
use skillcell_sdk::FailureKind;

use crate::{csv, file, sum_of_n};

#[test]
fn files_as_people_save_them_read_like_the_clean_one() {
    let clean = "name,n,note\nZoë,1234.5,x\n李,-2,\n";
    for saved in [
        "\u{FEFF}name,n,note\r\nZoë,1234.5,x\r\n李,-2,",
        "name,n,note\rZoë,1234.5,x\r李,-2,\r",
        "name;n;note\nZoë;1.234,5;x\n李;-2;\n",
        "name\tn\tnote\nZoë\t1\u{A0}234,5\tx\n李\t−2\t\n",
        "sep=|\nname|n|note\nZoë|1,234.5|x\n李|-2|\n",
        "Sales, 2024\n\nname;n;note\nZoë;1234,5;x\n李;-2;\n",
        "Sales,,\n,,\nname,n,note\nZoë,1234.5,x\n\n  \n李,-2\n,,\n",
        "```csv\nname,n,note\nZoë,1234.5,x\n李,-2,\n```\n",
        "# exported today\nname , n, note,\n \"Zoë\", 1234.5 ,x,\n李,-2,,\n",
    ] {
        assert_eq!(csv(saved).converted("out.csv"), clean, "{saved:?}");
    }
}

#[test]
fn says_when_it_left_out_a_title() {
    let outcome = csv("Sales\na,b\n1,2\n").call("convert", json!({})).unwrap();
    assert!(outcome.message.contains("line 2"), "{}", outcome.message);
}

#[test]
fn blank_and_repeated_names_keep_their_columns() {
    assert_eq!(csv("a,,a,a_2\n1,2,3,4\n").converted("o.csv"), "a,column_2,a_3,a_2\n1,2,3,4\n");
}

#[test]
fn a_row_of_data_is_not_taken_for_the_header() {
    let given = csv("Ann,31\nBob,25\n");
    given.assert_refused("convert", json!({}), &["line 1", "\"31\"", "`parse.header_line`"]);
    assert_eq!(
        given.column("column_2", "convert", json!({"parse": {"header_line": 0}})),
        json!([31, 25])
    );
    assert_eq!(
        given.rows("convert", json!({"parse": {"header_line": 1}})),
        json!([{"Ann": "Bob", "31": 25}])
    );
}

#[test]
fn a_row_of_totals_is_not_counted_twice() {
    let given = csv("k,n\na,1\nb,2\nTotal,3\n\n");
    given.assert_refused("group", sum_of_n(json!({})), &["line 4", "`parse.footer_rows`"]);
    assert_eq!(
        given.rows("group", sum_of_n(json!({"parse": {"footer_rows": 1}}))),
        json!([{"sum_n": 3}])
    );
    assert_eq!(
        given.rows("group", sum_of_n(json!({"parse": {"footer_rows": 0}}))),
        json!([{"sum_n": 6}])
    );
}

#[test]
fn an_ambiguous_number_needs_the_decimal_mark() {
    for (text, value, mark) in
        [("k;n\na;7\nb;1.234\n", "1.234", ","), ("k,n\na,7\nb,\"1,234\"\n", "1,234", ".")]
    {
        let given = csv(text);
        given.assert_refused("group", sum_of_n(json!({})), &["line 3", value, "`parse.decimal`"]);
        assert_eq!(
            given.rows("group", sum_of_n(json!({"parse": {"decimal": mark}}))),
            json!([{"sum_n": 1241}])
        );
    }
}

#[test]
fn the_table_can_settle_the_decimal_mark() {
    let sum = |text| csv(text).rows("group", sum_of_n(json!({})))[0]["sum_n"].clone();
    assert_eq!(sum("k;n\na;1.234\nb;0,5\n"), json!(1234.5));
    assert_eq!(sum("k;n\n0,5;1.234\n"), json!(1234));
    assert_eq!(sum("k,n\na,1.234\n"), json!(1.234));
}

#[test]
fn a_sum_skips_nothing_unasked() {
    let given = csv("k,n\r\n\r\n\"a\nb\",1\r\nNA,NA\r\nc,\r\n");
    given.assert_refused("group", sum_of_n(json!({})), &["line 5", "\"NA\"", "`parse.missing`"]);
    assert_eq!(
        given.rows("group", sum_of_n(json!({"parse": {"missing": ["NA"]}, "by": ["k"]}))),
        json!([{"k": "a\nb", "sum_n": 1}, {"k": "NA", "sum_n": null}, {"k": "c", "sum_n": null}])
    );
}

#[test]
fn amounts_add_up_only_in_one_currency() {
    assert_eq!(csv("n\n$5.50\n-$2\n").rows("group", sum_of_n(json!({}))), json!([{"sum_n": 3.5}]));
    csv("n\n$5\n€2\n").assert_refused("group", sum_of_n(json!({})), &["line 3", "unit"]);
}

#[test]
fn malformed_input_is_refused_at_its_line() {
    for (name, content, mentions) in [
        ("a.csv", &b"a,b\n1,2\n3,4,5\n6,7\n"[..], ["line 3", "3 fields"]),
        ("a.csv", b"a,b\n1,\"2\n3,4\n", ["line 2", "never closed"]),
        ("a.csv", b"a,b\n1,2\nZo\xEB,3\n", ["line 3", "UTF-8"]),
        ("a.csv", b"\xFF\xFEa\0,\0b\0", ["line 1", "UTF-8"]),
        ("a.json", b"[\n{\"a\":\"Zo\xEB\"}]", ["line 2", "UTF-8"]),
        ("a.json", b"[\n{\"a\":1},\n{\n\"a\":}]", ["line 4", "JSON"]),
        ("a.json", b"[{\"a\":1},", ["line 1", "never closed"]),
        ("a.json", b"[{\"a\":1}\n{\"a\":2}]", ["line 2", "`,`"]),
        ("a.json", b"{\"data\":[]}", ["line 1", "list of objects"]),
        ("a.jsonl", b"{\"a\":1}\n5\n", ["line 2", "an object"]),
        ("a.jsonl", b"{\"a\":1,\"a\":2}", ["line 1", "twice"]),
        ("a.xlsx", b"PK", ["a.xlsx", "`parse.format`"]),
    ] {
        file(name, content).assert_refused("convert", json!({}), &mentions);
    }
}

#[test]
fn a_message_shows_the_list_to_set() {
    let mentions = ["`parse.missing`", r#"["NA"]"#, "`parse.text`", r#"["n"]"#];
    csv("n\n1\nNA\n").assert_refused("group", sum_of_n(json!({})), &mentions);
}

#[test]
fn format_and_delimiter_can_be_given() {
    let input = json!({"parse": {"format": "csv", "delimiter": ":"}});
    assert_eq!(file("in.dat", "a:b\n1:2\n").rows("convert", input), json!([{"a": 1, "b": 2}]));
}

#[test]
fn a_bad_parse_option_is_refused_by_name() {
    let given = csv("n\n1\n");
    for (key, value) in [
        ("decimals", json!(",")),
        ("format", json!("xlsx")),
        ("delimiter", json!(";;")),
        ("header_line", json!("1")),
        ("footer_rows", json!(-1)),
        ("decimal", json!(";")),
        ("date_format", json!(1)),
        ("missing", json!("NA")),
        ("text", json!([1])),
    ] {
        let input = json!({"by": [{"column": "n"}], "parse": {key: value}});
        given.assert_refused("sort", input, &[&format!("`parse`: `{key}`")]);
    }
    given.assert_refused("convert", json!({"parse": ["csv"]}), &["`parse`"]);
}

#[test]
fn schemas_only_name_the_parse_options() {
    let description = "Only when a message asks: format, delimiter, header_line, footer_rows, \
                       decimal, date_format, missing, text.";
    for tool in table::SKILL.manifest()["tools"].as_array().unwrap() {
        let schema = &tool["input_schema"];
        assert_eq!(
            schema["properties"]["parse"],
            json!({"type": "object", "description": description})
        );
        assert!(!schema["required"].to_string().contains("parse"));
    }
}

#[test]
fn a_missing_file_is_not_found() {
    let failure = table::SKILL.call("stats", json!({"path": "absent.csv"})).unwrap_err();
    assert_eq!(failure.kind, FailureKind::NotFound);
    assert!(failure.message.contains("absent.csv"));
}

#[test]
fn an_unknown_column_gets_a_suggestion() {
    let given = csv("Unit Price,amount\n1,2\n");
    assert_eq!(
        given.rows("select", json!({"columns": ["unit_price"]})),
        json!([{"Unit Price": 1}])
    );
    given.assert_refused(
        "select",
        json!({"columns": ["amuont"]}),
        &["mean \"amount\"", "Unit Price"],
    );
}

#[test]
fn a_value_may_straddle_the_read_buffer_at_any_byte() {
    let row = r#"{"a":-1.5e3,"b":"é\n李","c":[true]}"#;
    for cut in 0..=row.len() {
        let given = file("in.jsonl", " ".repeat((1 << 20) - cut) + row);
        assert_eq!(given.converted("out.jsonl").trim_end(), row, "cut at {cut}");
    }
}

#[test]
fn a_record_may_be_larger_than_the_read_buffer() {
    let text = format!("a,b\n{},1\n", "x".repeat(3 << 20));
    let jsonl = csv(&text).converted("out.jsonl");
    assert!(file("in.jsonl", jsonl).converted("out.csv") == text);
}
