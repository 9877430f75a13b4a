static: public

rooms:
  office:
    max_players: 100
    plane: xy           # pixels, with y down
    precision: 1
    bounds: {min: [24, 40], max: [936, 580]}
    spawn: {min: [400, 500], max: [560, 560]}
    max_speed: 240
    client_props: [avatar]
    relay: [nearby, zone]
    roster: true
    view: {radius: 1100}   # the whole floor
    # The page draws a meeting room for each zone, with its door on the side that faces the middle.
    zones:
      Boardroom: {min: [8, 8], max: [328, 228]}
      Library: {min: [632, 8], max: [952, 228]}
      Huddle: {min: [8, 392], max: [248, 592]}
