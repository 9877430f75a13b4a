# The world has moderators. So have the room types ground and party, and lobby has none of its own.
moderators: {role: chief}
whispers: anyone
channels:
  world: {subscribe: anyone, publish: anyone}
rooms:
  ground: {moderators: {role: mod}}
  party: {moderators: host}
  lobby: {}
