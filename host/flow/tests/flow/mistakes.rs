//! What is refused before anything runs.

use crate::harness::bind;

const START: &str = "[inputs]\nfolder = {}\n[steps.find]\ntool = 'echo'\n";

/// Checks that `rest`, which starts on line 5, is refused at `line`, however the file was saved.
async fn assert_refused(rest: &str, line: usize, message: &str) {
    let clean = format!("{START}{rest}\n");
    for text in [format!("\u{feff}{}", clean.replace('\n', "\r\n")), clean] {
        let error = bind(&text).await.err().expect(rest).to_string();
        assert!(error.contains(message), "{error}");
        assert!(error.contains(&format!("flow.toml:{line}:")), "{error}");
    }
}

#[tokio::test]
async fn unknown_keys_and_bad_values() {
    assert_refused("foreach = []", 5, "unknown field `foreach`").await;
    assert_refused("[steps.b]\ninput = 1", 5, "missing field `tool`").await;
    assert_refused("[inputs.n]\ntype = 'int'", 6, "expected one of `string`").await;
    assert_refused("[inputs.n]\ntype = 'integer'\ndefault = 'x'", 7, "not of type").await;
    assert!(bind(&format!("concurrency = 0\n{START}")).await.is_err());
    assert!(bind("").await.err().unwrap().to_string().contains("has no steps"));
}

#[tokio::test]
async fn unknown_names_come_with_the_nearest() {
    assert_refused("[steps.b]\ntool = 'ecko'", 6, "did you mean `echo`?").await;
    assert_refused("needs = [\n'fnid']", 6, "no step `fnid`; did you mean `find`?").await;
    assert_refused("input.a.b = ['', '{{ steps.fnid }}']", 5, "did you mean `find`?").await;
    assert_refused("input = '{{ inputs.foldr }}'", 5, "did you mean `folder`?").await;
    assert_refused("input = '{{ input.folder }}'", 5, "did you mean `inputs`?").await;
    assert_refused("input = '{{ item }}'", 5, "no variable `item` here").await;
    assert_refused("for_each = '{{ item }}'", 5, "no variable `item` here").await;
}

#[tokio::test]
async fn a_long_template_is_faulted_at_the_right_line() {
    assert_refused("input = '''\none\n{{ 1 + }}\nthree'''", 7, "syntax error").await;
    assert_refused("input = '''\none\né\n{{ steps.nope }}'''", 8, "no step `nope`").await;
    assert_refused("input = '''\none\n{{ [] | lenght }}'''", 7, "no filter `lenght`").await;
    assert_refused(r#"input = "\t{{ steps[\"nope\"] }}""#, 5, "no step `nope`").await;
}

#[tokio::test]
async fn references_that_hide_a_dependency() {
    assert_refused("input = '{{ steps }}'", 5, "write `steps.NAME`").await;
    assert_refused("input = '{{ steps[inputs.folder] }}'", 5, "write `steps.NAME`").await;
    assert_refused("[steps.my-step]\ntool = 'echo'", 5, "cannot use the name `my-step`").await;
}

#[tokio::test]
async fn cycles_name_their_steps_and_no_others() {
    assert_refused("input = '{{ steps.find }}'", 3, "cycle: `find` needs `find`").await;
    let rest = "needs = ['a']
        [steps.a]\ntool = 'echo'\nneeds = ['b']
        [steps.b]\ntool = 'echo'\ninput = '{{ steps.a }}'";
    assert_refused(rest, 6, "cycle: `a` needs `b` needs `a`").await;
}
