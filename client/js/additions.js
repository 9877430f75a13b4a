/**
 * Makes getters assignable. Pages keep things of their own on the SDK's objects, as in `entity.owner = sprite`. If a
 * later release added a plain getter of that name, the assignment would throw. Here it replaces the getter instead,
 * on that one object.
 * @param {{prototype: object}} type
 * @param {string[]} names Getters that the first release did not have.
 */
export function letPagesAssign(type, names) {
  for (const name of names) {
    Object.defineProperty(type.prototype, name, {
      set(value) {
        Object.defineProperty(this, name, { value, writable: true, enumerable: true, configurable: true });
      },
    });
  }
}
