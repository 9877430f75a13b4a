import { connect, type Entity, type Room, type Vec, VicinityError } from "@vicinity-runtime/client";

interface Arena {
  messages: { hit: { by: string }; terrain: Uint8Array };
  commands: { fire: { angle: number }; reload: undefined };
  requests: { buy: { data: { item: string }; reply: { gold: number } }; score: { reply: number } };
  props: { hp: number; color?: string };
  roomProps: { round: number };
}

const client = await connect({ name: "Ada", token: async () => "token" });
const room = await client.join<Arena>("arena", { props: { color: "teal" } });

room.onMessage("hit", (data, from) => (data.by + from.name) satisfies string);
room.send("fire", { angle: 1 }, { to: "room" });
room.send("reload");
room.setProps({ color: null });
room.on("enter", (entity) => entity satisfies Entity<Arena["props"]>);
room.predict({
  input: () => ({ x: 1 }),
  step: (state, input, dt) => (state.position.x + input.x * dt) satisfies number,
});
(await room.request("buy", { item: "bow" })).gold satisfies number;
(await room.request("score")) satisfies number;
room.self.smoothed().position satisfies Vec;
room.props.round satisfies number;
client.on("room", (next: Room<Arena>) => next.self.props.hp satisfies number);
client.on("state", (_, reason) => reason instanceof VicinityError && (reason.code satisfies string));

// @ts-expect-error no such command
room.send("hit", { by: "me" });
// @ts-expect-error wrong data
room.send("fire", { angle: "up" });
// @ts-expect-error missing data
room.send("fire");
// @ts-expect-error no such message
room.onMessage("fire", () => {});
// @ts-expect-error no such field
room.onMessage("hit", (data) => data.damage);
// @ts-expect-error wrong data
await room.request("buy", { item: 1 });
// @ts-expect-error the reply is typed
(await room.request("score")) satisfies string;
// @ts-expect-error wrong prop
room.setProps({ hp: "full" });
// @ts-expect-error no such prop
room.entities.get("ada")?.smoothed().props.mana;
// @ts-expect-error no such prop
await client.join<Arena>("arena", { props: { colour: "teal" } });
// @ts-expect-error no such room prop
room.props.level;
// @ts-expect-error no such event
room.on("entre", () => {});
// @ts-expect-error the input is typed
room.predict({ input: () => ({ x: 1 }), step: (_, input) => input.y });
// @ts-expect-error no such transport
await connect("ws://127.0.0.1:8080/ws", { transport: "udp" });

const chat = await client.join<{ messages: { chat: string } }>("plaza");
chat.send("chat", "hi");
chat.setProps({ anything: 1 });
// @ts-expect-error commands default to the messages
chat.send("chat", 1);

const plain = await client.join("plaza", { props: { anything: 1 } });
plain.send("anything");
plain.onMessage("anything", (data) => data.anything);
(await plain.request("anything", 1)).anything;
plain.self.props.anything;

// The client's own room is unchecked, as a room with no game is.
(await client.room?.request("anything"))?.anything;
client.room?.send("anything", 1);
client.room?.onMessage("anything", (data) => data.anything);
client.room?.self.props.anything;
client.room?.props.anything;
client.room?.setProps({ anything: 1 });
client.on("room", (next) => next.on("enter", (entity) => entity.props.anything));

room.on("roster", (entry) => room.mute(entry));
room.on("enter", (entity) => client.block(entity));
room.onMessage("hit", (_, from) => client.join("arena", { with: from }));
// @ts-expect-error a player has an id
room.kick({ name: "Bob" });
