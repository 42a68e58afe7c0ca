
// ---- The callers and callees of a function

const MOST_RELATIVES = 8;

// In a divided report, each owner's frames are under a node of its own.
function ownerOf(node) {
  while (node.parent?.parent) node = node.parent;
  return node.label.isOwner ? node.label.shown : "";
}

const viewOfLabel = (label, owner) => ({ function: label?.function ? String(report.flame.labels.indexOf(label) + 1) : "", owner });
const viewOfFrame = (node) => viewOfLabel(node.label, ownerOf(node));

// Two runs have only short names and the names of files in common. A row of lines may be in another
// file than its function's head.
function viewOfRow(row) {
  const [name, fileOf] = report.isCompared ? [row.short_name, baseName] : [row.function, (file) => file];
  const namesakes = report.flame.labels.filter((label) => label.function === name);
  const label = namesakes.find(({ file }) => fileOf(file) === fileOf(row.file ?? "")) ?? namesakes[0];
  const hasOwner = report.flame.labels.some(({ isOwner, shown }) => isOwner && shown === row.ownerName);
  return viewOfLabel(label, hasOwner ? row.ownerName : "");
}

// A path counts once for the function, and once for each of its callers and callees, however often a
// recursion has them.
function findRelatives(chosen, tops) {
  const found = { whole: 0, callers: new Map(), callees: new Map() };
  const open = { callers: new Set(), callees: new Set() };
  function visit(node, isWithin) {
    const { label, parent } = node;
    const edges = [
      label === chosen && parent.label.function && ["callers", parent.label],
      parent.label === chosen && label.function && ["callees", label],
    ].filter((edge) => edge && !open[edge[0]].has(edge[1]));
    if (label === chosen && !isWithin) found.whole += node.total;
    for (const [side, other] of edges) {
      open[side].add(other);
      found[side].set(other, (found[side].get(other) ?? 0) + node.total);
    }
    return edges;
  }
  // Paths can be too deep for recursion.
  const pending = tops.map((node) => ({ node, isWithin: false }));
  while (pending.length) {
    const { node, isWithin, opened } = pending.pop();
    for (const [side, other] of opened ?? []) open[side].delete(other);
    if (!node?.total) continue;
    pending.push({ opened: visit(node, isWithin) });
    for (const child of node.children) pending.push({ node: child, isWithin: isWithin || node.label === chosen });
  }
  return found;
}

function drawRelativesTable(id, heading, weights, whole) {
  const heaviest = [...weights].sort((a, b) => b[1] - a[1]);
  const rows = heaviest.slice(0, MOST_RELATIVES).map(([label, weight]) => {
    const link = element("button", { className: "link", onclick: () => changeView({ ...viewOfLabel(label, view.owner), ...viewOfLine(label) }) }, [clipped(label.shown)]);
    link.dataset.successor = "chosen";
    return element("tr", {}, [
      element("td", { className: "name", title: label.full }, [link]),
      element("td", { className: "count", textContent: formatWeight(weight) }),
      element("td", { className: "count", textContent: formatShare(weight, whole) }),
    ]);
  });
  const title = heaviest.length > rows.length ? `${heading}: the heaviest of ${heaviest.length}` : heading;
  byId(id).replaceChildren(element("thead", {}, [element("tr", {}, [element("th", { colSpan: 3, textContent: title })])]), element("tbody", {}, rows));
}

function drawRelatives() {
  const chosen = report.hasPaths && flameNodes[0].size && report.flame.labels[view.function - 1];
  byId("relatives-section").hidden = !chosen;
  if (!chosen) return;
  const { whole, callers, callees } = findRelatives(chosen, flameNodes[0].children.filter((top) => !view.owner || top.label.shown === view.owner));
  const amount = `${formatWeight(whole)} (${formatShare(whole, wholeOf(chosenWeight()))})`;
  Object.assign(byId("chosen"), { textContent: `${chosen.shown}${view.owner ? ` in ${view.owner}` : ""}: ${amount}`, title: chosen.full });
  byId("chosen-place").replaceChildren(placeLink(chosen));
  drawRelativesTable("callers", "Callers", callers, whole);
  drawRelativesTable("callees", "Callees", callees, whole);
}
