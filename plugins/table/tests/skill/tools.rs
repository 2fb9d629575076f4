use serde_json::{Value, json};
use skillcell_sdk::Status;

use crate::{csv, sum_of_n};

const SALES: &str = "id,city,n,day\n\
                     a,Oslo,10,2024-03-01\n\
                     b,lima,9.5,2024-01-15\n\
                     c,Oslo,,2023-12-31\n\
                     d,Pune,100,\n\
                     e,Lima,10.0,2024-01-15\n";

/// The ids of the rows that a tool gives for `SALES`, joined.
fn ids(tool: &str, input: Value) -> String {
    let ids = csv(SALES).column("id", tool, input);
    ids.as_array().unwrap().iter().map(|id| id.as_str().unwrap()).collect()
}

#[test]
fn select_picks_drops_and_renames() {
    let given = csv("a,b,c\n1,2,3\n");
    let input = json!({"columns": ["c", "a"], "rename": {"a": "c", "c": "a"}});
    assert_eq!(given.written("out.csv", "select", input), "a,c\n3,1\n");
    assert_eq!(given.written("out.csv", "select", json!({"drop": ["b"]})), "a,c\n1,3\n");
    given.assert_refused("select", json!({"rename": {"a": "b"}}), &["two columns named \"b\""]);
}

#[test]
fn filter_compares_by_value() {
    for (column, op, value, expected) in [
        ("n", "=", json!(10), "ae"),
        ("n", "!=", json!("10"), "bcd"),
        ("n", "<", json!("10"), "b"),
        ("n", "<=", json!(10), "abe"),
        ("n", ">", json!(10), "d"),
        ("n", "in", json!([9.5, 100]), "bd"),
        ("n", "empty", json!(null), "c"),
        ("day", ">=", json!("2024-01-15"), "abe"),
        ("day", "starts_with", json!("2024-01"), "be"),
        ("day", "not_empty", json!(null), "abce"),
        ("city", "=", json!("Lima"), "e"),
        ("city", "not_in", json!(["Oslo", "Pune"]), "be"),
        ("city", "contains", json!("im"), "be"),
        ("city", "not_contains", json!("im"), "acd"),
        ("city", "ends_with", json!("e"), "d"),
    ] {
        let condition = json!({"column": column, "op": op, "value": value});
        assert_eq!(ids("filter", json!({"conditions": [condition]})), expected, "{condition}");
    }
}

#[test]
fn filter_joins_conditions() {
    let both = json!([{"column": "city", "op": "=", "value": "LIMA"}, {"column": "n", "op": "=", "value": 10}]);
    assert_eq!(ids("filter", json!({"conditions": both, "ignore_case": true})), "e");
    assert_eq!(ids("filter", json!({"conditions": both, "ignore_case": true, "any": true})), "abe");
}

#[test]
fn filter_tells_a_code_from_a_number() {
    let input = json!({"conditions": [{"column": "n", "op": "=", "value": "007"}]});
    assert_eq!(csv("n\n7\n007\n").column("n", "filter", input), json!(["007"]));
}

#[test]
fn filter_refuses_to_order_numbers_against_text() {
    let input = json!({"conditions": [{"column": "n", "op": ">", "value": "ten"}]});
    csv(SALES).assert_refused("filter", input, &["\"ten\"", "a number"]);
}

#[test]
fn sort_is_by_value_and_stable_with_empty_cells_last() {
    let down = |column| json!({"column": column, "descending": true});
    assert_eq!(ids("sort", json!({"by": [{"column": "n"}]})), "baedc");
    assert_eq!(ids("sort", json!({"by": [down("n")]})), "daebc");
    assert_eq!(ids("sort", json!({"by": [{"column": "n"}], "parse": {"text": ["n"]}})), "aedbc");
    assert_eq!(ids("sort", json!({"by": [down("city"), {"column": "day"}]})), "dcabe");
}

#[test]
fn sort_with_a_limit_gives_the_top_rows() {
    let given =
        csv((0..1000).fold("n\n".to_owned(), |text, n| format!("{text}{}\n", n * 7 % 1000)));
    let outcome =
        given.call("sort", json!({"by": [{"column": "n", "descending": true}], "limit": 2}));
    let data = outcome.unwrap().data;
    assert_eq!((&data["rows"], &data["total"]), (&json!([{"n": 999}, {"n": 998}]), &json!(1000)));
}

