"use strict";

// Names and source are users' text, so they only ever enter the page as textContent.
const reports = JSON.parse(document.getElementById("data").textContent);
const report = reports[Number(location.hash.slice(1))] ?? reports[0];
const byId = (id) => document.getElementById(id);

function element(tag, properties = {}, children = []) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const child of children) node.append(child);
  return node;
}

function formatValue(value, type) {
  if (type !== "time") return value.toLocaleString("en-US");
  const units = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"]];
  const [scale, unit] = units.find(([size]) => value >= size) ?? [1, "ns"];
  return `${(value / scale).toFixed(scale === 1 ? 0 : 2)} ${unit}`;
}

function showSummary() {
  document.title = byId("title").textContent = `instrumentor ${report.tool}`;
  byId("summary").append(`${report.processes} process${report.processes === 1 ? "" : "es"}`);
  if (report.dropped) {
    const warning = `${formatValue(report.dropped)} events were dropped`;
    byId("summary").append(" · ", element("strong", { textContent: warning }));
  }
}

function showTools() {
  if (reports.length < 2) return;
  byId("tools").append(...reports.map((each, index) =>
    element("a", { href: `#${index}`, textContent: each.tool, ariaCurrent: String(each === report) })));
  window.onhashchange = () => location.reload();
}

// ---- Flame graph

const FLAME_ROW = 21;
const NARROWEST_SHARE = 0.001;

function readFlame([label, own, ...rest], parent) {
  const node = { label, parent };
  node.children = rest.map((child) => readFlame(child, node)).sort((a, b) => b.total - a.total);
  node.total = node.children.reduce((sum, child) => sum + child.total, own);
  return node;
}

function colourOf(label) {
  let hash = 0;
  for (const letter of label) hash = (hash * 31 + letter.codePointAt(0)) % 997;
  return `hsl(${14 + (hash % 36)} 90% ${68 + (hash % 11)}%)`;
}

function showFlame(focus) {
  const ancestors = [];
  for (let node = focus.parent; node; node = node.parent) ancestors.unshift(node);
  const whole = (ancestors[0] ?? focus).total;
  const boxes = [];
  let depthReached = 0;

  function addBox(node, depth, left, share) {
    const weight = formatValue(node.total, report.weightType);
    const title = `${node.label}\n${weight} (${((100 * node.total) / whole).toFixed(1)}%)`;
    const box = element("button", { textContent: node.label, title, onclick: () => showFlame(node) });
    Object.assign(box.style, {
      top: `${depth * FLAME_ROW}px`,
      left: `${100 * left}%`,
      width: `${100 * share}%`,
      background: colourOf(node.label),
    });
    boxes.push(box);
    depthReached = Math.max(depthReached, depth + 1);
  }

  function addTree(node, depth, left) {
    const share = node.total / focus.total;
    if (!(share >= NARROWEST_SHARE)) return;
    addBox(node, depth, left, share);
    for (const child of node.children) {
      addTree(child, depth + 1, left);
      left += child.total / focus.total;
    }
  }

  ancestors.forEach((node, depth) => addBox(node, depth, 0, 1));
  addTree(focus, ancestors.length, 0);
  byId("flame").replaceChildren(element("div", {}, boxes));
  byId("flame").style.height = `${depthReached * FLAME_ROW}px`;
  byId("flame-hint").textContent = whole
    ? `Width is ${report.weightName}. Click to zoom.`
    : "Nothing was counted.";
}

// ---- Source

