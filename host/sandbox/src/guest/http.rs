//! `wasi:http`, with every request handed to the call's session.

use std::sync::Arc;

use http::{Request, Response};
use wasmtime_wasi_http::{
    Error, RequestOptions, Result, WasiBody, WasiHttpCtx, WasiHttpCtxView, WasiHttpHooks,
    WasiHttpView,
};

use super::Guest;
use crate::Limits;
use crate::net::{Network, Session, Traffic};

/// The most that a set of headers, or a body that is being written, holds. With the limit on
/// handles, this bounds what requests that are never sent can cost.
const BUFFER_BYTES: usize = 32 << 10;

pub(super) struct Http {
    settings: WasiHttpCtx,
    hooks: Hooks,
}

struct Hooks {
    network: Option<Arc<Network>>,
    limits: Limits,
    dry_run: bool,
    /// It is made for the first request.
    session: Option<Arc<Session>>,
}

impl Http {
    pub(super) fn new(network: Option<Arc<Network>>, limits: Limits, dry_run: bool) -> Self {
        let mut settings = WasiHttpCtx::new();
        settings.set_field_size_limit(BUFFER_BYTES);
        Self { settings, hooks: Hooks { network, limits, dry_run, session: None } }
    }

    pub(super) fn finish(self) -> Traffic {
        self.hooks.session.map(|session| session.finish()).unwrap_or_default()
    }
}

impl WasiHttpView for Guest {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        self.has_reached_out = true;
        WasiHttpCtxView {
            hooks: &mut self.http.hooks,
            ctx: &mut self.http.settings,
            table: &mut self.table,
        }
    }
}

type Pending<T> = Box<dyn Future<Output = Result<T>> + Send>;

impl WasiHttpHooks for Hooks {
    fn send_request(
        &mut self,
        request: Request<WasiBody>,
        options: Option<RequestOptions>,
        _: Pending<()>,
    ) -> Pending<(Response<WasiBody>, Pending<()>)> {
        let Some(network) = &self.network else {
            return Box::new(async { Err(Error::HttpRequestDenied) });
        };
        let new = || Arc::new(Session::new(network.clone(), self.limits, self.dry_run));
        let session = self.session.get_or_insert_with(new).clone();
        let approved = session.approve(request);
        Box::new(async move {
            let response = session.send(approved?, options.unwrap_or_default()).await?;
            Ok((response, Box::new(async { Ok(()) }) as Pending<()>))
        })
    }

    /// The client derives it from the URL that was checked.
    fn set_host_header(&mut self) -> bool {
        false
    }

    fn p2_outgoing_body_chunk_size(&mut self) -> usize {
        BUFFER_BYTES
    }
}
