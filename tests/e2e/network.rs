//! HTTP and secrets. Every request goes to a server on loopback that the test has started.

use serde_json::{Value, json};
use skillcell::{Context, ErrorKind};

use crate::harness::*;
use crate::web::Web;

fn granted(web: &Web, more: &str) -> String {
    format!("{ALL}\nnet = ['{}']\n{more}", web.host)
}

#[tokio::test]
async fn a_request_reaches_a_granted_host_and_port_and_no_other() {
    let (world, web, other) = (World::new(), Web::start(), Web::start());
    let host = world.host(&granted(&web, ""));
    let post = json!({ "url": web.url("/a?b"), "method": "POST", "headers": { "x-a": "1" }, "body": "x".repeat(200_000) });
    let outcome = succeeded(probe(&host, "request", post).await);
    assert_eq!(outcome.data["body"], format!("POST /a?b x-a=1 {}", "x".repeat(100)));
    assert_eq!(outcome.effects, [format!("POST {}", web.url("/a"))]);

    let outcome = probe(&host, "request", json!({ "url": other.url("/") })).await;
    assert_ends_as(&outcome, ErrorKind::Denied);
    assert_eq!(denials(&outcome), [format!("net {}", other.host)]);
    let url = format!("http://{}@{}/", web.host, other.host);
    assert!(probe(&host, "request", json!({ "url": url })).await.error().is_some());
    assert_eq!(other.seen(), [""; 0]);
}

#[test]
fn nothing_is_granted_by_default_and_the_suggested_command_grants_it() {
    let (world, web) = (World::new(), Web::start());
    let input = json!({ "url": web.url("/page").replace("127.0.0.1", "localhost") });
    let denied = world.call("fetch page", input.clone());
    denied.failed(1, &["(denied)", "denied: net localhost:"]);
    assert_eq!(web.seen(), [""; 0]);

    world.run_suggested(&denied, "to grant that: ").succeeded();
    let page = world.call("fetch page", input.clone()).succeeded().json();
    let link = input["url"].as_str().unwrap().replace("page", "more");
    assert_eq!(
        (&page["title"], page["content"].as_str().unwrap().trim()),
        (&json!("Hi"), &*format!("# Café\n\nSee [more]({link})."))
    );
}

#[test]
fn every_hop_of_a_redirect_is_checked() {
    let (world, web, other) = (World::new(), Web::start(), Web::start());
    let input = json!({ "url": web.url(&format!("/redirect?{}", other.url("/page"))) });
    let first = format!("fetch page --allow-net {}", web.host);
    world.call(&first, input.clone()).failed(1, &[&format!("denied: net {}", other.host)]);
    assert_eq!(other.seen(), [""; 0]);
    assert_eq!(
        world.call(&format!("{first} --allow-net {}", other.host), input).json()["title"],
        "Hi"
    );
}

#[test]
fn a_proxy_in_the_environment_is_not_used() {
    let (world, web, proxy) = (World::new(), Web::start(), Web::start());
    let mut command = world.call_command(
        &format!("probe request --allow-net {}", web.host),
        json!({ "url": web.url("/") }),
    );
    Ran::from(command.env("http_proxy", proxy.url("")).output().unwrap()).succeeded();
    assert_eq!((web.seen().len(), proxy.seen().len()), (1, 0));
}

#[tokio::test]
async fn requests_are_limited_in_count_size_and_time() {
    let (world, web) = (World::new(), Web::start());
    let host = world.host(&granted(&web, "requests = 3\nnet_bytes = '1KiB'"));
    let request = |path: &str, times: u32, body: usize| {
        let input = json!({ "url": web.url(path), "times": times, "body": "x".repeat(body), "ignore_errors": true });
        probe(&host, "request", input)
    };
    succeeded(request("/bytes?1", 3, 0).await);
    succeeded(request("/bytes?500", 2, 12).await);
    for (path, times, body) in
        [("/bytes?1", 4, 0), ("/bytes?500", 2, 13), ("/bytes?0", 1, 1025), ("/endless", 1, 0)]
    {
        assert_ends_as(&request(path, times, body).await, ErrorKind::TooLarge);
    }
    let silent = probe(
        &world.host(&granted(&web, "timeout = '200ms'")),
        "request",
        json!({ "url": web.url("/silent") }),
    )
    .await;
    assert_ends_as(&silent, ErrorKind::Timeout);
}

#[tokio::test]
async fn a_dry_run_may_look_but_not_send() {
    let (world, web, mut cx) = (World::new(), Web::start(), Context::new());
    cx.dry_run = true;
    let host = world.host(&granted(&web, ""));
    let request = |method| {
        host.call("probe", "request", json!({ "url": web.url("/"), "method": method }), &cx)
    };
    succeeded(request("GET").await);
    assert_ends_as(&request("DELETE").await, ErrorKind::Denied);
    assert_eq!(web.seen(), ["GET /"]);
}

