//! Scripts' requests over TLS, to servers on loopback that the test has started.
#![cfg(target_os = "linux")]

use super::*;
use crate::tls::Authority;
use crate::web::Web;

const GET: &str = r#"
import sys, requests, urllib.request

url = sys.argv[1]
for get in [
    lambda: urllib.request.urlopen(url + "/urllib", b"a").read().decode(),
    lambda: requests.get(url + "/requests").text,
    lambda: requests.get(url + "/requests", verify=False).text,
]:
    try:
        print(get())
    except OSError as error:
        print("refused" if "certificate" in str(error) else error)
"#;

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Python and pip to build the interpreter; scripts/test runs it"]
async fn urllib_and_requests_reach_only_a_server_with_a_good_certificate() {
    let (world, authority, web) = (world_with(&[("get.py", GET)]), Authority::new(), Web::start());
    let get = async |issuer: &Authority, name| {
        let host = issuer.front(name, &web.host).await;
        let args = ["exec", "--allow-net", &host, "demo", "get.py", &format!("https://{host}")];
        authority.trusted_by(&mut world.command(&args)).succeeded().stdout
    };
    let refused = "refused\n".repeat(3);
    assert_eq!(get(&authority, "other.test").await, refused);
    assert_eq!(get(&Authority::new(), "localhost").await, refused);
    assert_eq!(web.seen(), [""; 0]);
    assert_eq!(
        get(&authority, "localhost").await,
        "POST /urllib a\nGET /requests\nGET /requests\n"
    );
}
