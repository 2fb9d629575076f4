//! Publishing and adding: with Debian's docker-registry and the real minisign, and with a mock for
//! what a good registry never does.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};
use std::{fs, thread};

use axum::body::Body;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use base64::prelude::*;
use oci_client::client::{ClientConfig, ClientProtocol, Config, ImageLayer};
use oci_client::secrets::RegistryAuth::Anonymous;
use serde_json::{Value, json};
use skillcell::Digest;
use skillcell_package::registry::{Content, pull};

use crate::harness::{PROBE, Ran, Running, World, numbered};

const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
const WASM_CONFIG: &str = "application/vnd.wasm.config.v0+json";
const SIGNATURE: &str = "dev.skillcell.minisign.signature";
const CARD: &str = "---\nname: notes\ndescription: Keeps notes.\n---\nWrite them down.\n";
const PASSWORD: &str = "open sesame";
const HTPASSWD: &str = "ada:$2b$04$u4v4n.lbSdsZ2yUUcrD0LuFChFa0uOQKk6uFI6x6iQ4zsf/3ziXAi\n";

/// A docker-registry on loopback, and someone who publishes to it.
struct Registry {
    _process: Running,
    host: String,
    author: World,
}

impl Registry {
    fn start() -> Self {
        Self::with("")
    }

    /// The `settings` follow those of the table `http`, and can add to it.
    fn with(settings: &str) -> Self {
        let author = World::with(&[("notes/SKILL.md", CARD), ("../htpasswd", HTPASSWD)]);
        let base = "version: 0.1\nlog: {accesslog: {disabled: true}}\n\
            storage: {filesystem: {rootdirectory: store}}\nhttp:\n  addr: '127.0.0.1:0'\n";
        author.write("../registry.yml", [base, settings].concat());
        let mut command = Command::new("docker-registry");
        let mut process =
            Running::start(command.args(["serve", "registry.yml"]).current_dir(author.path("..")));
        let mut log = BufReader::new(process.0.stderr.take().unwrap());
        let host = (&mut log).lines().find_map(|line| {
            Some(line.ok()?.split_once("listening on ")?.1.split_once(['"', ','])?.0.to_owned())
        });
        thread::spawn(move || io::copy(&mut log, &mut io::sink()));
        Self { _process: process, host: host.expect("the registry starts"), author }
    }

    fn at(&self, repository: &str) -> String {
        format!("oci://{}/acme/{repository}", self.host)
    }

    /// Publishes the skill `count`, whose tool answers with `version`.
    fn publish(&self, version: usize, options: &[&str]) -> Value {
        self.author.write("count.wasm", numbered(version));
        let words = ["publish", "count.wasm", &self.at("count"), "--json"];
        self.author.run(&[&words, options].concat()).succeeded().json()
    }

    fn url(&self, repository: &str) -> String {
        format!("http://{}/v2/acme/{repository}/manifests/latest", self.host)
    }

    async fn manifest(&self, repository: &str) -> Value {
        let get = http().get(self.url(repository)).header("accept", MANIFEST);
        get.send().await.unwrap().json().await.unwrap()
    }

    async fn set_manifest(&self, repository: &str, manifest: &Value) {
        let put = http().put(self.url(repository)).header("content-type", MANIFEST);
        put.body(manifest.to_string()).send().await.unwrap().error_for_status().unwrap();
    }

    /// Runs minisign in the author's folder.
    fn minisign(&self, args: &[&str], input: &str) -> Ran {
        let mut command = Command::new("minisign");
        command.args(args).current_dir(&self.author.workspace).stdin(Stdio::piped());
        let mut running = Running::start(&mut command);
        running.0.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        running.finish()
    }
}

fn http() -> reqwest::Client {
    reqwest::Client::builder().no_proxy().build().unwrap()
}

/// The client that `wkg` and Wassette use.
fn peer(reference: &str) -> (oci_client::Client, oci_client::Reference) {
    let config = ClientConfig { protocol: ClientProtocol::Http, ..Default::default() };
    (oci_client::Client::new(config), reference.trim_start_matches("oci://").parse().unwrap())
}

fn version(user: &World) -> Value {
    user.call("count run --json", json!({})).succeeded().json()["data"].take()
}

#[track_caller]
fn assert_refused(ran: Ran, parts: &[&str]) {
    assert_ne!(ran.code, 0, "{ran:#?}");
    assert!(parts.iter().all(|part| ran.stderr.contains(part)), "{parts:?} in {ran:#?}");
    let error = ran.stderr.lines().find(|line| line.starts_with("error")).unwrap();
    assert_eq!(error.matches("oci://").count(), 1, "{ran:#?}");
}