#[tokio::test]
async fn a_call_that_has_sent_something_is_not_run_again() {
    for (method, error, requests) in [("GET", None, 2), ("POST", Some(ErrorKind::Conflict), 1)] {
        let (world, web) = (World::with(&[("n", "1")]), Web::start());
        let host = world.host(&granted(&web, ""));
        // The commit waits for this lock, and by then the file has changed.
        let holder = std::fs::File::open(&world.workspace).unwrap();
        holder.lock().unwrap();
        let overtake = async {
            while web.seen().is_empty() {
                tokio::time::sleep(std::time::Duration::from_millis(1)).await;
            }
            world.write("n", "10");
            drop(holder);
        };
        let (outcome, ()) = tokio::join!(
            probe(&host, "request", json!({ "url": web.url("/"), "method": method, "count": "n" })),
            overtake
        );
        assert_eq!((outcome.error(), web.seen().len()), (error, requests), "{}", outcome.message);
    }
}

#[tokio::test]
async fn a_request_that_found_no_server_is_no_effect() {
    // The mock speaks no TLS, so no connection is ever made.
    let (world, web) = (World::new(), Web::start());
    let input = json!({ "url": format!("https://{}/", web.host), "method": "POST" });
    let outcome = probe(&world.host(&granted(&web, "")), "request", input).await;
    assert!(outcome.error().is_some() && outcome.effects.is_empty(), "{outcome:?}");
}

#[test]
fn undo_names_what_is_beyond_its_reach() {
    let (world, web) = (World::new(), Web::start());
    let input = json!({ "url": web.url("/orders"), "method": "POST", "count": "n" });
    world
        .call(&format!("probe request --allow-write n --allow-net {}", web.host), input)
        .succeeded();
    let ran = world.run(&["undo"]).succeeded();
    assert!(
        ran.stderr.contains(&format!("beyond the reach of undo: POST {}", web.url("/orders"))),
        "{ran:#?}"
    );
    assert_eq!(world.tree(), Tree::new());
}

const VALUE: &str = "hunter2/s3cr3t";

/// A world whose `probe` may reach both servers, and send two secrets to the first.
fn with_secrets() -> (World, [Web; 2]) {
    let (world, [web, other]) = (World::new(), [Web::start(), Web::start()]);
    world.configure(&format!(
        "[secrets.TOKEN]\nenv = 'REAL'\nhosts = ['{0}']\nheader = 'X-Token'\n\
         [secrets.KEY]\nenv = 'REAL'\nhosts = ['{0}']\nquery = 'key'\n\
         [skills.probe]\nsecrets = ['TOKEN', 'KEY']\nenv = ['REAL']\nnet = ['{0}', '{1}']",
        web.host, other.host
    ));
    world.run(&["trust"]).succeeded();
    (world, [web, other])
}

fn call_with_secret(world: &World, tool: &str, input: Value) -> Ran {
    let mut command = world.call_command(&format!("probe {tool} --json"), input);
    let ran = Ran::from(
        command.env("REAL", VALUE).env("SKILLCELL_LOG", "skillcell=trace").output().unwrap(),
    );
    let everything = format!("{ran:?} {:?}", tree(&world.path("../home")));
    assert!(!everything.contains("s3cr3t"), "{ran:#?}");
    ran
}

#[test]
fn a_secret_goes_only_in_its_slot_and_never_comes_back() {
    let (world, [web, _]) = with_secrets();
    let env = call_with_secret(&world, "env", json!({})).json()["data"].clone();
    assert_eq!(Vec::from_iter(env.as_object().unwrap().keys()), ["KEY", "TOKEN"]);

    let headers = json!({ "x-token": "Bearer $TOKEN", "x-other": "$TOKEN", "range": "bytes=0-3" });
    let input = json!({ "url": web.url("/?key=$KEY&q=$KEY"), "method": "POST", "headers": headers, "body": "$KEY" });
    let data = call_with_secret(&world, "request", input).succeeded().json()["data"].clone();
    let (key, token) = (env["KEY"].as_str().unwrap(), env["TOKEN"].as_str().unwrap());
    let sent = &web.seen()[0];
    for part in [
        "?key=hunter2%2Fs3cr3t&",
        &format!("q={key}"),
        &format!("x-token=Bearer {VALUE}"),
        &format!("x-other={token}"),
    ] {
        assert!(sent.contains(part), "{part} in {sent}");
    }
    assert!(sent.ends_with(key) && !sent.contains("range"), "{sent}");
    assert_eq!(data["headers"]["x-echo"], data["body"]);
    assert_eq!(data["headers"]["content-length"], data["body"].as_str().unwrap().len().to_string());
}

#[test]
fn a_secret_goes_to_no_other_host_and_cannot_hide_in_an_encoded_reply() {
    let (world, [web, other]) = with_secrets();
    let request = |url| {
        call_with_secret(
            &world,
            "request",
            json!({ "url": url, "headers": { "x-token": "$TOKEN" } }),
        )
        .json()
    };
    assert_eq!(request(other.url("/"))["denied"][0]["capability"], "secret");
    assert_eq!(other.seen(), [""; 0]);
    assert_eq!(request(web.url("/gzip"))["status"], "error");
}
