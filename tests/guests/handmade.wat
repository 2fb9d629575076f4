;; The smallest skill, for tests that need instructions which no compiler emits. A test puts its own
;; in place of the two words in capitals.
(component
  (core module $main
    (memory (export "memory") 1)
    ;; ITEMS
    ;; The address and length of the manifest, and then the manifest.
    (data (i32.const 0) "\08\00\00\00\2c\00\00\00{\"tools\":[{\"name\":\"run\",\"input_schema\":{}}]}")
    ;; A successful outcome whose data is the one byte at 256.
    (data (i32.const 136) "\00\01\00\00\01\00\00\00")
    (data (i32.const 256) "0")
    (func (export "realloc") (param i32 i32 i32 i32) (result i32) (i32.const 1024))
    (func (export "describe") (result i32) (i32.const 0))
    (func (export "call") (param i32 i32 i32 i32) (result i32)
      ;; BODY
      (i32.const 128)))
  (core instance $main (instantiate $main))

  (type $status (enum "success" "partial"))
  (type $content (variant (case "bytes" (list u8)) (case "path" string)))
  (type $attachment (record (field "media-type" string) (field "content" $content)))
  (type $outcome (record
    (field "status" $status) (field "data" string) (field "message" string)
    (field "next" (list string)) (field "attachments" (list $attachment))))
  (type $kind (enum "invalid-input" "not-found" "denied" "failed" "too-large" "unavailable"))
  (type $failure (record (field "kind" $kind) (field "message" string)))
  (func $describe (result string)
    (canon lift (core func $main "describe") (memory (core memory $main "memory"))))
  (func $call (param "tool" string) (param "input" string) (result (result $outcome (error $failure)))
    (canon lift (core func $main "call") (memory (core memory $main "memory"))
      (realloc (core func $main "realloc"))))
  (instance $tools
    (export "status" (type $status))
    (export "content" (type $content))
    (export "attachment" (type $attachment))
    (export "outcome" (type $outcome))
    (export "failure-kind" (type $kind))
    (export "failure" (type $failure))
    (export "describe" (func $describe))
    (export "call" (func $call)))
  (export "skillcell:skill/tools@0.1.0" (instance $tools)))
