openapi: 3.1.0
info:
  title: Lockstep
  version: "1"
  description: >-
    Controls one pipeline. Calls may be repeated or made at the same time, and a refused one changes nothing.
    A body may hold 1 MiB.
security:
  - {}
  - token: []
paths:
  /api/status:
    get:
      operationId: status
      summary: The pipeline now
      responses: &status
        "200":
          description: The status
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Status"}
        default: &problem {$ref: "#/components/responses/Problem"}
  /api/trend:
    get:
      operationId: trend
      summary: Lag and throughput over the last 15 minutes
      responses:
        "200":
          description: Samples, oldest first
          content:
            application/json:
              schema:
                type: array
                items:
                  type: object
                  properties:
                    at: {type: string, format: date-time}
                    lag_seconds: {type: [number, "null"]}
                    rows_per_second: {type: integer}
        default: *problem
  /api/pause:
    post:
      operationId: pause
      summary: Returns once drained and checkpointed. The pause survives a restart.
      responses: *status
  /api/resume:
    post:
      operationId: resume
      summary: Ends a pause, or tries again after a halt
      responses: *status
  /api/restart:
    post:
      operationId: restart
      summary: Reconnects, and goes on from the checkpoint or from a position
      description: A position that is malformed, purged, in the future or inside a transaction gets a 422.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                position:
                  description: The object that the status gave, a GTID set, a file and offset, or an LSN
                  type: [object, string, integer, "null"]
                  examples:
                    - 3e11fa47-71ca-11e1-9e33-c80aa9429562:1-56
                    - binlog.000003:197
                    - 0/1A2B3C8
                    - {file: binlog.000003, pos: 197}
                accept_gap:
                  description: When going forward, do not copy the tables again
                  type: boolean
                  default: false
      responses: *status
  /api/skip-ddl:
    post:
      operationId: skipDdl
      summary: Skips the statement that halted the pipeline, and backfills its tables
      responses: *status
  /api/reload:
    post:
      operationId: reload
      summary: Reads the configuration again, and applies changed table lists and throttles
      responses:
        "200":
          description: The keys that changed
          content:
            application/json:
              schema:
                type: object
                properties:
                  applied: {type: array, items: {type: string}}
                  need_restart: {type: array, items: {type: string}}
        default: *problem
  /api/verify:
    get:
      operationId: progress
      summary: How far the verification under way has come. All zero if there is none.
      responses:
        "200":
          description: Progress. Rows are counted on both sides.
          content:
            application/json:
              schema:
                type: object
                properties:
                  tables_done: {type: integer}
                  tables: {type: integer}
                  rows_read: {type: integer}
                  rows_estimated: {type: integer}
        default: *problem
    post:
      operationId: verify
      summary: Compares every value, and answers when that is done. Verifications and repairs take turns.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                tables: &tables {type: array, items: {type: string}, description: Names on either side. None means all.}
                where: &where {type: [string, "null"], description: An SQL condition that both sides understand}
                no_values: {type: boolean, default: false}
      responses:
        "200":
          description: The report, whatever its verdict
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Report"}
        default: *problem
  /api/repair:
    post:
      operationId: repair
      summary: Verifies, or takes a plan, and copies the rows that differ again
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                tables: *tables
                plan: {$ref: "#/components/schemas/Plan"}
                max_actions: {type: [integer, "null"], minimum: 0}
                dry_run: {type: boolean, default: false}
      responses:
        "200":
          description: Only the tables that had differences or problems
          content:
            application/json:
              schema:
                type: object
                properties:
                  tables:
                    type: array
                    items:
                      type: object
                      properties:
                        name: {type: string}
                        mended: {type: integer, description: Differences repaired}
                        copied: {type: boolean, description: Whether that took a whole copy}
                        left: {type: integer, description: What max_actions left undone}
                        undecided: {type: integer}
                        unmendable: {type: array, items: {type: string}, description: Why other differences remain}
                        trouble: {type: [string, "null"]}
        default: *problem
  /api/resync:
    post:
      operationId: resync
      summary: Copies tables again, and answers when that is done
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [tables]
              properties:
                tables: *tables
                where: *where
      responses: *status
  /api/wait:
    post:
      operationId: wait
      summary: Answers once all that the source has committed by now is visible, in tables and consistent views
      description: When the time is up, it answers 503, and says what it was waiting for.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                timeout_seconds: {type: number, exclusiveMinimum: 0, maximum: 604800, default: 60}
      responses: *status
  /healthz:
    get:
      operationId: health
      summary: Whether the process is alive, in any state
      security: []
      responses:
        "200": {description: It is}
  /readyz:
    get:
      operationId: readiness
      summary: Whether the pipeline is copying or streaming
      security: []
      responses:
        "200": {description: It is}
        "503": *problem
  /metrics:
    get:
      operationId: metrics
      summary: Metrics for Prometheus
      responses:
        "200":
          description: The text format
          content:
            text/plain: {}
        default: *problem
