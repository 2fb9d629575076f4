use super::*;

fn place(text: &str) -> Place {
    text.parse::<SkillSource>().unwrap().place
}

#[test]
fn repositories_are_known_in_each_spelling() {
    let joined = |page: &str| Within::Joined(page.into());
    for (text, url, within) in [
        ("https://github.com/a/b", "https://github.com/a/b", parted("")),
        ("https://github.com/a/b/tree/v/1/c%20d/", "https://github.com/a/b", joined("v/1/c d")),
        (
            "https://github.com/a/tree/blob/m/x.wasm?x#L1",
            "https://github.com/a/tree",
            joined("m/x.wasm"),
        ),
        ("https://gitlab.com/a/b/c/-/tree/m/d", "https://gitlab.com/a/b/c", joined("m/d")),
        ("https://example.com/b.git#v1:c", "https://example.com/b.git", parted("v1:c")),
        ("git+https://example.com/b", "https://example.com/b", parted("")),
        ("git@example.com:a/b.git#:c", "git@example.com:a/b.git", parted(":c")),
    ] {
        let expected = Place::Git(Repository { url: url.into(), within });
        assert_eq!(place(text), expected);
        assert_eq!(place(&text.parse::<SkillSource>().unwrap().to_string()), expected);
    }
    assert!(matches!(place("https://github.com/a/b/archive/main.zip"), Place::Web(_)));
}

#[test]
fn nothing_passes_for_a_transport_or_an_option() {
    for text in ["ext::sh -c x", "--upload-pack=x", "-o@host:x", "a@host::x"] {
        assert_eq!(place(text), Place::Local(text.into()));
    }
    for text in [
        "git+ext://x",
        "http://example.com/a.zip",
        "git://example.com/a",
        "file:///a#--upload-pack=x",
        "oci://me:pw@example.com/a",
        "a\nb",
    ] {
        assert!(text.parse::<SkillSource>().is_err(), "{text}");
    }
}

#[test]
fn credentials_are_not_shown() {
    for (text, shown) in [
        ("https://me:pw@example.com/a.zip?v=1&Token=x", "https://example.com/a.zip?v=1"),
        ("https://token@example.com/a.git#v1", "https://example.com/a.git#v1"),
        ("ssh://git:pw@example.com/a", "ssh://git@example.com/a"),
    ] {
        assert_eq!(text.parse::<SkillSource>().unwrap().to_string(), shown);
    }
}
