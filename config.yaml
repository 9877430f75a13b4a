# Vicinity's config, with every key. All keys are optional, and the values set here are the defaults.
# A key that is commented out has no fixed default, and its value is an example.
#
# The keys that most games set come first. After them come the store and chat, deployment, clusters, and limits.
# `vicinity check` tests a file and prints every setting. docs/config.md lists the flags and environment variables,
# and docs/concepts.md explains words such as seat, props and record.
#
# A time needs a unit: 500ms, 30s, 2m. A size is in bytes. A length is in your game's own units, such as metres or pixels.
# A path is relative to this file.

# ---- The basics ----

# The HOST:PORT for HTTP and the WebSocket. To open the server to other machines, use 0.0.0.0:8080.
# You must then also say who may play, under auth.
listen: 127.0.0.1:8080

# A folder of pages to serve at /. Unset, the server serves the page that is built into the game, or else the demo.
static: ""

# Who may play. docs/logins.md has the settings for each login service.
auth:
  # Whether a client may play with no token. Unset, only clients on this machine may, and only if listen is on loopback.
  # guests: true

  # Tokens are JWTs. To accept them, set one of these three keys.
  secret: ""          # a shared secret of at least 32 bytes, which `vicinity token` signs with. Best set in VICINITY_AUTH_SECRET
  public_key: ""      # a PEM file with the signer's public key
  jwks_url: ""        # where your login service publishes its keys. Needs issuer and audience too

  issuer: ""          # if set, a token's iss claim must equal this
  audience: ""        # if set, a token's aud claim must include this
  audience_claim: ""  # look for the audience in this claim instead of aud, such as azp or client_id
  name_claim: ""      # the claim that holds the player's name, or none to let the client choose a name. Unset: name
  algorithm: ""       # the only algorithm to accept. Unset: HS256 with secret, RS256 with jwks_url, or what suits public_key

# Other sites whose pages may connect, such as https://game.example.com, https://*.example.com or "*".
# The server's own pages need no entry. Nor do local development servers, while listen is on loopback.
# Electron's pages have the origin "file://", and any page in a sandboxed frame has the origin "null".
origins: []

world:
  tick_rate: 20       # how many times a second each room is updated
  groups: 0           # how many goroutines share the work of updating rooms. 0 is one per CPU
  max_rooms: 10000    # the most rooms that may be open. Those that a room type lists under start open even beyond this
  # Keep every room and player through a restart, if the next server starts within this time, such as 30s. 0s is off.
  keep_seats: 0s
  # Delete the saved record of a guest who has not played for this long, such as 720h. 0s keeps records for ever.
  guest_expiry: 0s

# ---- Room types ----

