
// ---- The view: all that the reader has chosen. It lives in the address, so that a reload, Back and
// a copied link keep it.

let view = {};

// Each panel says what it depends on, and is drawn again only when that changes.
const panels = [];
const addPanel = (keys, draw) => panels.push({ keys: ["tool", ...keys], draw });

// A control that is drawn again has the same id, and so keeps the keyboard's focus.
function drawPanels() {
  view = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const focused = document.activeElement;
  for (const panel of panels) {
    const inputs = JSON.stringify(panel.keys.map((key) => view[key]));
    if (inputs !== panel.inputs) panel.draw();
    panel.inputs = inputs;
  }
  if (!focused.isConnected) (byId(focused.id) ?? byId(focused.dataset.successor))?.focus({ preventScroll: true });
}

// An empty value is the default. Typing replaces the last step of the history, and does not add one.
function changeView(changes, { isTyping = false } = {}) {
  const entries = Object.entries({ ...view, ...changes }).filter(([, value]) => value);
  const hash = `#${new URLSearchParams(entries)}`;
  if (hash !== (location.hash || "#")) history[isTyping ? "replaceState" : "pushState"](null, "", hash);
  drawPanels();
}

function showChoices(id, choices, chosen, nameOfChoice, choose) {
  byId(id).replaceChildren(...choices.map((choice, index) => element("button", {
    id: `${id}-${index}`,
    textContent: nameOfChoice(choice),
    ariaPressed: String(choice === chosen),
    onclick: () => choose(choice),
  })));
}

function connectInput(key) {
  byId(key).oninput = () => changeView({ [key]: byId(key).value }, { isTyping: true });
  addPanel([key], () => {
    if (byId(key).value !== (view[key] ?? "")) byId(key).value = view[key] ?? "";
  });
}

const bringIntoView = (id) => byId(id).scrollIntoView({ block: "nearest" });