fn login(world: &World, args: &[&str], registry: &str, password: &str) -> Ran {
    let mut command = world.command(args);
    command.env("SKILLCELL_REGISTRY", registry).env("SKILLCELL_REGISTRY_USER", "ada");
    let ran = Ran::from(command.env("SKILLCELL_REGISTRY_PASSWORD", password).output().unwrap());
    assert!(!format!("{ran:?}").contains(password), "{ran:#?}");
    ran
}

fn basic() -> String {
    BASE64_STANDARD.encode(format!("ada:{PASSWORD}"))
}

#[test]
#[ignore = "needs docker-registry and minisign; scripts/test runs it"]
fn an_update_must_keep_the_key_that_was_pinned() {
    let (registry, user) = (Registry::start(), World::new());
    let key = registry.publish(1, &[])["signer"].as_str().unwrap().to_owned();
    user.run(&["add", &registry.at("count")]).succeeded();
    assert!(user.read("skillcell.lock").contains(&key));
    assert_eq!(version(&user), 1);

    registry.publish(2, &[]);
    user.run(&["update", "count"]).succeeded();
    assert_eq!(version(&user), 2);

    registry.minisign(&["-G", "-W", "-s", "other.key", "-p", "other.pub"], "").succeeded();
    let other = registry.publish(3, &["--key", "other.key"]);
    let parts = [&key, other["signer"].as_str().unwrap(), "skillcell remove"];
    assert_refused(user.run(&["update", "count"]), &parts);
    registry.publish(4, &["--unsigned"]);
    assert_refused(user.run(&["update", "count"]), &["no longer signed", &key]);
    assert_eq!(version(&user), 2);

    user.run(&["remove", "count"]).succeeded();
    user.run(&["add", &registry.at("count")]).succeeded();
    assert_eq!(version(&user), 4);
    registry.publish(5, &[]);
    user.run(&["update", "count"]).succeeded();
    assert!(user.read("skillcell.lock").contains(&key));
}

#[tokio::test]
#[ignore = "needs docker-registry; scripts/test runs it"]
async fn a_folder_arrives_as_it_was_and_always_packs_alike() {
    let (registry, user) = (Registry::start(), World::new());
    let mut layers = Vec::new();
    for (year, from, skill) in [(30, ".", "./notes"), (40, "notes", ".")] {
        registry.author.write("notes/scripts/écrire.py", "print(1)\n");
        registry.author.write("notes/count.wasm", numbered(7));
        registry.author.write("notes/.wheels/certs/cacert.pem", format!("{year}"));
        registry.author.write("notes/.git/config", format!("{year}"));
        let time = std::time::UNIX_EPOCH + std::time::Duration::from_hours(year * 8760);
        fs::File::open(registry.author.path("notes/SKILL.md")).unwrap().set_modified(time).unwrap();
        let mut publish = registry.author.command(&["publish", skill, &registry.at("notes")]);
        Ran::from(publish.current_dir(registry.author.path(from)).output().unwrap()).succeeded();
        layers.push(registry.manifest("notes").await["layers"].take());
    }
    assert_eq!(layers[0], layers[1]);

    user.run(&["add", &registry.at("notes")]).succeeded();
    let mut files = user.tree();
    files.retain(|path, contents| path.contains("notes/") && contents != "/");
    let names: Vec<_> = files.keys().map(|path| path.split_once("notes/").unwrap().1).collect();
    assert_eq!(names, ["SKILL.md", "count.wasm", "scripts/écrire.py"]);
    assert_eq!(files.values().next().unwrap(), CARD);
    assert_eq!(user.call("notes run --json", json!({})).succeeded().json()["data"], 7);
}

