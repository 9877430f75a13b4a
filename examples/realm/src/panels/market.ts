// The auction house is another room. A request only sets the goods on their way there, and the outcome comes as news.

import { button, byId, caption, element, fill, icon, onSubmit, setChoices } from "../dom";
import { contents, describe, ITEMS, type Lot, mainItem, type Order } from "../protocol";
import type { Session } from "../session";

const REFRESH_MS = 2000;

export function setUpMarket(session: Session): void {
  const list = byId("lots");
  const me = session.client.player.id;

  const send = (order: Order) => session.attempt((room) => room.request("auction.order", order));

  function action(lot: number, { seller, bidder, price }: Lot): HTMLElement {
    if (seller === me) return button(bidder ? "Sell now" : "Take back", () => send({ action: "close", lot }));
    if (bidder === me) return element("b", {}, "You lead");
    const gold = bidder ? Math.ceil((price * 11) / 10) : price;
    return button(`Bid ${gold}`, () => send({ action: "bid", lot, goods: { gold } }), "primary");
  }

  function card([id, lot]: [string, Lot]): HTMLElement {
    const detail = `${lot.bidder ? "Top bid" : "From"} ${lot.price} gold`;
    return element("li", {}, icon(mainItem(lot.goods)), caption(describe(lot.goods), detail), action(Number(id), lot));
  }

  async function refresh(): Promise<void> {
    if (byId("market").hidden) return;
    const lots = session.client.seated
      ? await session.room.request("auction.browse").catch(() => undefined)
      : undefined;
    if (lots === undefined) fill(list, ["The auction house cannot be reached."], (text) => element("li", {}, text));
    else fill(list, Object.entries(lots), card, element("li", {}, "Nothing is for sale."));
  }

  setInterval(refresh, REFRESH_MS);
  byId("market").addEventListener("open", refresh);
  session.eachRoom((room) => room.onMessage("news", refresh));

  session.onChange((room) => {
    const wares = contents(room.self.props.bag).filter(([item]) => item !== "gold");
    const choices = wares.map(([item]): [string, string] => [item, ITEMS[item].name]);
    setChoices("ware", choices, "Nothing to sell");
  });

  onSubmit("sell", (fields) => {
    const item = byId<HTMLSelectElement>("ware").value;
    send({ action: "sell", goods: { [item]: 1 }, price: Number(fields.get("price")) });
  });
}