# Each entry is a room type: the settings that all rooms of one kind share. A type needs no Go code. Without any, its rooms
# give each player an avatar with props (named values, such as a colour), and relay messages between players.
#
# The plaza is the demo's type, and a rooms section in your own file replaces it. The plaza sets its own bounds, spawn,
# max_speed and client_props. Its other values are the defaults of every type.
#
# Several keys say who may do something. Their value is one of these (docs/roles.md):
#   anyone, nobody
#   signed_in      any player who is not a guest
#   host           the room's host, for keys within a room type
#   {role: vip}    a player whose token has these claims. A claim that is a list matches if it contains the value
rooms:
  plaza:
    max_players: 1000       # in each room

    # -- Space and movement --

    plane: xz               # the axes of the ground: xz for 3D engines, or xy for 2D engines

    # A point is [x, y, z], or two numbers along the ground. An area is a min point and a max point.
    # If both have the same height, the area has no floor or ceiling.

    # The area that players must stay in. Unset: anywhere
    bounds: {min: [0, 0, 0], max: [500, 50, 500]}
    # Where players appear: a point or an area. Unset: the middle of bounds
    # There may be several, by name: {red: [10, 10], blue: {min: [80, 80], max: [90, 90]}}.
    # A join that names none then gets the one called default or, without that, a random one.
    spawn: {min: [240, 240], max: [260, 260]}
    max_speed: 12           # how far a player may move along the ground in a second. Unset or 0: no check

    # A map saved by Tiled gives the room walls and doors. It also supplies bounds, spawns and zones, unless they are set here.
    # `map: town.tmj` is short for setting only the file. See docs/maps.md.
    # map:
    #   file: town.tmj
    #   walls: [collisions]     # the layers that are walls. Unset: layers with collision or collide in their names
    #   body: 10                # a player's radius, in the room's units. Unset: 0
    #   scale: 1                # how many of the room's units one pixel of the map is
    #   cell: 0                 # the size of a wall cell in pixels, for walls that are finer than tiles. 0 is one tile
    #   search_budget: 100000   # how many steps each tick may spend finding routes for entities that walk

    # -- What a player sees --

    view:
      radius: 100           # an entity comes into view when it is this near
      leave_radius: 0       # it goes out of view again at this distance. 0 is 1.1 times radius
      max_visible: 0        # show only this many entities, the nearest. 0 shows all
      # The entities in the radius beyond max_visible can be shown as a crowd, with only rough positions (docs/crowds.md).
      crowd_rate: 0         # how many times a second the crowd is refreshed. 0 is no crowd
      crowd_prop: ""        # a prop with a whole number from 0 to 255, which gives an entity its appearance in the crowd
      far_radius: 0         # update entities beyond this distance less often. 0 is off
      far_rate: 5           # how many times a second those entities are updated
      flat: false           # ignore height when measuring distance
      index: grid           # the method for finding neighbours. docs/aoi.md compares the methods
      cell_size: 0          # the cell size, for methods that have cells. 0 derives it from radius

    # -- What clients may do --

    client_props: [color]   # the props that a client may set on its own entity. Unset: none
    roster: false           # send every player a list of everyone in the room
    # The targets to which a client may send messages for other players.
    # Unset: all four, or none if Go code handles commands for this type
    # relay: [nearby, room, zone, player]

    # -- When rooms open and close --

    start: []               # the ids of rooms that open with the server, and stay open when they are empty
    on_demand: true         # whether a player's join may create a room
    empty_timeout: 30s      # a room that a join created closes when it has been empty for this long
    reconnect: 30s          # how long a player's seat (its place in the room) is held after its connection drops
    reload: 0s              # how long the seat is held after the page closes, in case the page is reloading

    # -- Saving (docs/saving.md) --

    persistent: false       # save these rooms, and their players' records, so that they survive a restart
    save_interval: 5s       # how often a persistent room is saved while it is changing
    # The next three keys need persistent: true.
    instance: false         # save players' records, but delete the room itself when it closes, as for a dungeon
    expiry: 0s              # delete a room that has been closed for this long, such as 720h. 0s keeps rooms for ever
    # saved_props: [color]  # the props of a player that are saved for its next visit

    # -- Roles (docs/roles.md) --

    # admit: signed_in                        # who may join. Unset: anyone
    # moderators: {role: mod}                 # who may kick, mute and ban within this room type. See also the top-level key
    # room_props: {slide: {role: presenter}}  # who may set each of the room's props. Only Go code may set those not listed
    # messages: {screen: {role: presenter}}   # who may send a message or command of each name. Anyone may send those not listed
    # claim_props: [role]                     # claims to copy from a player's token into its props. No client can set these

    # -- Zones, voice and objects --

    # A zone is a named area, and the server tracks who is in it. Where zones overlap, a player is in the smallest.
    # zones:
    #   stage:
    #     min: [200, 200]         # leave out min and max to give rules to a zone that the map defines
    #     max: [230, 230]
    #     admit: {role: artist}   # who may go in. Unset: anyone
    #     stage: true             # everyone sees and hears those in this zone from any distance, updated at the full rate
    #     private: false          # if true, those in this zone hear each other from any distance, and no voice passes in or out

    # Voice lets players hear those near them, if their pages ask for it (docs/voice.md). Unset: no voice, and no UDP port for it
    # voice:
    #   radius: 15        # a player is heard from this near, until it is a tenth farther away. At most view.radius
    #   speakers: 6       # how many speakers a listener hears at once, nearest first. At most 16

    # Objects are things that players take, spawn or ride (docs/objects.md). Each entry is one kind of object.
    # Its rules also apply to entities of that kind that Go code spawns.
    # objects:
    #   ball:
    #     at: [[250, 0, 252]]   # where a new room puts one. It also puts one at each object of the map whose class is this kind
    #     take: anyone          # who may take one, and so become its owner and move it. Unset: nobody
    #     spawn: signed_in      # who may add one. Unset: nobody
    #     remove: host          # who may remove any. A player may always remove those that it spawned
    #     reach: 3              # how near a player must be to take, spawn, remove or ride one. Unset or 0: anywhere in view,
    #                           # or for riding, as far as the player can walk in a second
    #     props: [color]        # the props that the owner may set. Unset: none
    #     hold: [0, 1, 0.5]     # the owner carries it at this offset from its avatar, instead of moving it freely
    #     max_speed: 20         # how fast the owner may move it. Unset or 0: the room type's max_speed
    #     per_player: 8         # how many one player may own at once, and how many it may have spawned
    #     max: 1000             # players cannot spawn more once the room has this many
    #     everywhere: false     # show it from any distance, and never as part of the crowd
    #   lift:
    #     path: [[260, 0, 260], [260, 12, 260]]   # the room gets one, which travels back and forth along these points
    #     loop: false           # go from the last point straight to the first, instead of turning back
    #     speed: 2              # how far it travels in a second
    #     pause: 3s             # how long it waits at each point
    #     deck: {min: [-2, -0.5, -2], max: [2, 3, 2]}   # an area relative to the object. Players who walk into it are carried along
    #     ride: anyone          # who may ride. Unset: anyone
    #   cart:
    #     seats: [[0, 1, 0], [0, 1, -1]]   # offsets at which riders sit. Use this instead of a deck

    # -- More about joining --

    max_spectators: 0       # how many clients may watch, with a camera and no avatar
    # Let a client join the room that a named player is in, if the room is of one of these kinds.
    # This reveals where that player is. Unset: no such joins
    # join_with: [public, private, locked]
    friend_seats: 0         # how many of max_players are reserved for such joins, and for transfers that name the room's id
    # The names under spawn that a client's join may ask for. Go code's Transfer may use any. Unset: all
    # client_spawns: [red, blue]

    # -- More about movement, and tuning --

    max_climb_speed: 0      # how far a player may move upwards in a second. 0: no check. Falling is never checked
    client_teleport: false  # whether a client may jump to anywhere within bounds
    rotation: euler         # euler (radians, applied in the order Y, X, Z) or quaternion
    precision: 0.01         # positions are rounded to this step when they are sent to other players
    # How much history of positions is kept. Go code uses it for lag compensation, and to learn where a delayed command was sent from.
    rewind: 1s
    max_entities: 10000     # the most entities that game code may spawn in a room
    send_rate: 0            # how many snapshots (position updates) a player gets a second. Must divide tick_rate. 0 is every tick
    # How many bytes a second one player's snapshots and crowd may use.
    # 0 lets each snapshot fill a datagram, and gives snapshots and crowd 200000 together.
    bandwidth: 0

