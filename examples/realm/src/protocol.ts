// What the page and the Go rules say to each other.

import type { Entity, Room } from "@vicinity-runtime/client";

/** `frame` is the item's place in art/items.png. */
export const ITEMS = {
  gold: { frame: 0, name: "Gold", about: "Buys things at auction" },
  potion: { frame: 1, name: "Potion", about: "Heals every wound" },
  gel: { frame: 2, name: "Slime gel", about: "Someone may want it" },
  bone: { frame: 3, name: "Bone", about: "Rattles a little" },
  sword: { frame: 4, name: "Sword", about: "Doubles your damage" },
  crown: { frame: 5, name: "Crown", about: "Taken from the king of the crypt" },
};

export type Item = keyof typeof ITEMS;
export type Bag = Partial<Record<Item, number>>;

export interface Offer {
  id: number;
  from: string;
  give: Bag;
  want: Bag;
}

export interface Lot {
  goods: Bag;
  seller: string;
  bidder: string;
  price: number;
}

/** `goods` leave the bag with the order: an item to sell, or the gold of a bid. */
export interface Order {
  action: "sell" | "bid" | "close";
  lot?: number;
  price?: number;
  goods?: Bag;
}

type Action<Data> = { data: Data; reply: unknown };

export interface Realm {
  messages: { news: string; found: Bag; swing: number };
  commands: { "combat.attack": undefined };
  requests: {
    "combat.drink": Action<undefined>;
    "trade.offer": Action<{ to: string; give: Bag; want: Bag }>;
    "trade.answer": Action<{ id: number; accept: boolean }>;
    "party.invite": Action<string>;
    "party.join": Action<string>;
    "party.leave": Action<undefined>;
    "party.descend": Action<undefined>;
    "auction.browse": { data: undefined; reply: Record<string, Lot> };
    "auction.order": Action<Order>;
  };
  props: {
    /** The player's own choice, so it may be anything. */
    look?: unknown;
    health?: number;
    party?: string;
    /** What a piece of loot is. */
    goods?: Bag;
    // Only the hero's own player has these.
    bag?: Bag;
    offer?: Offer;
    inviter?: string;
  };
}

export type RealmRoom = Room<Realm>;
export type RealmEntity = Entity<Realm["props"]>;

export function contents(bag?: Bag | null): [Item, number][] {
  return (Object.keys(ITEMS) as Item[]).flatMap((item) => (bag?.[item] ? [[item, bag[item]]] : []));
}

/** The item whose icon stands for some goods. */
export function mainItem(goods?: Bag): Item {
  return contents(goods).at(-1)?.[0] ?? "gold";
}

export function describe(bag: Bag): string {
  const parts = contents(bag).map(([item, count]) => `${count} ${ITEMS[item].name}`);
  return parts.join(" and ") || "nothing";
}
