import { connect, type Entity } from "@vicinity-runtime/client";

const query = new URLSearchParams(location.search);
const client = await connect(query.get("server") ?? undefined, { name: query.get("name") ?? "" });
const room = await client.join("plaza", { id: "one" });

const nameOf = (entity: Entity) => entity.name;
setInterval(() => {
  document.getElementsByTagName("output")[0].value = [
    client.transport,
    ...[...room.entities.values()].map(nameOf),
  ].join();
}, 50);
