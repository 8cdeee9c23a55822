openapi: 3.0.3
info:
  title: Tagwell REST API
  version: "1"
  description: |
    The product always comes from the API key. Percent-encode names and ids in a
    path: `AC/DC` is `AC%2FDC`, `F#` is `F%23` and `5%` is `5%25`. Each operation's
    `x-scope` is the scope that its key needs; READ includes SUGGEST. An operation
    refuses an unknown member in its body and, if it has query parameters, any other
    whose name does not start with `_`.

    GraphQL, at `/graphql`, does all of this and more, and describes itself.
security:
  - apiKey: []
paths:
  /items/{id}/tags:
    parameters:
      - $ref: "#/components/parameters/ItemID"
    get:
      operationId: listItemTags
      summary: List an item's tags, by name
      x-scope: READ
      responses:
        "200":
          description: The tags. An unknown item has none.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [tags]
                properties:
                  tags: { type: array, items: { type: string }, example: [beach, sunset] }
        default: { $ref: "#/components/responses/Problem" }
    post:
      operationId: addItemTag
      summary: Tag an item
      description: Sending it twice gives the same state, and the link keeps its first time.
      x-scope: WRITE
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [tag]
              properties:
                tag: { type: string, example: Sunset }
                tagged_at:
                  type: string
                  format: date-time
                  description: From 1970 to a day ahead. The default is now.
                  example: "2024-05-01T12:00:00Z"
      responses:
        "200":
          description: The item had the tag already.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/StoredTag" }
        "201":
          description: The tag was added.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/StoredTag" }
        default: { $ref: "#/components/responses/Problem" }
  /items/{id}/tags/{tag}:
    delete:
      operationId: removeItemTag
      summary: Take a tag off an item
      x-scope: WRITE
      parameters:
        - $ref: "#/components/parameters/ItemID"
        - $ref: "#/components/parameters/Tag"
      responses:
        "204": { description: "The item does not have the tag, whether or not it did before." }
        default: { $ref: "#/components/responses/Problem" }
  /tags/{tag}/items:
    get:
      operationId: listTagItems
      summary: Page through a tag's items
      x-scope: READ
      parameters:
        - $ref: "#/components/parameters/Tag"
        - name: limit
          in: query
          schema: { type: integer, minimum: 1, maximum: 100, default: 20 }
          example: 1
        - name: cursor
          in: query
          description: The page before's `next_cursor`. Keep the other parameters as they were.
          allowEmptyValue: true
          schema: { type: string }
        - name: order
          in: query
          schema: { type: string, enum: [newest, oldest], default: newest }
          example: oldest
        - name: since
          in: query
          description: Only items tagged at or after this time.
          schema: { type: string, format: date-time }
          example: "2024-01-01T00:00:00Z"
        - name: until
          in: query
          description: Only items tagged before this time.
          schema: { type: string, format: date-time }
          example: "2025-01-01T00:00:00Z"
      responses:
        "200":
          description: One page. An unknown tag has no items.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [items, next_cursor]
                properties:
                  items: { type: array, items: { type: string }, example: [p9, p1] }
                  next_cursor: { type: string, nullable: true, description: Null on the last page. }
        default: { $ref: "#/components/responses/Problem" }
  /tags:
    get:
      operationId: suggestTags
      summary: Suggest tags, most used first
      x-scope: SUGGEST
      parameters:
        - name: prefix
          in: query
          description: What has been typed. Without it, the most used tags.
          allowEmptyValue: true
          schema: { type: string }
          example: su
        - name: limit
          in: query
          schema: { type: integer, minimum: 1, maximum: 20, default: 5 }
          example: 5
      responses:
        "200":
          description: The suggestions, with their item counts as of the last index build.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [tags]
                properties:
                  tags:
                    type: array
                    items:
                      type: object
                      additionalProperties: false
                      required: [tag, count]
                      properties:
                        tag: { type: string, example: sunset }
                        count: { type: integer, format: int64, example: 5 }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/queries:
    post:
      operationId: recordQuery
      summary: Record a search
      description: Sending it twice counts it twice. It is suggested once five different users have made it.
      x-scope: RECORD
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [query]
              properties:
                query: { type: string, example: apple pie }
                user: { type: string, nullable: true, example: u1 }
      responses:
        "202": { description: "The search is logged, and will be counted." }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/suggestions:
    get:
      operationId: suggestQueries
      summary: Suggest past searches, most frequent first
      x-scope: SUGGEST
      parameters:
        - name: query
          in: query
          description: What has been typed. Without it, the most frequent searches.
          allowEmptyValue: true
          schema: { type: string }
          example: app
      responses:
        "200":
          description: The top 10.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [list_of_top_10_suggestions]
                properties:
                  list_of_top_10_suggestions: { type: array, maxItems: 10, items: { type: string }, example: [apple pie] }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/import:
    post:
      operationId: importRecords
      summary: Import JSON Lines, as an export has them
      description: |
        The body may be of any length, in lines of up to 1 MiB. A bad line is reported and the
        rest are loaded. The request waits for the quota, and is safe to send again.
        Synonyms, searches and blocked texts also need the scope ADMIN.
      x-scope: WRITE
      parameters:
        - $ref: "#/components/parameters/DryRun"
        - $ref: "#/components/parameters/Run"
        - $ref: "#/components/parameters/Offset"
      requestBody:
        required: true
        content:
          application/x-ndjson:
            schema:
              type: string
              example: |
                {"item":"p1","tag":"sunset","at":"2024-05-01T12:00:00Z"}
                {"item":"p1","user":"ana"}
      responses:
        "200": { $ref: "#/components/responses/Imported" }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/import/terms:
    post:
      operationId: importTerms
      summary: Import synonyms, searches and blocked texts
      description: |
        The same as `/api/v1/import`, for a key that has ADMIN and not WRITE.
      x-scope: ADMIN
      parameters:
        - $ref: "#/components/parameters/DryRun"
        - $ref: "#/components/parameters/Run"
        - $ref: "#/components/parameters/Offset"
      requestBody:
        required: true
        content:
          application/x-ndjson:
            schema:
              type: string
              example: |
                {"type":"synonym","from":"sundown","to":"sunset"}
                {"type":"blocked","text":"spam"}
      responses:
        "200": { $ref: "#/components/responses/Imported" }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/export:
    get:
      operationId: exportRecords
      summary: Stream the whole product
      x-scope: ADMIN
      parameters:
        - name: only
          in: query
          description: Leave out synonyms, searches and blocked texts.
          schema: { type: string, enum: [links] }
          example: links
      responses:
        "200":
          description: |
            JSON Lines, from `{"type":"tagwell-export","version":1}` to `{"type":"end","records":N}`.
            A failure on the way ends it with `{"type":"error","code":...,"message":...}` instead.
          content:
            application/x-ndjson:
              schema: { type: string }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/verify:
    post:
      operationId: verify
      summary: Check that both copies of every link, and all counts, agree
      x-scope: ADMIN
      parameters:
        - name: repair
          in: query
          description: Mend what is found, from the items' copy.
          schema: { type: boolean, default: false }
          example: false
        - name: cursor
          in: query
          description: Resume after the line that had this cursor.
          allowEmptyValue: true
          schema: { type: string }
      responses:
        "200":
          description: |
            JSON Lines of `{"links":N,"problems":[{"kind","detail","repaired"}],"notes":[],"cursor":"...","done":false}`.
            The last has `"done":true`, or is `{"type":"error","code":...,"message":...}`.
          content:
            application/x-ndjson:
              schema: { type: string }
        default: { $ref: "#/components/responses/Problem" }
  /healthz:
    get:
      operationId: health
      summary: Tell that the process is alive
      security: []
      responses:
        "200": { $ref: "#/components/responses/Status" }
  /readyz:
    get:
      operationId: readiness
      summary: Tell whether to send this gateway requests
      description: It stays ready while Redis is down, since it still suggests, and fails once it shuts down.
      security: []
      responses:
        "200": { $ref: "#/components/responses/Status" }
        "503": { $ref: "#/components/responses/Problem" }
  /openapi.json:
    get:
      operationId: openAPI
      summary: Get this document
      security: []
      responses:
        "200":
          description: This document.
          content:
            application/json:
              schema: { type: object }