# ---- The store, and chat across rooms ----

# Where persistent rooms and players' records are saved (docs/saving.md).
store:
  # The folder that a single server uses. It is created only when needed: for a persistent room type, keep_seats or the first ban.
  dir: data
  # Save to an external NATS with JetStream instead. Servers that share a NATS are one world (docs/cluster.md).
  # Write nats://HOST:4222 or tls://USER:PASSWORD@HOST:4222, with commas between several. Best set in VICINITY_STORE_NATS_URL
  nats_url: ""
  nats_creds: ""      # a NATS credentials file
  nats_ca: ""         # a PEM file of the authority that signed NATS's certificate
  nats_cert: ""       # this server's own certificate, if NATS asks for one
  nats_key: ""        # the key of that certificate
  replicas: 0         # how many copies a NATS cluster keeps. It applies only when the store is first created. 0 is three

# Who may kick, mute and ban in every room type (docs/roles.md). Their mutes and bans hold in the whole world, whispers and channels included.
# The value is anyone, signed_in, nobody or claims, as above. Unset: only a room type's own moderators may, within that type
# moderators: {role: mod}

# Who may send a message to a player in any room, with client.sendTo (docs/world.md).
# The value is anyone, signed_in, nobody or claims, as above. Unset: only Go code may
# whispers: anyone

# Who may subscribe and publish to each channel (docs/world.md). Go code may use any channel, listed or not.
# A key is a channel's name, or a prefix followed by *. The longest key that matches applies.
# channels:
#   world: {subscribe: anyone, publish: signed_in, history: 20}   # a new subscriber is sent the latest 20 messages
#   guild.*: {publish: anyone}    # only Go code can subscribe a player, and only subscribers may publish

# ---- Deployment (docs/deploy.md) ----

# With these two PEM files, listen speaks HTTPS. The server reads them again when they change.
tls:
  cert: ""            # the certificate, with its whole chain
  key: ""

