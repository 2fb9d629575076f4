type Content = { tag: "bytes"; val: Uint8Array } | { tag: "path"; val: string };

/** A result with more to it than data. A tool that has only data returns that. */
export class Outcome<T = unknown> {
  readonly status: "success" | "partial";
  readonly data: T;
  readonly message: string;
  readonly nextTools: string[] = [];
  readonly attachments: { mediaType: string; content: Content }[] = [];

  private constructor(status: "success" | "partial", data: T, message: string) {
    this.status = status;
    this.data = data;
    this.message = String(message);
  }

  /** It worked. `message` is a sentence for the caller. */
  static success<T>(data: T, message = ""): Outcome<T> {
    return new Outcome("success", data, message);
  }

  /** The data is useful, but something is missing. `message` says what. */
  static partial<T>(data: T, message: string): Outcome<T> {
    return new Outcome("partial", data, message);
  }

  /** Suggests what to call next: this skill's tools by bare name, others as `skill__tool`. */
  next(...tools: string[]): this {
    this.nextTools.push(...tools.map(String));
    return this;
  }

  /** Attaches an image or other bytes. */
  attachBytes(mediaType: string, bytes: ArrayLike<number> | ArrayBuffer): this {
    this.attachments.push({ mediaType, content: { tag: "bytes", val: new Uint8Array(bytes) } });
    return this;
  }

  /** Attaches a workspace file that the skill may read. */
  attachPath(mediaType: string, path: string): this {
    this.attachments.push({ mediaType, content: { tag: "path", val: path } });
    return this;
  }
}
