//! A web server on loopback, which remembers what it was sent.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::response::Response;

pub(crate) struct Web {
    /// As a grant names it.
    pub host: String,
    seen: Arc<Mutex<Vec<String>>>,
    _runtime: Background,
}

/// A runtime that can be dropped within another.
struct Background(Option<tokio::runtime::Runtime>);

impl Drop for Background {
    fn drop(&mut self) {
        self.0.take().unwrap().shutdown_background();
    }
}

impl Web {
    pub(crate) fn start() -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let (host, seen) = (listener.local_addr().unwrap().to_string(), Arc::default());
        let app = Router::new().fallback(answer).with_state(Arc::clone(&seen));
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()
            .unwrap();
        runtime.spawn(async {
            axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), app).await
        });
        Self { host, seen, _runtime: Background(Some(runtime)) }
    }

    pub(crate) fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.host)
    }

    pub(crate) fn seen(&self) -> Vec<String> {
        self.seen.lock().unwrap().clone()
    }
}

async fn answer(State(seen): State<Arc<Mutex<Vec<String>>>>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let body = axum::body::to_bytes(body, usize::MAX).await.unwrap();
    let chosen =
        head.headers.iter().filter(|(name, _)| name.as_str().starts_with("x-") || *name == "range");
    let headers: String =
        chosen.map(|(name, value)| format!(" {name}={}", value.to_str().unwrap())).collect();
    let summary =
        format!("{} {}{headers} {:.100}", head.method, head.uri, String::from_utf8_lossy(&body));
    let summary = summary.trim_end().to_owned();
    seen.lock().unwrap().push(summary.clone());

    let (response, argument) = (Response::builder(), head.uri.query().unwrap_or_default());
    let response = match head.uri.path() {
        "/redirect" => response.status(302).header("location", argument).body(Body::empty()),
        "/bytes" => response.body(vec![b'x'; argument.parse().unwrap()].into()),
        "/gzip" => response.header("content-encoding", "gzip").body(summary.into()),
        "/silent" => std::future::pending().await,
        "/endless" => {
            let chunks = futures::stream::repeat_with(|| Ok::<_, std::convert::Infallible>(vec![0; 1 << 16]));
            response.body(Body::from_stream(chunks))
        }
        "/page" => response.header("content-type", "text/html").body(
            "<title>Hi</title><script>no()</script><h1>Café</h1><p>See <a href='/more'>more</a>.</p>".into(),
        ),
        _ => response.header("x-echo", &summary).body(summary.into()),
    };
    response.unwrap()
}
