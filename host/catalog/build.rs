//! Embeds the files that the Python interpreter is built from. `python` links to `plugins/python`.

mod embed;

fn main() -> std::io::Result<()> {
    embed::folder("python")
}
