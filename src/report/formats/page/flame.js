
// ---- The flame graph

const FLAME_ROW = 20;
const NARROWEST_SHARE = 0.002;
const LEAST_NAMED_PIXELS = 28;
// A chain of at least this many frames, which only pass on nearly all that they have, is folded.
const SHORTEST_FOLD = 4, PASSED_SHARE = 0.98;

// In pre-order. The first is the root.
let flameNodes = [];
// What is drawn: each has its node, its element, and the box above it.
let flameBoxes = [];

function readFlame() {
  const { nodes = [], labels } = report.flame ?? {};
  const path = [{ number: 0, label: { shown: "all", full: "all", file: "" }, children: [] }];
  flameNodes = [path[0]];
  for (let i = 0; i < nodes.length; i += 2) {
    const depth = nodes[i + 1], parent = path[depth - 1];
    path[depth] = { number: flameNodes.length, label: labels[nodes[i]], parent, children: [], own: 0, total: 0, before: 0, size: 0 };
    parent.children.push(path[depth]);
    flameNodes.push(path[depth]);
  }
}

// One pass backwards sums the nodes up. In a comparison, what is gone needs room too.
function weighFlame() {
  const { own = [], before = [] } = report.flame?.weights[weightPosition()] ?? {};
  for (const node of flameNodes) {
    node.total = node.own = Number(own[node.number - 1] ?? 0);
    node.before = Number(before[node.number - 1] ?? 0);
    node.size = Math.max(node.own, node.before);
  }
  for (let i = flameNodes.length - 1; i > 0; i--) {
    const { parent, total, before: earlier, size } = flameNodes[i];
    parent.total += total;
    parent.before += earlier;
    parent.size += size;
  }
}

const noiseOfNode = (node) => (!weightPosition() && Number(report.flame.noise[node.number - 1])) || 0;

function colourOf(node) {
  if (report.isCompared) {
    const isTrue = Math.abs(node.total - node.before) > noiseOfNode(node);
    const change = isTrue ? (node.total - node.before) / Math.max(node.total, node.before) : 0;
    return `hsl(${change > 0 ? 4 : 212} ${Math.min(90, 400 * Math.abs(change))}% ${88 - 22 * Math.abs(change)}%)`;
  }
  let hash = 0;
  for (const letter of node.label.shown) hash = (hash * 31 + letter.codePointAt(0)) % 997;
  return `hsl(${14 + (hash % 36)} 90% ${68 + (hash % 11)}%)`;
}

// Marks the nodes whose shown names have the text, and returns the weight of the outermost ones.
function markMatches(wanted) {
  for (const label of report.flame.labels) label.isMatch = Boolean(wanted) && label.shown.toLowerCase().includes(wanted);
  let weight = 0;
  for (const node of wanted ? flameNodes : []) {
    node.isInMatch = node.parent && (node.parent.label.isMatch || node.parent.isInMatch);
    if (node.label.isMatch && !node.isInMatch) weight += node.total;
  }
  return weight;
}

function describeNode(node) {
  const amount = `${formatWeight(node.total)} (${formatShare(node.total, wholeOf(chosenWeight()))})`;
  if (!report.isCompared) return amount;
  return `${amount}, from ${formatWeight(node.before)}: ${formatGrowth(node.total, node.before, noiseOfNode(node))}`;
}

function nameWithCall(node) {
  const lines = report.flame.callLines[report.flame.calledAt[node.number - 1]];
  return lines ? `${node.label.full}, called at ${lines}` : node.label.full;
}

const zoomTo = (node) => changeView({ zoom: node.number, ...viewOfFrame(node), ...viewOfLine(node.label) });

// `frames` is one node, or a folded chain of them.
function addBox(frames, above, left, share) {
  const [node] = frames, isFolded = frames.length > 1;
  const name = isFolded ? `${node.label.shown} … ${frames.at(-1).label.shown} (${frames.length} frames)` : node.label.shown;
  const button = element("button", {
    id: `frame-${node.number}`,
    tabIndex: -1,
    title: `${frames.map(nameWithCall).join("\n")}\n${describeNode(node)}`,
    onclick: () => zoomTo(node),
  }, [clipped(name)]);
  button.dataset.successor = "frame-0";
  button.classList.toggle("match", frames.some(({ label }) => label.isMatch));
  button.classList.toggle("folded", isFolded);
  const depth = above ? above.depth + 1 : 0;
  Object.assign(button.style, { top: `${depth * FLAME_ROW}px`, left: `${100 * left}%`, width: `${100 * share}%`, backgroundColor: colourOf(node) });
  flameBoxes.push({ node, button, above, depth, share });
  return flameBoxes.at(-1);
}