function showSource(source, chosenLine) {
  byId("files").selectedIndex = report.sources.indexOf(source);
  if (source.text === null) {
    byId("source").replaceChildren(`${source.path} could not be read when the report was made.`);
    return;
  }
  const weights = new Map(source.weights);
  const heaviest = source.weights.reduce((most, [, weight]) => Math.max(most, weight), 1);
  const rows = source.text.split(/\r?\n/).map((text, index) => {
    const weight = weights.get(index + 1);
    const shown = weight === undefined ? "" : formatValue(weight, report.weightType);
    const row = element("div", { className: weight === 0 ? "never" : "" }, [
      element("span", { className: "weight", textContent: shown }),
      element("span", { className: "number", textContent: index + 1 }),
      element("span", { textContent: text }),
    ]);
    if (weight) row.style.background = `rgb(255 130 30 / ${0.1 + 0.5 * Math.sqrt(weight / heaviest)})`;
    return row;
  });
  byId("source").replaceChildren(element("code", {}, rows));
  const chosen = rows[(chosenLine ?? source.weights[0][0]) - 1];
  if (chosenLine) chosen?.classList.add("chosen");
  byId("source").scrollTop = (chosen?.offsetTop ?? 0) - byId("source").clientHeight / 3;
}

// ---- Tables

const PAGE_OF_ROWS = 500;
const view = { table: null, column: null, descending: true, limit: PAGE_OF_ROWS };
const isNumeric = (column) => column.type === "count" || column.type === "time";

function cellOf(row, column) {
  const value = row[column.key];
  const cell = element("td", { className: column.type, title: value });
  if (column.type !== "place") {
    cell.textContent = isNumeric(column) ? formatValue(value, column.type) : value;
    return cell;
  }
  const label = value.split("/").pop() + (row.line ? `:${row.line}` : "");
  const source = report.sources.find(({ path }) => path === value);
  const onclick = () => showSource(source, row.line || undefined);
  cell.append(source ? element("button", { textContent: label, onclick }) : label);
  return cell;
}

function headingOf(column) {
  const heading = element("th", { className: column.type, onclick: () => sortBy(column) }, [
    element("button", { textContent: column.heading.replace("_", " ") }),
  ]);
  if (column === view.column) heading.ariaSort = view.descending ? "descending" : "ascending";
  return heading;
}

function compareRows(a, b) {
  const { key } = view.column;
  const order = isNumeric(view.column) ? a[key] - b[key] : a[key].localeCompare(b[key]) || a.line - b.line;
  return view.descending ? -order : order;
}

function showTable() {
  const { columns } = view.table;
  const wanted = byId("filter").value.toLowerCase();
  const rows = view.table.rows.filter((row) =>
    columns.some((column) => !isNumeric(column) && row[column.key].toLowerCase().includes(wanted)));
  if (view.column) rows.sort(compareRows);
  const shown = rows.slice(0, view.limit);
  byId("table").replaceChildren(
    element("thead", {}, [element("tr", {}, columns.map(headingOf))]),
    element("tbody", {}, shown.map((row) => element("tr", {}, columns.map((column) => cellOf(row, column))))));
  byId("more").hidden = shown.length === rows.length;
  byId("more").textContent = `Show more (${formatValue(rows.length - shown.length)} left)`;
}

function sortBy(column) {
  view.descending = column === view.column ? !view.descending : isNumeric(column);
  view.column = column;
  showTable();
}

function chooseTable(table) {
  Object.assign(view, { table, column: null, limit: PAGE_OF_ROWS });
  byId("tabs").replaceChildren(...report.tables.map((each) => element("button", {
    textContent: each.title,
    ariaPressed: String(each === table),
    onclick: () => chooseTable(each),
  })));
  showTable();
}

showSummary();
showTools();
showFlame(readFlame(report.flame, null));
chooseTable(report.tables.find(({ title }) => ["Findings", "Functions"].includes(title)) ?? { columns: [], rows: [] });
byId("filter").oninput = showTable;
byId("more").onclick = () => {
  view.limit *= 4;
  showTable();
};
byId("source-section").hidden = !report.sources.length;
for (const { path } of report.sources) byId("files").append(element("option", { textContent: path }));
byId("files").onchange = () => showSource(report.sources[byId("files").selectedIndex]);
if (report.sources.length) showSource(report.sources[0]);
