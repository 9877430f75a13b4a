// Small helpers for the HTML beside the canvas. Text always goes in as text, since players write much of it.

export const byId = <E extends HTMLElement = HTMLButtonElement>(id: string) => document.getElementById(id) as E;

export function element(tag: string, ...children: (Node | string)[]): HTMLElement {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

export const isTyping = (event: KeyboardEvent) => event.target instanceof HTMLInputElement;

/** Calls a function when a key is pressed anywhere but in the chat box. */
export function onKey(code: string, handle: () => void): void {
  addEventListener("keydown", (event) => {
    if (event.code !== code || event.repeat || event.ctrlKey || event.metaKey || isTyping(event)) return;
    event.preventDefault();
    handle();
  });
}

/** Calls a function now, and five times a second. That suits what depends on where the player stands. */
export function refreshOften(show: () => void): void {
  show();
  setInterval(show, 200);
}

/** Leaves an element alone while its text is the same, so that the page need not be laid out again. */
export function setText(target: HTMLElement, text: string): void {
  if (target.textContent !== text) target.textContent = text;
}