// The node, and those under it that hold nearly all of it.
function chainFrom(node) {
  const chain = [];
  for (let next = node; next; next = next.children.find(({ size }) => size >= PASSED_SHARE * node.size)) chain.push(next);
  return chain;
}

// Under the frame that the reader has chosen, the chain is not folded.
function addTree(node, focus, above, left, mayFold) {
  const share = node.size / focus.size;
  if (!(share >= NARROWEST_SHARE)) return;
  const chain = chainFrom(node);
  if (mayFold && chain.length > SHORTEST_FOLD) {
    addTree(chain.at(-1), focus, addBox(chain.slice(0, -1), above, left, share), left, true);
    return;
  }
  const box = addBox([node], above, left, share);
  for (const child of node.children.filter(({ size }) => size / focus.size >= NARROWEST_SHARE).sort((a, b) => b.size - a.size)) {
    addTree(child, focus, box, left, mayFold || !node.parent || child !== chain[1]);
    left += child.size / focus.size;
  }
}

function addAncestors(focus) {
  const ancestors = [];
  for (let node = focus.parent; node; node = node.parent) ancestors.unshift(node);
  const middle = ancestors.slice(1, -1);
  const rows = middle.length >= SHORTEST_FOLD ? [[ancestors[0]], middle, [ancestors.at(-1)]] : ancestors.map((node) => [node]);
  return rows.reduce((above, frames) => addBox(frames, above, 0, 1), null);
}

function drawFlame() {
  byId("flame-section").hidden = !flameNodes[0].size;
  if (!flameNodes[0].size) return;
  const pane = byId("flame"), weight = chosenWeight(), wanted = (view.search ?? "").toLowerCase();
  const focus = flameNodes[view.zoom]?.size ? flameNodes[view.zoom] : flameNodes[0];
  const matched = markMatches(wanted);
  flameBoxes = [];
  addTree(focus, focus, addAncestors(focus), 0, false);
  const width = pane.clientWidth;
  for (const { button, share } of flameBoxes) button.classList.toggle("narrow", share * width < LEAST_NAMED_PIXELS);
  flameBoxes.find(({ node }) => node === focus).button.tabIndex = 0;
  const graph = element("div", { className: wanted ? "searching" : "" }, flameBoxes.map(({ button }) => button));
  graph.style.height = `${FLAME_ROW * (1 + flameBoxes.reduce((most, { depth }) => Math.max(most, depth), 0))}px`;
  pane.replaceChildren(graph);
  const hottest = flameBoxes.reduce((best, box) => (box.node.own > best.node.own ? box : best));
  pane.scrollTop = (hottest.depth + 2) * FLAME_ROW - pane.clientHeight;
  byId("unzoom").hidden = !focus.parent;
  const colours = report.isCompared ? " Red has grown, and blue has shrunk." : "";
  byId("flame-hint").textContent = wanted
    ? `Matches have ${formatShare(matched, wholeOf(weight))} of the ${nameOfWeight(weight)}.`
    : `Width is ${nameOfWeight(weight)}.${colours} Click to zoom, or use the arrow keys and Enter.`;
}

// The graph is one stop of Tab.
function moveInFlame(event) {
  const box = flameBoxes.find(({ button }) => button === event.target);
  const row = flameBoxes.filter(({ depth }) => depth === box?.depth), position = row.indexOf(box);
  const neighbours = { ArrowUp: box?.above, ArrowDown: flameBoxes.find(({ above }) => above === box), ArrowLeft: row[position - 1], ArrowRight: row[position + 1] };
  if (event.key === "Escape") changeView({ zoom: "" });
  if (!(event.key in neighbours)) return;
  event.preventDefault();
  neighbours[event.key]?.button.focus();
}

byId("flame").onkeydown = moveInFlame;
byId("flame").addEventListener("focusin", ({ target }) => {
  for (const { button } of flameBoxes) button.tabIndex = button === target ? 0 : -1;
});
byId("unzoom").onclick = () => {
  changeView({ zoom: "" });
  byId("frame-0").focus({ preventScroll: true });
};
