use super::*;

fn document(html: &str) -> Document {
    convert(html.into(), &"https://a.test/docs/page".parse().unwrap()).unwrap()
}

fn markdown(html: &str) -> String {
    document(html).text
}

#[test]
fn structure_becomes_markdown() {
    let html = "<h1>Tea <a href=#tea>¶</a></h1><p>Brew <b>hot</b>, with <code>a &lt; b</code>.
        <ul><li>green<li>black<ol start=3><li>Assam</ol></ul>
        <pre class=language-sh><span>boil</span> *now*<br>  pour</pre>";
    assert_eq!(
        markdown(html),
        "# Tea\n\nBrew **hot**, with `a < b`.\n\n- green\n- black\n  3. Assam\n\n\
         ```sh\nboil *now*\n  pour\n```"
    );
}

#[test]
fn links_and_images_are_absolute() {
    assert_eq!(
        markdown("<a href='../b?x=1&y'>B</a> <a href=/><img src=c.png alt=C></a>"),
        "[B](https://a.test/b?x=1&y) [![C](https://a.test/docs/c.png)](https://a.test/)"
    );
    assert_eq!(markdown("<base href=//b.test/v2/><a href=c>C</a>"), "[C](https://b.test/v2/c)");
    assert_eq!(markdown("<a href=javascript:go()>Go</a> <img src=data:,x alt=on>"), "Go on");
}

#[test]
fn every_cell_keeps_its_column() {
    let html = "<table><caption>Teas</caption><tr><td colspan=2>Kind<td>Heat
        <tr><th rowspan=2>Green<td>a|b<td>70<tr><td>c<td>80</table>";
    assert_eq!(
        markdown(html),
        "Teas\n\n| Kind |   | Heat |\n| - | - | - |\n| Green | a\\|b | 70 |\n|   | c | 80 |"
    );
}

#[test]
fn a_table_that_lays_out_the_page_is_not_one() {
    assert_eq!(markdown("<table><tr><td><h2>Left</h2><td>Right</table>"), "## Left\n\nRight");
}

#[test]
fn chrome_is_left_out() {
    let page = document(
        "<title> A \n title </title><style>p {}</style><header>Site</header><nav>Menu</nav>
        <section><header>Heading</header><script>go()</script><p hidden>Secret<p>Text</section>
        <div role=navigation>Next</div><svg><title>Icon</title></svg><footer>Legal</footer>",
    );
    assert_eq!((page.title.as_deref(), &*page.text), (Some("A title"), "Heading\n\nText"));
}

#[test]
fn a_heading_keeps_only_its_words() {
    assert_eq!(markdown("<h2><a href=#tea>Tea</a><button>Copy</button></h2>"), "## Tea");
    assert_eq!(markdown("<h2><button aria-expanded=false>Why?</button></h2>"), "## Why?");
}

#[test]
fn the_main_content_is_preferred() {
    assert_eq!(markdown("Ad<main hidden>Old</main><main>New</main>"), "New");
    assert_eq!(markdown("Ad<article>Post</article><aside><article>More</article></aside>"), "Post");
    assert_eq!(markdown("Blog<article>A</article><article>B</article>"), "Blog\n\nA\n\nB");
    assert_eq!(markdown("<main> </main>Text"), "Text");
}

#[test]
fn deep_nesting_keeps_its_text() {
    for tag in ["<div>", "<b>", "<ul><li>", "<table><td>", "<form><div></form>", "<b><div></b>"] {
        let page = document(&format!("{}<script>go()</script>Bottom", tag.repeat(20_000)));
        assert!(page.text.contains("Bottom") && !page.text.contains("go()"), "{tag}");
        assert!(page.text.len() < 1000 && !page.is_cut, "{tag}");
    }
}

#[test]
fn a_page_that_would_outgrow_memory_is_cut() {
    let crowded = document(&format!("First{}Last", "<?>".repeat(1_000_000)));
    assert_eq!((&*crowded.text, crowded.is_cut), ("First", true));

    let links = "<a href=?>a</a> ".repeat(1000);
    let swollen = document(&format!("<base href=/{}>{links}Last", "x".repeat(50_000)));
    assert!(swollen.is_cut && !swollen.text.contains("Last"));
}