# WebRTC carries positions over UDP. A player who cannot reach the UDP port plays over the WebSocket.
webrtc:
  # Behind NAT or in Docker, list the IP or IP:PORT at which players reach the UDP port. Unset: the machine's own addresses
  public: []
  listen: ""          # the HOST:PORT of the UDP port. Unset: the same as the top-level listen
  # lean is the default on Linux. pion is the default elsewhere, and uses more CPU. off sends everything over the WebSocket.
  # engine: lean
  # Voice has a second UDP port, which is open only if a room type has voice.
  voice_listen: ""    # its HOST:PORT. Unset: the host of the first UDP port, and that port's number plus 1000
  voice_public: []    # like public, for voice. Unset: the entries of public, with 1000 added to each port that they name

# The addresses or ranges of your reverse proxies, such as 10.0.0.0/8. The server believes X-Forwarded-For only from these.
# On Fly.io and behind Google's load balancer, list your public address too.
trusted_proxies: []

# Set this if a reverse proxy serves the game under a path, such as /game, and leaves that path in the requests that it passes on.
path_prefix: ""

# The listener for the dashboard, /metrics, profiles and the JSON API (docs/operations.md).
admin:
  listen: 127.0.0.1:9090  # a HOST:PORT, or off. If this default port is taken, the server uses a free one and logs it
  token: ""               # at least 16 characters. Required unless the listener is on loopback. Best set in VICINITY_ADMIN_TOKEN

log:
  level: info         # debug, info, warn or error
  format: auto        # text, json, or auto: text on a terminal and JSON elsewhere

# Your own TURN relays, for browsers that cannot send UDP to the server. Without a relay, they play over the WebSocket.
turn:
  urls: []            # such as turn:relay.example.com:3478 or "turns:relay.example.com:443?transport=tcp"
  secret: ""          # shared with the relay, so that each player gets its own credentials. Best set in VICINITY_TURN_SECRET
  lifetime: 24h       # how long those credentials last, from when the player connects
  username: ""        # instead of a secret, one username and password for all players
  password: ""

# ---- Clusters (docs/cluster.md) ----

# This server's settings as one node of a cluster. They apply only when store.nats_url is set.
cluster:
  url: ""             # where players reach this particular node, such as wss://node1.example.com/ws. Unset: derived from listen
  name: ""            # the node's name in logs and listings. Unset: the host and port of url
  # How long a node may be silent before other nodes take its rooms. Keep it longer than an election in NATS.
  # The first node to start sets it for the whole cluster.
  lease: 15s
  drain_time: 20s     # how long a node that is shutting down waits for its rooms to move or finish

# ---- Limits ----

# docs/security.md says what happens at each limit. For a limit per address, an IPv6 /64 counts as one address.
limits:
  # Connections
  connections: 20000              # players connected to this server
  connections_per_address: 256    # players connected from one address. Loopback is exempt
  new_connections_per_address: 0  # logins from one address in a minute. 0 is no limit
  new_guests_per_address: 0       # guests at one address who get their first saved record, in an hour. 0 is no limit
  handshakes: 2048                # connections that have not logged in yet. Unfinished WebRTC handshakes have the same limit
  handshake_time: 10s             # the time allowed for each of the HTTP request, the login message and the WebRTC handshake

  # Rooms
  rooms_per_player: 16            # open rooms that one player's joins have created
  rooms_per_address: 0            # open rooms that joins from one address have created. 0 is no limit
  room_id_size: 64                # characters in a room's id

  # How fast one client may send. It may send three seconds' worth at once, or a minute's worth of offers.
  command_rate: 150               # commands per second
  command_bytes: 131072           # bytes of commands per second
  chat_rate: 20                   # whispers and channel messages per second
  control_rate: 20                # joins, leaves, room listings and pings per second
  datagram_rate: 300              # datagrams per second
  offer_rate: 10                  # WebRTC offers per minute. Offers for voice have the same limit

  # Sizes
  name_size: 64                   # characters in a player's name
  message_size: 65536             # bytes in one command or message
  chat_size: 4096                 # bytes of data in one whisper or channel message
  props_size: 8192                # bytes in one set of props, metadata, join data or create options
  client_props_size: 1024         # bytes of the props that a client sets itself, or of one filter. At most half of props_size
  json_depth: 32                  # levels of nesting in any JSON from a client
  backlog: 2097152                # bytes of messages that one player has not acknowledged yet

  # Voice
  voice_connections: 2000         # voice connections to this server
  voice_bitrate: 64000            # bits of Opus audio per second from one speaker. Browsers are asked to send half of this
  voice_packet_rate: 100          # packets per second from one speaker

  # Load
  group_load: 0.9                 # a group (see world.groups) refuses joins while it uses more than this share of its tick time
  hook_time: 5s                   # game code that runs for this long is reported as stuck