#[tokio::test]
#[ignore = "needs docker-registry; scripts/test runs it"]
async fn a_component_has_the_layout_that_other_tools_use() {
    let registry = Registry::start();
    registry.author.run(&["publish", "probe", &registry.at("probe")]).succeeded();
    let (client, reference) = peer(&registry.at("probe"));
    let image = client.pull(&reference, &Anonymous, vec!["application/wasm"]).await.unwrap();
    assert!(matches!(&image.layers[..], [layer] if layer.data == PROBE));
    assert_eq!(image.manifest.unwrap().media_type.unwrap(), MANIFEST);
    assert_eq!(image.config.media_type, WASM_CONFIG);

    let config: Value = serde_json::from_slice(&image.config.data).unwrap();
    let wit_component::DecodedWasm::Component(resolve, world) =
        wit_component::decode(PROBE).unwrap()
    else {
        panic!("the probe is a component");
    };
    let [imports, exports] = [&resolve.worlds[world].imports, &resolve.worlds[world].exports]
        .map(|items| items.keys().map(|key| resolve.name_world_key(key)).collect::<Vec<_>>());
    let expected = json!({
        "created": config["created"], "architecture": "wasm", "os": "wasip2",
        "layerDigests": [image.layers[0].sha256_digest()],
        "component": { "exports": exports, "imports": imports },
    });
    assert_eq!(config, expected);
    humantime::parse_rfc3339(config["created"].as_str().unwrap()).unwrap();

    let (client, reference) = peer(&registry.at("their.skill:1"));
    let layers = [ImageLayer::new(numbered(5), "application/wasm".into(), None)];
    let config = Config::new("{}", WASM_CONFIG.into(), None);
    client.push(&reference, &layers, config, &Anonymous, None).await.unwrap();
    let pulled = pull(&reference.whole(), None).await.unwrap();
    assert_eq!((&*pulled.name, pulled.signer), ("their-skill", None));
    let exact = registry.at(&format!("their.skill@{}", pulled.manifest_digest));
    assert_eq!(pull(&exact, None).await.unwrap().content, Content::Component(numbered(5)));
}

#[tokio::test]
#[ignore = "needs docker-registry and minisign; scripts/test runs it"]
async fn minisign_makes_the_key_and_checks_the_signature() {
    let registry = Registry::start();
    let (author, twice) = (&registry.author, format!("{PASSWORD}\n{PASSWORD}\n"));
    registry.minisign(&["-G", "-s", "own.key", "-p", "own.pub"], &twice).succeeded();
    author.write("count.wasm", numbered(1));
    let mut publish =
        author.command(&["publish", "count.wasm", &registry.at("count"), "--key", "own.key"]);
    Ran::from(publish.output().unwrap()).failed(2, &["own.key", "SKILLCELL_KEY_PASSWORD"]);
    Ran::from(publish.env("SKILLCELL_KEY_PASSWORD", PASSWORD).output().unwrap()).succeeded();

    let manifest = registry.manifest("count").await;
    author.write("count.wasm.minisig", manifest["annotations"][SIGNATURE].as_str().unwrap());
    let check = || registry.minisign(&["-V", "-p", "own.pub", "-m", "count.wasm"], "");
    assert!(check().succeeded().stdout.contains(&format!("{}/acme/count", registry.host)));
    author.write("count.wasm", numbered(2));
    assert_ne!(check().code, 0);

    // The key that skillcell makes is minisign's kind too, and private.
    let key = registry.publish(1, &[])["signer"].take();
    registry.minisign(&["-R", "-s", "../home/state/signing.key", "-p", "made.pub"], "").succeeded();
    assert_eq!(author.read("made.pub").lines().last().unwrap(), key);
    let mode = fs::metadata(author.path("../home/state/signing.key")).unwrap().permissions();
    assert_eq!(std::os::unix::fs::PermissionsExt::mode(&mode) & 0o777, 0o600);
}

#[tokio::test]
#[ignore = "needs docker-registry; scripts/test runs it"]
async fn what_was_altered_or_signed_for_another_repository_is_refused() {
    let (registry, user) = (Registry::start(), World::new());
    let add = |repository| user.run(&["add", &registry.at(repository)]);
    registry.publish(1, &[]);
    let first = registry.manifest("count").await;

    registry.author.run(&["publish", "count.wasm", &registry.at("other")]).succeeded();
    let mut other = registry.manifest("other").await;
    other["annotations"] = first["annotations"].clone();
    registry.set_manifest("other", &other).await;
    assert_refused(add("other"), &["bad signature", "another skill"]);

    registry.publish(2, &[]);
    let mut second = registry.manifest("count").await;
    second["annotations"] = first["annotations"].clone();
    registry.set_manifest("count", &second).await;
    assert_refused(add("count"), &["bad signature"]);

    registry.publish(3, &["--unsigned"]);
    let digest = Digest::of(numbered(3));
    let blob = format!("../store/docker/registry/v2/blobs/sha256/{digest:.2}/{digest}/data");
    registry.author.write(&blob, numbered(4));
    assert_refused(add("count"), &["does not match its digest"]);
    assert_refused(add("missing"), &["does not have"]);
    assert!(!user.tree().keys().any(|path| path.ends_with(".wasm")));
}

