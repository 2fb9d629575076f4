//! Embeds the SDKs, to which `sdk` holds links, and the templates.

mod embed;

fn main() -> std::io::Result<()> {
    ["sdk", "templates"].into_iter().try_for_each(embed::folder)
}