#[test]
fn sort_orders_dates_in_time_and_does_not_guess_their_format() {
    let by = json!([{"column": "d"}]);
    let given = csv("d\n01/02/2024\n02/01/2024\n");
    given.assert_refused(
        "sort",
        json!({"by": by}),
        &["line 2", "01/02/2024", "`parse.date_format`"],
    );
    let sorted = given.column("d", "sort", json!({"by": by, "parse": {"date_format": "%d/%m/%Y"}}));
    assert_eq!(sorted, json!(["02/01/2024", "01/02/2024"]));

    let given = csv("d\n9999-12-31\n2024-01-01 09:00Z\n2024-01-01T10:00+02:00\n");
    let sorted = given.column("d", "sort", json!({"by": by}));
    assert_eq!(sorted, json!(["2024-01-01T10:00+02:00", "2024-01-01 09:00Z", "9999-12-31"]));
}

#[test]
fn dedupe_keeps_the_first_or_the_last() {
    assert_eq!(ids("dedupe", json!({"by": ["city"]})), "abde");
    assert_eq!(ids("dedupe", json!({"by": ["city"], "keep": "last", "ignore_case": true})), "cde");
    let given = csv("a,b\nx,yz\nxy,z\nx,yz\n");
    assert_eq!(given.written("out.csv", "dedupe", json!({})), "a,b\nx,yz\nxy,z\n");
}

#[test]
fn group_aggregates_in_order_of_appearance() {
    let ops =
        ["count", "distinct", "sum", "mean", "median", "stddev", "min", "max", "first", "last"];
    let mut aggregates = ops.map(|op| json!({"op": op, "column": "n", "name": op})).to_vec();
    aggregates.push(json!({"op": "count", "name": "rows"}));
    let given = csv("k,n\nz,10\na,\nz,9\nz,10\nz,1\n");
    assert_eq!(
        given.written("out.csv", "group", json!({"by": ["k"], "aggregates": aggregates})),
        "k,count,distinct,sum,mean,median,stddev,min,max,first,last,rows\n\
         z,4,3,30,7.5,9.5,4.35889894354067,1,10,10,1,4\n\
         a,0,0,,,,,,,,,1\n"
    );
}

#[test]
fn sums_are_exact() {
    for (values, sum) in [
        ("0.10\n0.20", "0.30"),
        ("9007199254740993\n0.01", "9007199254740993.01"),
        ("1e3\n-1.5E-2", "999.985"),
        ("1e-300\n2e-300", "3e-300"),
    ] {
        let written =
            csv(format!("n\n{values}\n")).written("out.csv", "group", sum_of_n(json!({})));
        assert_eq!(written, format!("sum_n\n{sum}\n"));
    }
}

#[test]
fn stats_describes_each_column() {
    assert_eq!(
        csv(SALES).written("out.csv", "stats", json!({"columns": ["city", "n", "day"]})),
        "column,type,empty,count,distinct,min,max,sum,mean,median,stddev\n\
         city,text,0,5,4,lima,Pune,,,,\n\
         n,number,1,4,4,9.5,100,129.5,32.375,10,45.0839494720682\n\
         day,date,1,4,3,2023-12-31,2024-03-01,,,,\n"
    );
}

#[test]
fn stats_reports_a_bad_cell_and_gives_no_sum_without_it() {
    let outcome = csv("a,b\n1,1\n2,n/a\n3,3\n").call("stats", json!({})).unwrap();
    assert_eq!(outcome.status, Status::Partial);
    assert!(outcome.message.contains("line 3: \"n/a\""), "{}", outcome.message);
    let rows = &outcome.data["rows"];
    assert_eq!(
        [&rows[0]["sum"], &rows[1]["sum"], &rows[1]["count"]],
        [&json!(6), &json!(null), &json!(3)]
    );
}

#[test]
fn rows_pipe_from_one_tool_to_the_next_even_when_there_are_none() {
    for (least, sum) in [(10, json!(120.0)), (1000, json!(null))] {
        let conditions = json!([{"column": "n", "op": ">=", "value": least}]);
        let rows = csv(SALES).rows("filter", json!({"conditions": conditions}));
        let outcome = table::SKILL.call("group", sum_of_n(json!({"rows": rows}))).unwrap();
        assert_eq!(outcome.data["rows"], json!([{"sum_n": sum}]));
    }
}
