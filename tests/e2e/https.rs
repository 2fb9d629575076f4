//! A guest's requests over TLS, to servers on loopback that the test has started.
#![cfg(target_os = "linux")]

use serde_json::json;

use crate::harness::*;
use crate::tls::Authority;
use crate::web::Web;

/// Has the guest send its secret to `host`, which the secret is for.
fn send_secret(trusted: &Authority, host: &str) -> Ran {
    let world = World::new();
    world.configure(&format!(
        "[secrets.TOKEN]\nhosts = ['{host}']\nheader = 'X-Token'\n\
         [skills.probe]\nsecrets = ['TOKEN']\nnet = ['{host}']"
    ));
    world.run(&["trust"]).succeeded();
    let headers = json!({ "x-token": "$TOKEN" });
    let input = json!({ "url": format!("https://{host}/a"), "method": "POST", "headers": headers, "body": "b" });
    trusted.trusted_by(world.call_command("probe request --json", input).env("TOKEN", "s3cr3t"))
}

#[tokio::test(flavor = "multi_thread")]
async fn a_secret_reaches_a_server_with_a_good_certificate_and_does_not_come_back() {
    let (authority, web) = (Authority::new(), Web::start());
    let host = authority.front("localhost", &web.host).await;
    let outcome = send_secret(&authority, &host).succeeded().json();
    assert_eq!(web.seen(), ["POST /a x-token=s3cr3t b"]);
    assert_eq!(outcome["data"]["body"], "POST /a x-token=skillcell.secret.TOKEN.placeholder b");
    assert_eq!(outcome["effects"], json!([format!("POST https://{host}/a")]));
}

#[tokio::test(flavor = "multi_thread")]
async fn nothing_is_sent_to_a_server_with_a_wrong_name_or_an_unknown_authority() {
    let (authority, stranger, web) = (Authority::new(), Authority::new(), Web::start());
    for (issuer, name) in [(&authority, "other.test"), (&stranger, "localhost")] {
        let ran = send_secret(&authority, &issuer.front(name, &web.host).await);
        assert!(ran.code == 1 && ran.stdout.to_lowercase().contains("certificate"), "{ran:#?}");
    }
    assert_eq!(web.seen(), [""; 0]);
}
