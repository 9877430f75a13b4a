// The buttons to pick up, throw and dance, and the performer's controls.

import type { Status } from "@vicinity-runtime/client/status";
import { type FestivalRoom, hasRole } from "../festival";
import type { Hands } from "../hands";
import { COUNTDOWN, slideIndex } from "../slides";
import { byId, onKey, refreshOften, setText } from "./dom";

export function setUpButtons(room: FestivalRoom, status: Status, hands: Hands): void {
  const use = () => hands.action?.run();
  const dance = () => status.attempt(() => room.setProps({ dancing: !room.self.props.dancing }));
  byId("use").onclick = use;
  byId("dance").onclick = dance;
  onKey("KeyE", use);
  onKey("KeyF", dance);

  // Hiding these is a courtesy. It is room_props, in config.yaml, that refuses everyone but the performer.
  const share = (patch: FestivalRoom["props"]) => status.attempt(() => room.setRoomProps(patch));
  byId("previous").onclick = () => share({ slide: slideIndex(room, -1) });
  byId("next").onclick = () => share({ slide: slideIndex(room, 1) });
  byId("fireworks").onclick = () => share({ fireworksAt: Math.round(room.time + COUNTDOWN) });

  refreshOften(() => {
    const { action } = hands;
    setText(byId("use"), action?.label ?? "Pick up");
    byId("use").disabled = !action;
    byId("dance").setAttribute("aria-pressed", String(Boolean(room.self.props.dancing)));
    byId("controls").hidden = !hasRole(room.self, "performer");
  });
}