#[test]
#[ignore = "needs docker-registry; scripts/test runs it"]
fn a_login_comes_from_the_environment_or_from_docker() {
    let registry = Registry::with("auth: {htpasswd: {realm: test, path: htpasswd}}");
    let (author, host, at) = (&registry.author, &registry.host, registry.at("notes"));
    let publish = ["publish", "./notes", &at];
    assert_refused(author.run(&publish), &["needs a login", "docker login"]);
    assert_refused(login(author, &publish, "localhost:1", PASSWORD), &["needs a login"]);
    assert_refused(login(author, &publish, host, "not it at all"), &["was refused"]);
    login(author, &publish, host, PASSWORD).succeeded();

    let user = World::new();
    let docker = |config: Value| user.write("../user/.docker/config.json", config.to_string());
    docker(json!({ "auths": { "localhost:1": { "auth": basic() } } }));
    assert_refused(user.run(&["add", &at]), &["needs a login"]);
    docker(json!({ "auths": { host: { "auth": basic() } } }));
    user.run(&["add", &at]).succeeded();

    docker(json!({ "credsStore": "test" }));
    let answer = json!({ "Username": "ada", "Secret": PASSWORD });
    let script = format!("#!/bin/sh\nread -r host\n[ \"$host\" = {host} ] && echo '{answer}'\n");
    user.write("../bin/docker-credential-test", script);
    let executable = std::os::unix::fs::PermissionsExt::from_mode(0o755);
    fs::set_permissions(user.path("../bin/docker-credential-test"), executable).unwrap();
    let update = user.command(&["update", "notes"]).env("PATH", user.path("../bin")).output();
    Ran::from(update.unwrap()).succeeded();
}

#[test]
#[ignore = "needs docker-registry; scripts/test runs it"]
fn the_pinned_version_is_restored_after_its_tag_has_moved() {
    let (registry, user) = (Registry::start(), World::new());
    registry.publish(1, &[]);
    user.run(&["add", &registry.at("count")]).succeeded();
    registry.publish(2, &["--unsigned"]);
    let clone = World::with(&[("skillcell.lock", &user.read("skillcell.lock"))]);
    clone.run(&["restore"]).succeeded();
    assert_eq!((version(&clone), clone.tree()), (json!(1), user.tree()));
}

/// A registry on loopback is spoken to in plain HTTP, so this one has a name, behind a proxy.
#[cfg(target_os = "linux")]
#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs docker-registry; scripts/test runs it"]
async fn a_registry_elsewhere_is_reached_over_tls() {
    use crate::tls::{Authority, proxy_to};

    let (authority, user) = (Authority::new(), World::new());
    let (certificate, key) = authority.certify(&["registry.test", "127.0.0.1"]);
    user.write("../tls.pem", certificate.pem() + &key.serialize_pem());
    let pem = user.path("../tls.pem");
    let registry = Registry::with(&format!(
        "  tls: {{certificate: {pem:?}, key: {pem:?}}}\nauth: {{htpasswd: {{realm: test, path: htpasswd}}}}"
    ));
    let (author, proxy) = (&registry.author, proxy_to(&registry.host).await);
    let run = |world: &World, trusted: &Authority, args: &[&str]| {
        let logins = json!({ "auths": { "registry.test": { "auth": basic() } } });
        world.write("../user/.docker/config.json", logins.to_string());
        trusted.trusted_by(world.command(args).env("HTTPS_PROXY", &proxy))
    };
    let at = "oci://registry.test/acme/count";
    author.write("count.wasm", numbered(1));
    let (publish, add, stranger) = (["publish", "count.wasm", at], ["add", at], Authority::new());
    assert_refused(run(author, &stranger, &publish), &["certificate"]);
    run(author, &authority, &publish).succeeded();
    assert_refused(run(&user, &stranger, &add), &["certificate"]);
    assert_refused(run(&user, &authority, &["add", "oci://other.test/count"]), &["certificate"]);
    run(&user, &authority, &add).succeeded();
    assert_eq!(version(&user), 1);

    // Unlike the tests' own servers it offers HTTP/2, as most hosts that a guest will call do.
    let request = format!("probe request --allow-net {}", registry.host);
    let input = json!({ "url": format!("https://{}/v2/", registry.host) });
    let answer = authority.trusted_by(&mut user.call_command(&request, input)).succeeded().json();
    assert!(answer["body"].as_str().unwrap().contains("UNAUTHORIZED"), "{answer}");
}

/// Each request's path, and its `Authorization`.
type Seen = Arc<Mutex<Vec<(String, String)>>>;

/// Serves on loopback until the test ends. `answer` is given the path and the `Authorization`.
async fn mock(answer: impl Fn(&str, &str) -> Response + Send + Sync + 'static) -> (String, Seen) {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (host, seen) = (listener.local_addr().unwrap().to_string(), Seen::default());
    let shared = Arc::new((answer, seen.clone()));
    let handle = move |request: Request| {
        let login = request.headers().get("authorization").map_or("", |one| one.to_str().unwrap());
        shared.1.lock().unwrap().push((request.uri().to_string(), login.into()));
        std::future::ready(shared.0(request.uri().path(), login))
    };
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(handle)).into_future());
    (host, seen)
}

