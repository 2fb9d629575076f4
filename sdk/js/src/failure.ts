/** The ways in which a call can fail. */
export type FailureKind =
  "invalid-input" | "not-found" | "denied" | "failed" | "too-large" | "unavailable";

/** Throw one to end a call with its kind. The call's writes vanish. */
export class Failure extends Error {
  override readonly name = "Failure";
  readonly kind: FailureKind;

  /** @param message What happened, to what, and what to do next. */
  constructor(kind: FailureKind, message: string, options?: ErrorOptions) {
    super(message, options);
    this.kind = kind;
  }
}

export const KINDS: readonly FailureKind[] = [
  "invalid-input",
  "not-found",
  "denied",
  "failed",
  "too-large",
  "unavailable",
];
