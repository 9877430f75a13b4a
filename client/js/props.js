// Keys come from other players. Spreading and fromEntries define them as data, where assigning "__proto__" would not.

/** @import { Props } from "./types.js" */

/**
 * @param {Props} props
 * @param {Props} patch
 * @returns {Props} A new object.
 */
export function patched(props, patch) {
  return Object.fromEntries(Object.entries({ ...props, ...patch }).filter(([, value]) => value !== null));
}

/**
 * @param {Props} from
 * @param {Props} to
 * @returns {Props | undefined} The patch between them, if they differ.
 */
export function difference(from, to) {
  const gone = Object.keys(from).filter((key) => !Object.hasOwn(to, key));
  const changed = Object.entries(to).filter(
    ([key, value]) => !Object.hasOwn(from, key) || JSON.stringify(from[key]) !== JSON.stringify(value),
  );
  if (gone.length + changed.length === 0) return undefined;
  return Object.fromEntries([...gone.map((key) => [key, null]), ...changed]);
}