fn manifest_of(media_type: &str, bytes: &[u8], size: usize) -> Response {
    let digest = format!("sha256:{}", Digest::of(bytes));
    let layer = json!({ "mediaType": media_type, "digest": digest, "size": size });
    axum::Json(json!({ "schemaVersion": 2, "config": layer, "layers": [layer] })).into_response()
}

fn redirect(to: &str) -> Response {
    axum::response::Redirect::temporary(to).into_response()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_token_is_fetched_and_goes_to_the_registry_alone() {
    let (store, stored) = mock(|path, _| match path {
        "/first" => redirect("/second"),
        _ => numbered(1).into_response(),
    })
    .await;
    let (host, seen) = mock(move |path, login| match (path, login) {
        ("/token", _) => json!({ "token": "t0ken" }).to_string().into_response(),
        (_, "") => {
            let challenge = [("www-authenticate", r#"Bearer realm="/token",service="a,b""#)];
            (StatusCode::UNAUTHORIZED, challenge).into_response()
        }
        _ if path.contains("blobs") => redirect(&format!("http://{store}/first")),
        _ => manifest_of("application/wasm", &numbered(1), numbered(1).len()),
    })
    .await;

    let user = World::new();
    login(&user, &["add", &format!("oci://{host}/count")], &host, PASSWORD).succeeded();
    assert_eq!(version(&user), 1);
    let logins = |seen: &Seen| seen.lock().unwrap().iter().map(|one| one.1.clone()).collect();
    let [at_registry, at_store]: [Vec<_>; 2] = [&seen, &stored].map(logins);
    assert_eq!(at_registry, ["", &format!("Basic {}", basic()), "Bearer t0ken", "Bearer t0ken"]);
    assert_eq!(at_store, ["", ""]);
    assert_eq!(seen.lock().unwrap()[1].0, "/token?service=a%2Cb&scope=repository%3Acount%3Apull");
}

#[tokio::test]
async fn a_pull_is_bounded_whatever_the_registry_sends() {
    let (host, _) = mock(|path, _| {
        let zeros = futures::stream::repeat_with(|| io::Result::Ok(vec![0; 4096]));
        let endless = Body::from_stream(zeros);
        match path.split('/').collect::<Vec<_>>()[2..] {
            ["huge", ..] => manifest_of("application/wasm", b"", (256 << 20) + 1),
            ["long-layer", "manifests", _] => manifest_of("application/wasm", b"", 256 << 10),
            ["image", ..] => manifest_of("application/vnd.oci.image.layer.v1.tar", b"", 0),
            ["long-error", ..] => (StatusCode::BAD_GATEWAY, endless).into_response(),
            ["circle", ..] => redirect(path),
            ["exact", ..] => manifest_of("application/wasm", b"", 0),
            _ => endless.into_response(),
        }
    })
    .await;
    for (repository, why) in [
        ("huge", "may have 256.0 MiB"),
        ("long-layer", "does not match its digest"),
        ("long-manifest", "more than 1 MiB"),
        ("long-error", "502"),
        ("image", "is not a skill"),
        ("circle", "redirects too often"),
        (&format!("exact@sha256:{}", Digest::of("")), "does not match its digest"),
    ] {
        let error = pull(&format!("{host}/{repository}"), None).await.unwrap_err().to_string();
        assert!(error.contains(why), "{repository}: {error}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn nothing_is_sent_of_a_skill_that_has_credentials_or_does_not_load() {
    let (host, seen) = mock(|_, _| StatusCode::NOT_FOUND.into_response()).await;
    let author = World::with(&[
        ("notes/SKILL.md", CARD),
        ("notes/.env", "KEY=1"),
        ("notes/.wheels/certs/cacert.pem", ""),
        ("notes/.env.example", "KEY="),
        ("notes/deploy/ID_RSA", "secret"),
        ("broken.wasm", "not WebAssembly"),
    ]);
    let publish = |skill| author.run(&["publish", skill, &format!("oci://{host}/notes")]);
    publish("./notes").failed(2, &["credentials: .env, deploy/ID_RSA;"]);
    publish("broken.wasm").failed(2, &["broken"]);
    publish("files").failed(2, &["bundled"]);
    assert_eq!(*seen.lock().unwrap(), []);
    assert!(!author.path("../home/state/signing.key").exists());
}
