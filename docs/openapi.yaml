openapi: 3.0.3
info:
  title: instep server
  version: "1"
  description: |
    Tickets for players, matches for a studio's backend, and figures for operators.
    backend.md explains how the routes fit together. Later versions of the server may add
    fields to any answer. Every error is a Problem; try again only after 429 and 503.
  license: {name: MIT}
security: [{token: []}, {}]

paths:
  /v1/join:
    post:
      operationId: join
      tags: [player]
      summary: Take a seat, or a place as a spectator or referee
      description: With a secret it needs the role player, to spectate the role spectator or admin, and to referee the role referee.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Join"}}}
      responses:
        "200":
          description: The ticket, which is a secret.
          content: {application/json: {schema: {$ref: "#/components/schemas/Ticket"}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/locate:
    post:
      operationId: locate
      tags: [player]
      summary: Ask where a ticket's match is now
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [sealed]
              properties: {sealed: {type: string, format: byte, description: From the ticket.}}
      responses:
        "200":
          description: Where to connect.
          content: {application/json: {schema: {$ref: "#/components/schemas/Addresses"}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/ws:
    get:
      operationId: webSocket
      tags: [player]
      summary: Carry a match's packets over a WebSocket
      security: []
      responses:
        "101": {description: From here on one binary message is one packet.}
        default: {$ref: "#/components/responses/Problem"}

  /v1/matches:
    get:
      operationId: listMatches
      tags: [backend]
      summary: List running and finished matches, in the order of their IDs
      description: A referee's token that names no match may use it too.
      parameters:
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
        - {name: state, in: query, schema: {type: string, enum: [running]}, description: Leaves out the matches that are over.}
      responses:
        "200":
          description: A page of matches, without their seed, options, roster, settings, result, votes or live part.
          content: {application/json: {schema: {$ref: "#/components/schemas/Page"}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/matches/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    put:
      operationId: putMatch
      tags: [backend]
      summary: Make a match
      description: Safe to repeat. The same ID with other terms is a conflict.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Terms"}}}
      responses:
        "201": {$ref: "#/components/responses/Match"}
        "200": {$ref: "#/components/responses/Match"}
        default: {$ref: "#/components/responses/Problem"}
      callbacks:
        outcome:
          https://the.url.given.to.serve.as.webhook:
            post:
              summary: The match has ended
              description: Sent at least once, and again until the answer is 2xx.
              parameters:
                - {name: Webhook-Id, in: header, required: true, schema: {type: string}, description: The match's instance.}
                - {name: Webhook-Timestamp, in: header, required: true, schema: {type: integer}, description: Of this attempt in Unix seconds.}
                - {name: Webhook-Signature, in: header, required: true, schema: {type: string}, description: "`v1,` and the base64 of the HMAC-SHA256 of `id.timestamp.body`."}
              requestBody:
                required: true
                content: {application/json: {schema: {$ref: "#/components/schemas/Match"}}}
              responses:
                2XX: {description: The outcome is acknowledged.}
    get:
      operationId: getMatch
      tags: [backend]
      summary: Get a match, with its players while it runs and its outcome once it is over
      responses:
        "200": {$ref: "#/components/responses/Match"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/matches/{id}/kick:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: kick
      tags: [backend]
      summary: Remove a player
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, additionalProperties: false, required: [player], properties: {player: {type: string}}}
      responses:
        "200": {$ref: "#/components/responses/Match"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/matches/{id}/abort:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: abort
      tags: [backend]
      summary: End a match now
      description: It answers once the outcome is stored. A match that is already over keeps its outcome.
      requestBody:
        content:
          application/json:
            schema: {type: object, additionalProperties: false, properties: {reason: {type: string, maxLength: 500, description: The players see it.}}}
      responses:
        "200": {$ref: "#/components/responses/Match"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/matches/{id}/replay:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getReplay
      tags: [backend]
      summary: Download the replay; of a running match, as far as it goes
      description: A damaged one answers 500 with the code damaged.
      responses:
        "200":
          description: The replay file.
          content: {application/octet-stream: {schema: {type: string, format: binary}}}
        default: {$ref: "#/components/responses/Problem"}

  /healthz:
    get:
      operationId: health
      tags: [operator]
      summary: Whether the process answers; 503 only if it needs a restart
      security: []
      responses:
        "200": {$ref: "#/components/responses/Text"}
        default: {$ref: "#/components/responses/Problem"}
  /readyz:
    get:
      operationId: readiness
      tags: [operator]
      summary: Whether to send this server new work; 503, with the cause, while it drains or its store takes no writes
      security: []
      responses:
        "200": {$ref: "#/components/responses/Text"}
        default: {$ref: "#/components/responses/Problem"}
  /metrics:
    get:
      operationId: metrics
      tags: [operator]
      summary: This node's figures, for Prometheus
      responses:
        "200": {$ref: "#/components/responses/Text"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/status:
    get:
      operationId: status
      tags: [operator]
      summary: This node's totals, and a page of its matches with each seat's link, and its recent outcomes
      parameters:
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
        - {name: search, in: query, schema: {type: string, maxLength: 128}, description: Keeps the matches with this text in their ID or in a player's.}
      responses:
        "200":
          description: What the dashboard shows. Bytes, drops, desyncs and turns count from the server's start.
          content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}
        default: {$ref: "#/components/responses/Problem"}
  /debug/pprof/{name}:
    get:
      operationId: profile
      tags: [operator]
      summary: A profile for go tool pprof
      parameters:
        - {name: name, in: path, required: true, schema: {type: string}, description: "profile (the CPU), heap, allocs, goroutine and so on."}
        - {name: seconds, in: query, schema: {type: integer, minimum: 1, maximum: 120, default: 30}, description: Of the CPU profile.}
        - {name: debug, in: query, schema: {type: integer}, description: 1 or 2 for text.}
      responses:
        "200": {description: The profile.}
        default: {$ref: "#/components/responses/Problem"}
  /dashboard/{file}:
    get:
      operationId: dashboard
      tags: [operator]
      summary: The dashboard's page, which holds no data itself
      security: []
      parameters: [{name: file, in: path, required: true, schema: {type: string}}]
      responses:
        "200": {description: The file.}

components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      bearerFormat: JWT
      description: Needed when the server has a secret. The routes for backends and operators take the role admin.

  parameters:
    id: {name: id, in: path, required: true, schema: {type: string, minLength: 1, maxLength: 128}, description: Any text of up to 128 bytes.}
    after: {name: after, in: query, schema: {type: string}, description: The last page's `next`.}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}

  responses:
    Match:
      description: The match.
      content: {application/json: {schema: {$ref: "#/components/schemas/Match"}}}
    Text:
      description: Plain text.
      content: {text/plain: {schema: {type: string}}}
    Problem:
      description: Why the request was refused.
      content: {application/json: {schema: {$ref: "#/components/schemas/Problem"}}}

  schemas:
    Uint64: {type: string, pattern: "^[0-9]{1,20}$", description: A 64-bit number in decimal.}
    Mode: {type: string, enum: [rollback, lockstep, framesync, statesync]}
    Simulate: {type: string, enum: ["off", on-demand, live]}
    Roster:
      type: array
      maxItems: 128
      description: The players, by seat. The match starts when all are ready, and nobody else may play.
      items:
        type: object
        additionalProperties: false
        required: [id]
        properties:
          id: {type: string, minLength: 1, maxLength: 128}
          data: {type: string, format: byte, description: Up to 4 KiB. The game gets it from Frame.Joiner.}

    Problem:
      type: object
      required: [code, error]
      properties:
        code:
          type: string
          enum: [bad_request, unauthorized, forbidden, kicked, not_invited, not_found, method, too_slow, version, full, seated, conflict, over, too_large, rate_limited, damaged, busy, draining]
        error: {type: string, description: The cause and what to do; for people.}
        outcome:
          description: With the code over, for a caller whose ticket or token was for the match. It has only the ending, tick, hash, result and reason.
          allOf: [{$ref: "#/components/schemas/Outcome"}]

    Join:
      type: object
      required: [game]
      properties:
        protocol: {type: integer, description: The wire protocol's version; now 1.}
        game: {type: string}
        version: {type: string}
        layout: {$ref: "#/components/schemas/Uint64"}
        match: {type: string, maxLength: 128, description: "With none: the token's, or any with a free seat."}
        player: {type: string, maxLength: 128, description: A token's sub takes its place. With neither the server makes one up.}
        spectate: {type: boolean}
        referee: {type: boolean, description: "A token with the role referee implies it. With no secret, only on loopback."}
        delay_ms: {type: integer, minimum: 0, maximum: 1800000, description: For a spectator.}
        proof: {type: string, format: byte, description: An earlier ticket's key and then its sealed part; to take the seat again without a token.}
        mode: {$ref: "#/components/schemas/Mode"}
        simulate: {$ref: "#/components/schemas/Simulate"}
        tick_rate: {type: integer}
        seats: {type: integer}
        seed: {$ref: "#/components/schemas/Uint64"}
        options: {type: string, format: byte}
        length: {type: integer, format: int64}

    Addresses:
      type: object
      required: [udp, urls]
      properties:
        udp: {type: string, description: "host:port"}
        websocket: {type: string}
        webtransport: {type: string}
        cert_hashes: {type: array, items: {type: string, format: byte}, description: SHA-256 of WebTransport's certificates if they are self-signed.}
        urls: {type: array, items: {type: string}, description: Of servers that can locate the match.}

    Ticket:
      allOf:
        - $ref: "#/components/schemas/Addresses"
        - type: object
          required: [protocol, match, instance, game, version, mode, player, seat, key, sealed, expires]
          properties:
            protocol: {type: integer}
            match: {type: string}
            instance: {$ref: "#/components/schemas/Uint64"}
            game: {type: string}
            version: {type: string}
            layout: {$ref: "#/components/schemas/Uint64"}
            mode: {$ref: "#/components/schemas/Mode"}
            player: {type: string}
            seat: {type: integer, description: 255 for a spectator or a referee.}
            referee: {type: boolean}
            key: {type: string, format: byte}
            sealed: {type: string, format: byte}
            expires: {type: string, format: date-time}

    Terms:
      type: object
      description: A game that is not linked into the server also needs tick_rate, and seats or a roster.
      additionalProperties: false
      required: [game]
      properties:
        game: {type: string, minLength: 1, maxLength: 128}
        version: {type: string, maxLength: 128, description: By default the linked game's.}
        layout: {$ref: "#/components/schemas/Uint64"}
        mode: {$ref: "#/components/schemas/Mode"}
        simulate: {$ref: "#/components/schemas/Simulate"}
        tick_rate: {type: integer, minimum: 1, maximum: 120}
        seats: {type: integer, minimum: 1, maximum: 128, description: By default the size of the roster or else the game's.}
        seed:
          description: By default random.
          oneOf: [{$ref: "#/components/schemas/Uint64"}, {type: integer, minimum: 0}]
        options: {type: string, format: byte, description: Up to 64 KiB. The game gets them in its Setup.}
        roster: {$ref: "#/components/schemas/Roster"}
        length: {type: integer, format: int64, minimum: 0, description: The last tick; 0 leaves it to the game.}
        settings: {$ref: "#/components/schemas/Settings"}

    Settings:
      type: object
      additionalProperties: false
      properties:
        late_window_ms: {type: number, default: 200, minimum: 0, maximum: 2000, description: How long a late input still counts.}
        max_prediction_ms: {type: number, default: 750, minimum: 0, maximum: 3000, description: How far a client may show beyond what it knows.}
        lockstep_wait_ms: {type: number, default: 10000, minimum: 0, maximum: 3600000, description: How long lockstep waits for a silent seat.}
        seat_kept_ms: {type: number, default: 0, minimum: 0, maximum: 86400000, description: How long a player who is away keeps the seat; 0 is until the end.}
        abandon_ms: {type: number, default: 300000, minimum: 1000, maximum: 86400000, description: A match with no player connected ends after this.}
        ready_timeout_ms: {type: number, default: 60000, minimum: 100, maximum: 86400000, description: How long a roster has to load.}
        snapshot_every_ms: {type: number, default: 5000, minimum: 1000, maximum: 60000, description: On a live server.}
        spectator_delay_ms: {type: number, default: 0, minimum: 0, maximum: 1800000, description: The least; a spectator may ask for more.}
        pause_allowance_ms: {type: number, default: 60000, minimum: 0, maximum: 86400000, description: How long each seat may pause in all.}
        max_spectators: {type: integer, default: 2000, minimum: 0, maximum: 10000}
        state_rate: {type: integer, default: 20, minimum: 1, maximum: 120, description: States a second in statesync.}
        state_budget: {type: integer, default: 524288, minimum: 1000, maximum: 67108864, description: Bytes a second for one client in statesync.}
        max_repairs: {type: integer, default: 5, minimum: 0, maximum: 1000, description: Desyncs of one seat that are repaired before it is flagged.}
        kick_flagged: {type: boolean, default: false}
        min_witnesses: {type: integer, default: 0, minimum: 0, maximum: 128, description: "How many seats must agree for a vote to finish the match; at most its seats. 0 is the server's --min-witnesses."}

    Match:
      type: object
      required: [id, instance, game, version, mode, simulate, tick_rate, seats, state]
      properties:
        id: {type: string}
        instance: {$ref: "#/components/schemas/Uint64"}
        game: {type: string}
        version: {type: string}
        layout: {$ref: "#/components/schemas/Uint64"}
        mode: {$ref: "#/components/schemas/Mode"}
        simulate: {$ref: "#/components/schemas/Simulate"}
        tick_rate: {type: integer}
        seats: {type: integer}
        seed: {$ref: "#/components/schemas/Uint64"}
        options: {type: string, format: byte}
        roster: {$ref: "#/components/schemas/Roster"}
        length: {type: integer, format: int64}
        settings: {$ref: "#/components/schemas/Settings"}
        state: {type: string, enum: [running, over]}
        outcome: {$ref: "#/components/schemas/Outcome"}
        ended: {type: string, format: date-time}
        live: {$ref: "#/components/schemas/Live"}
        players: {type: array, items: {type: string}, description: Only in /v1/status. Those who have had a seat.}
        desyncs:
          type: array
          description: Only in /v1/status. The last eight.
          items:
            type: object
            properties:
              seat: {type: integer}
              tick: {type: integer, format: int64, description: The first bad one.}
              field: {type: string, description: Empty if the client could not say.}
              got: {type: string}
              want: {type: string}
              repaired: {type: boolean}

    Outcome:
      type: object
      required: [ending, tick]
      properties:
        ending: {type: string, enum: [finished, disputed, aborted, abandoned]}
        tick: {type: integer, format: int64, description: The last.}
        hash: {$ref: "#/components/schemas/Uint64"}
        result: {type: string, format: byte, description: What the game gave to Frame.End.}
        reason: {type: string}
        missing: {type: array, items: {type: string}, description: The players of a roster who were not ready in time.}
        decided_by: {type: string, enum: [server, referee, vote], description: Of a finished or disputed match.}
        witnesses: {type: integer, description: How many votes agree with a finished outcome.}
        referee: {type: string, enum: [late, gone], description: Why the vote decided a match that had a referee.}
        referee_from: {type: integer, format: int64, description: The tick of the players' snapshot from which a referee started that joined too late to run the whole match.}
        votes:
          type: array
          description: What each seat that reported the end said. A live server does not wait for these.
          items:
            type: object
            required: [seat, player, tick, hash]
            properties:
              seat: {type: integer}
              player: {type: string}
              tick: {type: integer, format: int64}
              hash: {$ref: "#/components/schemas/Uint64"}
              result: {type: string, format: byte}
              result_sha256: {type: string, format: byte, description: In place of a result that would take those of all votes past 256 KiB.}

    Live:
      type: object
      description: Present while a server holds the match, and the match answers within a second.
      required: [started, paused, disputed, tick, spectators, players]
      properties:
        started: {type: boolean}
        paused: {type: boolean}
        disputed: {type: boolean}
        refereed: {type: boolean, description: A referee is connected.}
        tick: {type: integer, format: int64, description: The newest final one.}
        spectators: {type: integer}
        players:
          type: array
          items:
            type: object
            required: [seat, player, presence, connected, ready, flagged, rtt_ms, jitter_ms, loss, bytes_sent, bytes_received]
            properties:
              seat: {type: integer}
              player: {type: string}
              presence: {type: string, enum: [empty, joined, present, away, left]}
              connected: {type: boolean}
              ready: {type: boolean}
              flagged: {type: boolean, description: It has desynced too often.}
              rtt_ms: {type: number}
              jitter_ms: {type: number}
              loss: {type: number, description: From 0 to 1.}
              bytes_sent: {type: integer, format: int64, description: To the player on its present connection.}
              bytes_received: {type: integer, format: int64}

    Page:
      type: object
      required: [matches]
      properties:
        matches: {type: array, items: {$ref: "#/components/schemas/Match"}}
        next: {type: string, description: Absent on the last page.}

    Status:
      allOf:
        - $ref: "#/components/schemas/Page"
        - type: object
          required: [draining, running, players, spectators, bytes_sent, bytes_received, dropped_packets, desyncs, turns, lateness_ms]
          properties:
            draining: {type: boolean}
            warning: {type: string, description: What is wrong with the store.}
            replays: {type: boolean, description: Whether they are recorded.}
            recent: {type: array, items: {$ref: "#/components/schemas/Match"}, description: The last outcomes; newest first.}
            found: {$ref: "#/components/schemas/Match"}
            running: {type: integer}
            players: {type: integer}
            spectators: {type: integer}
            bytes_sent: {type: integer, format: int64}
            bytes_received: {type: integer, format: int64}
            dropped_packets: {type: integer, format: int64}
            desyncs: {type: integer, format: int64}
            turns: {type: integer, format: int64, description: Times that a match was due and was served.}
            lateness_ms: {type: number, description: Summed over the turns.}
