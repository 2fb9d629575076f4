//! How values travel between steps.

use serde_json::{Value, json};
use skillcell_core::{Context, ErrorKind, Outcome};

use crate::harness::{run, run_with};

/// Runs a step with this TOML as its input, written above the step `a` that it may use.
async fn render(input: &str) -> Outcome {
    let flow = format!(
        "output = '{{{{ steps.b }}}}'
        [steps.b]\ntool = 'echo'\ninput = {input}
        [steps.a]\ntool = 'echo'\ninput = {{ n = 2, list = [1, 2, 3], steps = '<&>' }}"
    );
    run(&flow).await.outcome
}

#[tokio::test]
async fn a_sole_expression_keeps_its_type_and_all_else_is_text() {
    for (input, expected) in [
        ("'{{ steps.a.n }}'", json!(2)),
        ("'{{- steps.a.n > 1 -}}'", json!(true)),
        ("'{{ none }}'", Value::Null),
        (r#"'{{ {"k": {"v": "}}"} } }}'"#, json!({ "k": { "v": "}}" } })),
        ("{ deep = ['{{ range(2) }}', 1.5] }", json!({ "deep": [[0, 1], 1.5] })),
        ("'{{ steps.a.n }}{{ steps.a.n }}'", json!("22")),
        ("' {{ steps.a.n }}'", json!(" 2")),
        ("'see steps.c: {{ steps.a.steps }}'", json!("see steps.c: <&>")),
        ("'{% raw %}{{ steps.c }}{% endraw %}'", json!("{{ steps.c }}")),
        ("'*.{csv,tsv}'", json!("*.{csv,tsv}")),
        ("2024-05-01", json!("2024-05-01")),
    ] {
        let outcome = render(input).await;
        assert_eq!((outcome.error(), outcome.data), (None, expected), "{input}");
    }
}

#[tokio::test]
async fn a_dependency_is_found_however_it_is_written() {
    for (input, expected) in [
        (r#"'{{ steps["a"].n }}'"#, json!(2)),
        ("'{{ steps.a.list[:2] }}'", json!([1, 2])),
        ("'{{ dict(steps=steps.a.n) }}'", json!({ "steps": 2 })),
        ("'{% filter indent(steps.a.n, true) %}x{% endfilter %}'", json!("  x")),
    ] {
        assert_eq!(render(input).await.data, expected, "{input}");
    }
}

#[tokio::test]
async fn what_is_undefined_fails_the_step_and_is_named() {
    for input in ["'{{ steps.a.nope }}'", "'x{{ steps.a.nope }}'", "'{{ [steps.a.nope] }}'"] {
        let outcome = render(&format!("{{ path = {input} }}")).await;
        assert_eq!(outcome.error(), Some(ErrorKind::InvalidInput), "{input}");
        assert!(outcome.message.contains("steps.b.input.path"), "{}", outcome.message);
        assert!(outcome.message.contains("steps.a.nope"), "{}", outcome.message);
    }
    assert_eq!(render("'{{ steps.a.nope | default(7) }}'").await.data, 7);
}

#[tokio::test]
async fn fuel_allows_a_large_report_and_ends_a_runaway_loop() {
    let rows = render("'{% for i in range(100000) %}|{{ i % 10 }}{% endfor %}'").await;
    assert_eq!(rows.data.as_str().map(str::len), Some(200_000));

    let nested = "'{% for i in range(99999) %}{% for j in range(99999) %}{% endfor %}{% endfor %}'";
    assert!(render(nested).await.message.contains("ran too long"));
}

#[tokio::test]
async fn a_report_is_the_same_however_its_flow_was_saved() {
    let clean = r#"output = """
# Title
{% for n in steps.a %}
  {% if n > 1 %}
- {{ n }}
  {% endif %}
{% endfor %}
kept\r\n{{ "end" }}
"""
[steps.a]
tool = "echo"
input = [1, 2, 3]
"#;
    for text in [clean.into(), clean.replace('\n', "\r\n"), format!("\u{feff}{clean}")] {
        assert_eq!(run(&text).await.outcome.data, "# Title\n- 2\n- 3\nkept\r\nend\n");
    }
}

#[tokio::test]
async fn data_is_never_a_template() {
    let flow = "inputs.text = {}
        steps.a = { tool = 'echo', input = ['{{ inputs.text }}'] }
        steps.b = { tool = 'echo', for_each = '{{ steps.a }}', input = '{{ item }}!' }";
    let ran = run_with(flow, json!({ "text": "{{ 7 * 7 }}" }), Context::new()).await;
    assert_eq!(ran.outcome.data, json!({ "b": ["{{ 7 * 7 }}!"] }));
}

#[tokio::test]
async fn inputs_have_defaults_and_are_checked() {
    let flow = "inputs = { n = { type = 'integer' }, folder = { default = 'notes' } }
        steps.a = { tool = 'echo', input = '{{ inputs.folder }}/{{ inputs.n }}' }";
    let given = async |input| run_with(flow, input, Context::new()).await.outcome;
    assert_eq!(given(json!({ "n": 1 })).await.data["a"], "notes/1");
    assert_eq!(given(json!({ "n": 1, "folder": "x" })).await.data["a"], "x/1");
    assert_eq!(given(json!({})).await.message, "the field `n` is missing");
    assert_eq!(given(json!({ "n": "1" })).await.error(), Some(ErrorKind::InvalidInput));
    assert!(given(json!({ "n": 1, "foldr": 1 })).await.message.contains("mean `folder`?"));
}
