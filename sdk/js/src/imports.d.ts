// The imports of wit/engine.wit, as ComponentizeJS binds them. A function that returns a `result`
// throws its error, as the `payload` of an `Error`.

declare module "skillcell:skill/host@0.1.0" {
  export function log(level: "debug" | "info" | "warn" | "error", message: string): void;
  export function progress(done: bigint, total: bigint | undefined, message: string): void;
}

declare module "wasi:cli/environment@0.2.10" {
  export function getEnvironment(): [string, string][];
}

declare module "wasi:filesystem/preopens@0.2.10" {
  export interface Stat {
    type: string;
    size: bigint;
    dataModificationTimestamp?: { seconds: bigint; nanoseconds: number };
  }
  export interface Open {
    create?: boolean;
    directory?: boolean;
    truncate?: boolean;
  }
  export interface Descriptor {
    openAt(
      lookup: { symlinkFollow: boolean },
      path: string,
      open: Open,
      mode: { read: boolean; write: boolean },
    ): Descriptor;
    read(length: bigint, offset: bigint): [Uint8Array<ArrayBuffer>, boolean];
    write(bytes: Uint8Array, offset: bigint): bigint;
    stat(): Stat;
    statAt(lookup: { symlinkFollow: boolean }, path: string): Stat;
    readDirectory(): { readDirectoryEntry(): { name: string } | undefined };
    createDirectoryAt(path: string): void;
    removeDirectoryAt(path: string): void;
    unlinkFileAt(path: string): void;
    renameAt(from: string, base: Descriptor, to: string): void;
  }
  export function getDirectories(): [Descriptor, string][];
}

declare module "wasi:http/types@0.2.10" {
  export interface Variant {
    tag: string;
    val?: unknown;
  }
  export class Fields {
    append(name: string, value: Uint8Array): void;
    entries(): [string, Uint8Array][];
  }
  export class OutgoingRequest {
    constructor(headers: Fields);
    setMethod(method: Variant): void;
    setScheme(scheme: Variant): void;
    setAuthority(authority: string): void;
    setPathWithQuery(path: string): void;
    body(): OutgoingBody;
  }
  export class OutgoingBody {
    write(): { blockingWriteAndFlush(bytes: Uint8Array): void };
    static finish(body: OutgoingBody, trailers: undefined): void;
  }
  export interface IncomingResponse {
    status(): number;
    headers(): Fields;
    consume(): { stream(): { blockingRead(length: bigint): Uint8Array<ArrayBuffer> } };
  }
  export interface FutureIncomingResponse {
    subscribe(): { ready(): boolean };
    get(): { val: { tag: "ok"; val: IncomingResponse } | { tag: "err"; val: Variant } } | undefined;
  }
  export function httpErrorCode(error: unknown): Variant | undefined;
}

declare module "wasi:http/outgoing-handler@0.2.10" {
  import type { FutureIncomingResponse, OutgoingRequest } from "wasi:http/types@0.2.10";
  export function handle(request: OutgoingRequest, options: undefined): FutureIncomingResponse;
}
