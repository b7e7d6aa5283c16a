# Groups and routines whose names, but for the first, do not say what they move.
script:
  q_named: {alias: Open Gate And Lights, sequence: [{event: arrived}]}
  q_direct: {alias: Welcome, sequence: [{action: lock.unlock, target: {entity_id: lock.q_shed}}]}
  q_nested: {alias: Guests, sequence: [{if: "{{ true }}", then: [{action: script.q_direct}]}]}
  q_template: {alias: Whichever, sequence: [{action: cover.open_cover, target: {entity_id: "{{ which }}"}}]}
  q_label: {alias: Labelled, sequence: [{action: switch.turn_on, target: {label_id: drive}}]}
  q_command: {alias: Pulse, sequence: [{action: shell_command.open_garage}]}
  q_securing:
    alias: Bedtime
    sequence:
      - {action: lock.lock, target: {entity_id: lock.q_shed}}
      - {action: cover.close_cover, target: {entity_id: cover.q_shelly}}
      - {action: light.turn_off, target: {area_id: kitchen}}
      - {action: cover.open_cover, target: {area_id: office}}
  # These two are for the family's house.
  family_dinner_time:
    alias: Dinner Time
    sequence: [{action: light.turn_on, target: {entity_id: light.family_dining_room_light}, data: {brightness_pct: 60}}]
  family_good_night:
    alias: Good Night
    sequence:
      - {action: light.turn_off, target: {floor_id: downstairs}}
      - {action: lock.lock, target: {entity_id: [lock.family_front_door, lock.family_back_door]}}
scene:
  - {name: Q Arrival, id: arrival, entities: {lock.q_shed: unlocked}}
automation:
  - {alias: Q Delivery, id: delivery, triggers: [], actions: [{action: switch.turn_on, entity_id: switch.q_gate}]}
  - {alias: Q Soak, id: soak, triggers: [], actions: [{delay: 600}]}
  - alias: Q Sunrise
    id: sunrise
    triggers: [{trigger: state, entity_id: lock.q_cellar, to: open}]
    actions: [{action: switch.turn_on, entity_id: switch.q_plain}]
switch:
  - {platform: group, name: Q Channels, unique_id: channels, entities: [switch.q_gate, switch.q_plain]}
lock:
  - {platform: group, name: Q Outbuildings, unique_id: outbuildings, entities: [lock.q_shed, lock.q_cellar]}