components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: "The value of cli.token, where that is set"}
  responses:
    Problem:
      description: >-
        400 a malformed body, 401 no valid token, 403 a request from another origin, 409 the pipeline halted or is
        not the one meant, 413 too large, 422 refused, 503 a server cannot be reached
      content:
        application/problem+json:
          schema:
            type: object
            properties:
              type: {type: string}
              title: {type: string}
              status: {type: integer}
              detail: {type: string, description: The cause and the fix}
  schemas:
    Status:
      type: object
      properties:
        name: {type: string}
        state: {enum: [starting, copying, streaming, paused, standby, retrying, halted]}
        at: {type: string, format: date-time, description: "Now, by Lockstep's clock"}
        lag_seconds:
          description: How far the replica is behind the source
          type: [number, "null"]
        position:
          description: The checkpoint
          type: [object, "null"]
          additionalProperties: {type: string}
        position_text: {type: [string, "null"], description: The checkpoint as a person reads it}
        retained_log_bytes:
          description: WAL that the slot holds. Null on MySQL, which frees its log by age.
          type: [integer, "null"]
        last_error: {type: [string, "null"], description: Why it is retrying or halted. Null once that has passed.}
        last_error_at: {type: [string, "null"], format: date-time, description: When that trouble began}
        can_skip_ddl: {type: boolean, description: Whether it is halted by a schema change that /api/skip-ddl gets past}
        warnings:
          description: Include patterns and per-table settings that match nothing, and columns that were widened for a value.
          type: array
          items: {type: string}
        counts:
          description: Since the process started. A row counts once ClickHouse has acknowledged it.
          type: object
          properties:
            streamed_rows: {type: integer}
            copied_rows: {type: integer}
            unchanged_rows: {type: integer}
            read_rows: {type: integer, description: "Read from the source by backfills, also if not written yet"}
            schema_changes: {type: integer}
            clamped_values: {type: integer}
            errors: {type: integer}
        tables: {type: array, items: {$ref: "#/components/schemas/Table"}}
        events:
          description: The newest 50 of each kind, oldest first
          type: array
          items:
            type: object
            properties:
              at: {type: string, format: date-time}
              kind: {enum: [schema_change, copy, failover, recovery, warning, error]}
              text: {type: string}
        consistent_views:
          description: Null unless consistent.tables is set
          type: [object, "null"]
          properties:
            lag_seconds: {type: [number, "null"]}
            waiting_for:
              description: Why they stand still, or why a table has no view yet
              type: [string, "null"]
    Table:
      type: object
      properties:
        name: {type: string, description: On the source}
        replica: {type: string, description: In ClickHouse}
        state:
          description: While the pipeline runs, streaming, copying, waiting (for a backfill) or set_aside. Otherwise the pipeline's.
          type: string
        lag_seconds: {type: [number, "null"], description: "The pipeline's lag, or with a backfill pending, the time since its cause"}
        error: {type: [string, "null"], description: "The cause and the fix, while the table is set aside"}
        rows: {type: integer, description: Written since the process started}
        stored_rows:
          description: In ClickHouse, with the old versions and deleted rows that it has not merged away. Null until known.
          type: [integer, "null"]
        last_change_at:
          description: When a change from the log last reached ClickHouse. Null if none has since the process started.
          type: [string, "null"]
          format: date-time
        errors: {type: integer, description: How often it was set aside since the process started}
        debts:
          description: The backfills that are pending or running
          type: array
          items:
            type: object
            properties:
              reason: {type: string}
              paying: {type: boolean, description: Whether the backfill is running}
              rows_done: {type: integer}
              rows_estimated: {type: integer}
        last_verification:
          description: Null if there was none, or if the differences that it found were copied again since
          type: [object, "null"]
          properties:
            at: {type: string, format: date-time}
            rows: {type: integer}
            differences: {type: integer}
            undecided: {type: integer}
    Report:
      type: object
      properties:
        at: {type: string, format: date-time}
        verdict: &verdict {enum: [equal, undecided, differs]}
        tables:
          type: array
          items:
            type: object
            properties:
              name: {type: string}
              verdict: *verdict
              source_rows: {type: integer}
              target_rows: {type: integer}
              counts: {type: object, additionalProperties: {type: integer}, description: By kind}
              undecided: {type: integer, description: Rows that kept changing while they were compared}
              shape:
                description: Differences in the table schema
                type: array
                items: {type: object, properties: {text: {type: string}, corrected: {type: boolean}}}
              trouble: {type: [string, "null"], description: Why the comparison was not finished}
              samples:
                type: array
                items:
                  type: object
                  properties:
                    kind: &kind {enum: [missing_in_target, extra_in_target, value_mismatch, delete_mismatch]}
                    key: {type: object, additionalProperties: {type: string}}
                    rows: {type: integer}
                    columns:
                      type: array
                      items:
                        type: object
                        properties:
                          name: {type: string}
                          source: {type: [string, "null"]}
                          target: {type: [string, "null"]}
        plan: {$ref: "#/components/schemas/Plan"}
    Plan:
      type: [object, "null"]
      properties:
        tables:
          type: array
          items:
            type: object
            properties:
              name: {type: string}
              key: {type: array, items: {type: string}}
              actions:
                type: array
                items: {type: object, properties: {kind: *kind, key: {type: array, items: {type: string}}}}
              unlisted: {type: integer, description: Further differences. They take a whole copy.}
