# Every node has the same file. Only listen and store.nats_url are set for each.
log: {level: warn}
rooms:
  plaza:
    persistent: true
    start: [plaza-1]
    bounds: {min: [0, 0, 0], max: [500, 50, 500]}
    spawn: {min: [240, 240], max: [260, 260]}
    max_speed: 12
    client_props: [color]
