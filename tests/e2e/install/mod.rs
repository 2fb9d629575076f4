//! `add`, `update`, `restore` and `remove`, with sources that the tests make.

mod consent;
mod git;
mod pins;
mod restoring;
mod sources;
mod updating;
mod wheels;

use std::io::{Cursor, Write};
use std::net::SocketAddr;

use axum::Router;
use serde_json::Value;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::harness::*;

const CARD: &str = "---\nname: tides\ndescription: Reads tide tables.\nversion: '1'\n---\nGo on.\n";
const CALLS_OUT: &str =
    "import urllib.request\nurllib.request.urlopen('https://api.tides.test/v1')\n";

/// A world with the skill `tides` beside its workspace, not yet added.
fn with_source(files: &[(&str, &str)]) -> World {
    let world = World::with(&[("../tides/SKILL.md", CARD)]);
    files.iter().for_each(|(path, text)| world.write(&format!("../tides/{path}"), text));
    world
}

fn with_added(files: &[(&str, &str)]) -> World {
    let world = with_source(files);
    world.run(&["add", "../tides"]).succeeded();
    world
}

/// An archive of these files. Contents that start with `-> ` make a link.
fn zip(files: &[(&str, &str)]) -> Vec<u8> {
    let (mut zip, options) =
        (ZipWriter::new(Cursor::new(Vec::new())), SimpleFileOptions::default());
    for (path, text) in files {
        match text.strip_prefix("-> ") {
            Some(target) => zip.add_symlink(path, target, options).unwrap(),
            None => {
                zip.start_file(path, options).unwrap();
                zip.write_all(text.as_bytes()).unwrap();
            }
        }
    }
    zip.finish().unwrap().into_inner()
}

async fn serve(app: Router) -> SocketAddr {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(async { axum::serve(listener, app).await });
    address
}

/// The paths of the files in a folder of the workspace.
fn files_in(world: &World, folder: &str) -> Vec<String> {
    let all = tree(&world.path(folder)).into_iter();
    all.filter(|(_, contents)| contents != "/").map(|(path, _)| path).collect()
}

fn pin(world: &World, name: &str) -> toml::Value {
    world.read("skillcell.lock").parse::<toml::Table>().unwrap()["skills"][name].clone()
}

/// The values of all of a skill's grants.
fn granted(world: &World, skill: &str) -> Value {
    let shown = world.run(&["show", skill, "--json"]).succeeded().json();
    let kinds = shown["granted"].as_object().unwrap().values();
    kinds.flat_map(|values| values.as_array().unwrap().clone()).collect()
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in {text}"));
}
