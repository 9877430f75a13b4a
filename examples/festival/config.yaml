static: dist  # the page, as Vite builds it

# Anyone may come as a guest. A role takes a token, and the secret that signs those is in VICINITY_AUTH_SECRET.
auth: {guests: true}

rooms:
  festival:
    start: [main]
    on_demand: false
    persistent: true  # the slide, and things that are put down, stay as they are left
    max_players: 5000
    reload: 10s

    # Metres. The stage is towards -z.
    bounds: {min: [-30, 0, -32], max: [30, 20, 24]}
    spawn: {min: [-7, -12], max: [7, -3]}
    max_speed: 7

    # The nearest 40 are entities. All the rest are the crowd, in the colour of their outfit.
    view: {radius: 90, max_visible: 40, crowd_rate: 2, crowd_prop: outfit}
    client_props: [outfit, dancing]
    relay: [nearby, zone]
    voice: {radius: 10, speakers: 6}

    claim_props: [role]
    moderators: {role: moderator}
    room_props:
      slide: {role: performer}
      fireworksAt: {role: performer}

    zones:
      stage: {min: [-11, -32], max: [11, -20], admit: {role: performer}, stage: true}
      lounge: {min: [13, -29], max: [25, -18], admit: {role: vip}, private: true}

    # Without `everywhere`, an object that is not among the nearest 40 would be drawn as a person in the crowd.
    objects:
      ball:
        everywhere: true
        at: [[-4, 0, -14], [5, 0, -16], [9, 0, -7], [-10, 0, -4]]
        take: anyone
        reach: 3
        per_player: 1
        max_speed: 25
      glowstick:
        everywhere: true
        at: [[-6, 0, -19], [-3, 0, -19], [0, 0, -19], [3, 0, -19], [6, 0, -19], [-2, 0, -8], [19, 0, -21]]
        take: anyone
        reach: 3
        per_player: 1
        hold: [0.55, 1.3, -0.1]
      lift:
        everywhere: true
        path: [[-16, 0, -22], [-16, 8, -22]]
        speed: 1.5
        pause: 5s
        deck: {min: [-2.2, -0.5, -2.2], max: [2.2, 3, 2.2]}
        reach: 5
