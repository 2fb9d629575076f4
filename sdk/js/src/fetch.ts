// The engine's own `fetch` follows no redirect, and does not say why a request failed.

import { exchange, type Incoming, type Outgoing } from "./exchange.ts";
import { Failure } from "./failure.ts";
import { needCall } from "./wasi.ts";

const MAX_REDIRECTS = 20;
const REDIRECTS = [301, 302, 303, 307, 308];
const BODILESS = [204, 205, 304];
const BODY_HEADERS = ["encoding", "language", "length", "location", "type"];
const CREDENTIALS = ["authorization", "cookie"];

export async function fetch(input: RequestInfo | URL, init: RequestInit = {}): Promise<Response> {
  needCall("`fetch`");
  const given = input instanceof Request ? input : undefined;
  const url = webAddress(given?.url ?? String(input));
  const request = new Request(given ?? url, init);
  const { method } = request;
  const body = request.body ? new Uint8Array(await request.arrayBuffer()) : undefined;
  const headers = new Headers([...request.headers]);
  if (body) headers.set("content-length", String(body.length));

  let outgoing: Outgoing = { method, url, headers, body, signal: init.signal ?? given?.signal };
  for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
    const incoming = await exchange(outgoing);
    const location = REDIRECTS.includes(incoming.status) && incoming.headers.get("location");
    if (!location || init.redirect === "manual") return response(incoming, outgoing.url, hops > 0);
    if (init.redirect === "error") throw new Failure("failed", `${url.origin} gave a redirect`);
    outgoing = redirect(outgoing, incoming.status, webAddress(location, outgoing.url));
  }
  throw new Failure("failed", `${url.origin} gave more than ${MAX_REDIRECTS} redirects`);
}

function webAddress(text: string, base?: URL): URL {
  try {
    const url = base ? new URL(text, base) : new URL(text);
    if (url.protocol === "http:" || url.protocol === "https:") return url;
  } catch {
    // It gets the same answer as another scheme.
  }
  throw new Failure("invalid-input", `\`${text}\` is not an http or https URL`);
}

function redirect(last: Outgoing, status: number, url: URL): Outgoing {
  const { method, headers } = last;
  if (url.origin !== last.url.origin) for (const name of CREDENTIALS) headers.delete(name);
  const becomesGet = status === 303 ? method !== "HEAD" : status < 303 && method === "POST";
  if (!becomesGet) return { ...last, url };
  for (const name of BODY_HEADERS) headers.delete(`content-${name}`);
  return { ...last, url, method: "GET", body: undefined };
}

function response({ status, headers, body }: Incoming, url: URL, redirected: boolean): Response {
  const made = new Response(BODILESS.includes(status) ? null : body, { status, headers });
  return Object.defineProperties(made, {
    url: { value: url.href },
    redirected: { value: redirected },
  });
}
