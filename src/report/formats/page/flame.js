
// ---- The flame graph, and the callers and callees of a function

const FLAME_ROW = 21;
const NARROWEST_SHARE = 0.002;
const LEAST_NAMED_SHARE = 0.025;
const MOST_RELATIVES = 8;
const flame = { weight: [], nodes: [], focus: null };

// The nodes are in pre-order, so one pass backwards sums them up.
function readFlame(graph) {
  const labels = [];
  for (let i = 0; i < graph.labels.length; i += 2) labels.push({ shown: graph.labels[i], full: graph.labels[i + 1] });
  const path = [{ label: { shown: "all", full: "all" }, children: [], own: 0, total: 0, before: 0 }];
  const nodes = [path[0]];
  for (let i = 0; i < graph.nodes.length; i += 4) {
    const [label, depth, own, before] = graph.nodes.slice(i, i + 4).map(Number);
    path[depth] = { label: labels[label], parent: path[depth - 1], children: [], own, total: own, before };
    path[depth - 1].children.push(path[depth]);
    nodes.push(path[depth]);
  }
  // In a comparison, what is gone needs room too.
  for (const node of nodes) node.size = Math.max(node.own, node.before);
  for (const node of nodes.slice(1).reverse()) for (const key of ["total", "before", "size"]) node.parent[key] += node[key];
  return nodes;
}

function colourOf(node) {
  if (report.isCompared) {
    const change = (node.total - node.before) / Math.max(node.total, node.before);
    return `hsl(${change > 0 ? 4 : 212} ${Math.min(90, 400 * Math.abs(change))}% ${88 - 22 * Math.abs(change)}%)`;
  }
  let hash = 0;
  for (const letter of node.label.shown) hash = (hash * 31 + letter.codePointAt(0)) % 997;
  return `hsl(${14 + (hash % 36)} 90% ${68 + (hash % 11)}%)`;
}

// Marks the nodes whose names have the text, and returns the weight of the outermost ones.
function markMatches(wanted) {
  const verdicts = new Map();
  let weight = 0;
  for (const node of flame.nodes) {
    if (!verdicts.has(node.label)) verdicts.set(node.label, `${node.label.shown} ${node.label.full}`.toLowerCase().includes(wanted));
    node.isMatch = Boolean(wanted && node.parent && verdicts.get(node.label));
    node.isInMatch = node.parent && (node.parent.isMatch || node.parent.isInMatch);
    if (node.isMatch && !node.isInMatch) weight += node.total;
  }
  return weight;
}

function flameBox(node, depth, left, share) {
  const whole = wholeOf(flame.weight);
  const change = report.isCompared ? `, ${formatChange(node.total - node.before)}` : "";
  const box = element("button", {
    className: `${node.isMatch ? "match" : ""} ${share < LEAST_NAMED_SHARE ? "narrow" : ""}`,
    title: `${node.label.full}\n${formatWeight(node.total)} (${formatValue(whole && node.total / whole, "share")})${change}`,
    onclick: () => {
      showFlame(node);
      showRelatives(node.parent && node.label.full);
    },
  }, [clipped(node.label.shown)]);
  Object.assign(box.style, { top: `${depth * FLAME_ROW}px`, left: `${100 * left}%`, width: `${100 * share}%`, background: colourOf(node) });
  return box;
}

function showFlame(focus) {
  flame.focus = focus;
  const wanted = byId("search").value.toLowerCase();
  const matched = markMatches(wanted);
  const ancestors = [];
  for (let node = focus.parent; node; node = node.parent) ancestors.unshift(node);
  const boxes = ancestors.map((node, depth) => flameBox(node, depth, 0, 1));
  let depthReached = 0;

  function addTree(node, depth, left) {
    const share = node.size / focus.size;
    if (!(share >= NARROWEST_SHARE)) return;
    boxes.push(flameBox(node, depth, left, share));
    depthReached = Math.max(depthReached, depth + 1);
    for (const child of node.children) {
      addTree(child, depth + 1, left);
      left += child.size / focus.size;
    }
  }

  addTree(focus, ancestors.length, 0);
  byId("flame").replaceChildren(element("div", { className: wanted ? "searching" : "" }, boxes));
  byId("flame").style.height = `${depthReached * FLAME_ROW}px`;
  const colours = report.isCompared ? " Red has grown, and blue has shrunk." : "";
  byId("flame-hint").textContent = wanted
    ? `Matches have ${formatValue(matched / wholeOf(flame.weight), "share")} of the ${nameOfWeight(flame.weight)}.`
    : `Width is ${nameOfWeight(flame.weight)}.${colours} Click to zoom.`;
}

function showRelativesTable(id, heading, weights, whole) {
  const heaviest = [...weights].sort((a, b) => b[1] - a[1]);
  const rows = heaviest.slice(0, MOST_RELATIVES).map(([label, weight]) => element("tr", {}, [
    element("td", { className: "name", title: label.full }, [
      element("button", { className: "link", onclick: () => showRelatives(label.full) }, [clipped(label.shown)])]),
    element("td", { className: "count", textContent: formatWeight(weight) }),
    element("td", { className: "count", textContent: formatValue(weight / whole, "share") }),
  ]));
  const title = heaviest.length > rows.length ? `${heading}: the heaviest of ${heaviest.length}` : heading;
  byId(id).replaceChildren(element("thead", {}, [element("tr", {}, [element("th", { colSpan: 3, textContent: title })])]), element("tbody", {}, rows));
}

// A recursive function's inner calls are part of its outermost one, and so are no callers.
function showRelatives(name) {
  const callers = new Map(), callees = new Map();
  const add = (weights, label, weight) => weights.set(label, (weights.get(label) ?? 0) + weight);
  let chosen, whole = 0;
  for (const node of flame.nodes) {
    const { parent } = node;
    if (!parent) continue;
    const isCalled = parent.parent && parent.label.full === name;
    node.isInChosen = isCalled || parent.isInChosen;
    node.callee = isCalled ? node.label : parent.callee;
    if (node.label.full === name) {
      chosen = node.label;
      if (node.isInChosen) continue;
      whole += node.total;
      if (parent.parent) add(callers, parent.label, node.total);
    } else if (node.isInChosen) {
      add(callees, node.callee, node.own);
    }
  }
  byId("relatives-section").hidden = !chosen || !report.hasPaths;
  if (!chosen) return;
  Object.assign(byId("chosen"), { textContent: `${chosen.shown}: ${formatWeight(whole)}`, title: chosen.full });
  showRelativesTable("callers", "Callers", callers, whole);
  showRelativesTable("callees", "Callees", callees, whole);
}

function chooseFlame(graph) {
  Object.assign(flame, { weight: graph.weight, nodes: readFlame(graph) });
  byId("flames").replaceChildren(...(report.flames.length > 1 ? report.flames : []).map((each) => element("button", {
    textContent: nameOfWeight(each.weight),
    ariaPressed: String(each === graph),
    onclick: () => chooseFlame(each),
  })));
  showFlame(flame.nodes[0]);
  showRelatives(null);
}

function startFlame() {
  byId("flame-section").hidden = report.flames.every(({ nodes }) => !nodes.length);
  byId("search").oninput = () => showFlame(flame.focus);
  chooseFlame(report.flames[0]);
}
