// One request and its response, over wasi:http.

import { handle } from "wasi:http/outgoing-handler@0.2.10";
import {
  Fields,
  type FutureIncomingResponse,
  httpErrorCode,
  type IncomingResponse,
  OutgoingBody,
  OutgoingRequest,
  type Variant,
} from "wasi:http/types@0.2.10";
import { Failure, type FailureKind } from "./failure.ts";
import { concat, drop, payload, using } from "./wasi.ts";

export interface Outgoing {
  method: string;
  url: URL;
  headers: Headers;
  body: Uint8Array | undefined;
  signal: AbortSignal | null | undefined;
}

export interface Incoming {
  status: number;
  headers: Headers;
  body: Uint8Array<ArrayBuffer>;
}

const METHODS = ["GET", "HEAD", "POST", "PUT", "DELETE", "CONNECT", "OPTIONS", "TRACE", "PATCH"];
/** The most that `blocking-write-and-flush` takes. */
const WRITE_BYTES = 4096;
const READ_BYTES = 1n << 20n;

/** The first that matches an `error-code` explains it. */
const ERRORS: [RegExp, FailureKind, string][] = [
  [/request-denied/, "denied", "this request is not allowed"],
  [/IP-prohibited/, "denied", "its address is private or local, and no grant names that address"],
  [/request-.*(size|too-long)/, "too-large", "the request is too large"],
  [/response-.*size/, "too-large", "the response is too large"],
  [/invalid/, "invalid-input", "the method or the URL is not valid"],
  [/DNS|not-found/, "unavailable", "cannot find an address for this name"],
  [/timeout/, "unavailable", "no answer came in time"],
  [/certificate/, "unavailable", "its TLS certificate is not valid"],
  [/TLS/, "unavailable", "the TLS handshake failed"],
  [/terminated|incomplete/, "unavailable", "the connection ended before the response did"],
  [/connection|destination/, "unavailable", "cannot connect"],
];

export async function exchange(outgoing: Outgoing): Promise<Incoming> {
  let pending: FutureIncomingResponse | undefined;
  try {
    outgoing.signal?.throwIfAborted();
    pending = send(outgoing);
    // The engine's event loop takes no pollable of ours, and to block would stop other requests.
    for (;;) {
      const isReady = using(pending.subscribe(), (pollable) => pollable.ready());
      const answer = isReady ? pending.get()?.val : undefined;
      if (answer?.tag === "ok") return using(answer.val, receive);
      if (answer) throw failure(outgoing, answer.val);
      await new Promise((resolve) => setTimeout(resolve, 1));
      outgoing.signal?.throwIfAborted();
    }
  } catch (error) {
    throw failure(outgoing, payload(error));
  } finally {
    if (pending) drop(pending);
  }
}

function send({ method, url, headers, body: content }: Outgoing): FutureIncomingResponse {
  const request = new OutgoingRequest(fields(headers));
  const known = METHODS.includes(method);
  request.setMethod(known ? { tag: method.toLowerCase() } : { tag: "other", val: method });
  request.setScheme({ tag: url.protocol === "http:" ? "HTTP" : "HTTPS" });
  request.setAuthority(url.host);
  request.setPathWithQuery(url.pathname + url.search);
  const body = request.body();
  // Nothing drains the body before this, so writing a large one first would block for ever.
  const pending = handle(request, undefined);
  try {
    using(body.write(), (stream) => {
      for (let done = 0; content && done < content.length; done += WRITE_BYTES) {
        stream.blockingWriteAndFlush(content.subarray(done, done + WRITE_BYTES));
      }
    });
    OutgoingBody.finish(body, undefined);
  } catch (error) {
    // The request was refused or answered early, and only the response says which.
    payload(error);
  }
  return pending;
}

function fields(headers: Headers): Fields {
  const fields = new Fields();
  headers.forEach((value, name) => {
    const bytes = Uint8Array.from(value, (char) => char.charCodeAt(0));
    try {
      fields.append(name, bytes);
    } catch {
      throw new Failure(
        "invalid-input",
        `the header \`${name}\` is not valid, or is the host's to set`,
      );
    }
  });
  return fields;
}

function receive(response: IncomingResponse): Incoming {
  const headers = new Headers();
  for (const [name, value] of using(response.headers(), (fields) => fields.entries())) {
    headers.append(name, String.fromCharCode(...value));
  }
  const pieces: Uint8Array<ArrayBuffer>[] = [];
  try {
    using(response.consume(), (body) =>
      using(body.stream(), (stream) => {
        for (;;) pieces.push(stream.blockingRead(READ_BYTES));
      }),
    );
  } catch (error) {
    const { tag, val } = payload<Variant>(error);
    if (tag !== "closed") {
      const code = httpErrorCode(val) ?? { tag: "HTTP-response-incomplete" };
      throw Object.assign(new Error(), { payload: code });
    }
  }
  return { status: response.status(), headers, body: concat(pieces) };
}

/** The setters of a request fail with no code. */
function failure({ method, url }: Outgoing, { tag, val }: Variant = { tag: "invalid" }): Failure {
  const other = typeof val === "string" ? val : `the request failed with \`${tag}\``;
  const [, kind, reason] = ERRORS.find(([codes]) => codes.test(tag)) ?? [null, "failed", other];
  return new Failure(kind, `${method} ${url.origin}${url.pathname}: ${reason}`);
}