components:
  securitySchemes:
    apiKey: { type: http, scheme: bearer }
  parameters:
    ItemID:
      name: id
      in: path
      required: true
      description: Up to 256 bytes of UTF-8, opaque and case-sensitive.
      schema: { type: string }
      example: p1
    Tag:
      name: tag
      in: path
      required: true
      description: Up to 200 characters. It is cleaned, and synonyms apply.
      schema: { type: string }
      example: sunset
    DryRun:
      name: dry_run
      in: query
      description: Check the lines, and change nothing.
      schema: { type: boolean, default: false }
      example: false
    Run:
      name: run
      in: query
      description: An id of your choice for an import sent in several requests, so that its search counts add up.
      schema: { type: string }
      example: r1
    Offset:
      name: offset
      in: query
      description: How many lines the run has sent before this request.
      schema: { type: integer, minimum: 0, default: 0 }
      example: 0
  schemas:
    StoredTag:
      type: object
      additionalProperties: false
      required: [tag]
      properties:
        tag: { type: string, description: "The name as stored: cleaned, with synonyms applied.", example: sunset }
    Code:
      type: string
      enum: [UNAUTHENTICATED, FORBIDDEN, BAD_USER_INPUT, CONFLICT, QUOTA_EXCEEDED, RATE_LIMITED, TOO_COMPLEX, UNAVAILABLE, INTERNAL]
  responses:
    Imported:
      description: What became of the lines.
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [counts, refused, jobs]
            properties:
              counts:
                type: object
                description: By the kind of record.
                additionalProperties:
                  type: object
                  additionalProperties: false
                  required: [added, existing, refused]
                  properties:
                    added: { type: integer }
                    existing: { type: integer }
                    refused: { type: integer }
              refused:
                type: array
                items:
                  type: object
                  additionalProperties: false
                  required: [line, code, message]
                  properties:
                    line: { type: integer, description: Counted from 1. }
                    code: { $ref: "#/components/schemas/Code" }
                    message: { type: string }
              jobs:
                type: array
                description: The jobs that merge the links of new synonyms.
                items: { type: string }
    Status:
      description: All is well.
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [status]
            properties:
              status: { type: string }
    Problem:
      description: |
        An RFC 9457 problem: 400 BAD_USER_INPUT, 401 UNAUTHENTICATED, 403 FORBIDDEN or
        QUOTA_EXCEEDED, 409 CONFLICT, 413 TOO_COMPLEX, 429 RATE_LIMITED, 500 INTERNAL or
        503 UNAVAILABLE. After 503 a write may have happened.
      headers:
        Retry-After:
          description: Seconds to wait, with 429 and 503.
          schema: { type: integer }
      content:
        application/problem+json:
          schema:
            type: object
            additionalProperties: false
            required: [type, title, status, detail, code]
            properties:
              type: { type: string, example: "about:blank" }
              title: { type: string, example: Bad Request }
              status: { type: integer, example: 400 }
              detail: { type: string, description: The cause and the fix. }
              code: { $ref: "#/components/schemas/Code" }
