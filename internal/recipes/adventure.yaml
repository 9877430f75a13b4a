channels:
  world: {subscribe: anyone, publish: anyone, history: 20}

rooms:
  town: &place
    map: {file: town.tmj, body: 6}
    plane: xy
    max_speed: 200
    view: {radius: 600}
    persistent: true   # save the room, and the records of its players
    start: [town]      # one room, with this id, is always open
    on_demand: false   # players cannot create more
  forest:
    <<: *place
    map: {file: forest.tmj, body: 6}
    start: [forest]
