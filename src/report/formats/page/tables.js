
// ---- Tables and findings

const PAGE_OF_ROWS = 200;
const view = { table: null, columns: [], column: null, descending: true, limit: PAGE_OF_ROWS };
const isNumeric = (column) => column.type !== "name" && column.type !== "place";

function ownerName(row, kind) {
  if (kind === "thread") return `${row.thread} ${row.thread_name}`;
  return String(row[kind] ?? "none");
}

function columnsOf(table) {
  const [first = {}] = table.rows;
  const whole = wholeOf(table.weight);
  const column = (heading, type, value, more = {}) => ({ heading, type, value, ...more });
  const ofSpread = (key) => column(key, weightType(), (row) => row.spread[key]);
  const hasWeight = table.metrics.some(({ key }) => key === table.weight[0]?.key);
  return [
    "function" in first && column("function", "name", nameOf, { isFunction: true }),
    "category" in first && !("function" in first) && column("category", "name", (row) => row.category),
    table.owner && column(table.owner, "name", (row) => ownerName(row, table.owner)),
    "file" in first && ("function" in first ? column("source", "place", (row) => row.file) : column("file", "name", (row) => relativePath(row.file), { isFile: true })),
    table.label && column(table.label.replaceAll("_", " "), "name", (row) => row[table.label]),
    ...table.metrics.map(({ key, heading, type }) => column(heading, type, (row) => row[key], { isCalls: key === "calls" })),
    hasWeight && report.isCompared && column("change", table.weight[0].type, (row) => weightOf(row, table.weight) - weightOf(row.base, table.weight), { isChange: true }),
    hasWeight && !report.isCompared && !report.hasUnrunLines && column("share", "share", (row) => whole && weightOf(row, table.weight) / whole),
    ...(first.spread ? [...["least", "mean", "most"].map(ofSpread), column("most in", "name", (row) => row.spread.most_in.name, { isShort: true })] : []),
  ].filter(Boolean);
}

// As the flame graph has it, where a function with a namesake has its file too.
function labelOf(row) {
  if (report.isCompared) return row.short_name;
  const isWithFile = (label) => label.startsWith(`${row.function} (`) && row.file.endsWith(label.slice(row.function.length + 2, -1));
  return report.flames[0].labels.find((label, index) => index % 2 && isWithFile(label)) ?? row.function;
}

function cellOf(row, column) {
  const value = column.value(row);
  const cell = element("td", { className: column.isShort ? "" : column.type, title: column.isFunction ? row.function : value ?? "" });
  if (column.isFile) cell.append(element("button", { className: "link", onclick: () => goToLine(row) }, [clipped(value)]));
  else if (column.type === "place") cell.append(placeLink(row));
  else if (column.isFunction && report.hasPaths) cell.append(element("button", { onclick: () => showRelatives(labelOf(row)) }, [clipped(value)]));
  else if (column.isFunction && report.files && row.line) cell.append(element("button", { onclick: () => goToLine(row) }, [clipped(value)]));
  else if (column.isChange) cell.append(formatChange(value, column.type));
  else if (column.isCalls && row.is_inlined && value !== undefined) cell.append(`${formatValue(value)}+`);
  else cell.append(isNumeric(column) ? formatValue(value, column.type) : clipped(value));
  return cell;
}

function headingOf(column) {
  const heading = element("th", { className: isNumeric(column) ? "count" : "", onclick: () => sortBy(column) }, [
    element("button", { textContent: column.heading }),
  ]);
  if (column === view.column) heading.ariaSort = view.descending ? "descending" : "ascending";
  return heading;
}

function compareRows(a, b) {
  const [left, right] = [a, b].map(view.column.value);
  const order = isNumeric(view.column) ? (left ?? -1) - (right ?? -1) : (left > right) - (left < right) || a.line - b.line;
  return view.descending ? -order : order;
}

function showTable() {
  const wanted = byId("filter").value.toLowerCase();
  const names = view.columns.filter((column) => !isNumeric(column));
  const rows = view.table.rows.filter((row) => !wanted || names.some((column) => column.value(row).toLowerCase().includes(wanted)));
  if (view.column) rows.sort(compareRows);
  const shown = rows.slice(0, view.limit);
  byId("table").replaceChildren(
    element("thead", {}, [element("tr", {}, view.columns.map(headingOf))]),
    element("tbody", {}, shown.map((row) => element("tr", {}, view.columns.map((column) => cellOf(row, column))))));
  byId("more").hidden = shown.length === rows.length;
  byId("more").textContent = `Show more (${formatValue(rows.length - shown.length)} left)`;
}

function sortBy(column) {
  view.descending = column === view.column ? !view.descending : isNumeric(column);
  view.column = column;
  showTable();
}

function chooseTable(table) {
  Object.assign(view, { table, columns: columnsOf(table), column: null, limit: PAGE_OF_ROWS });
  byId("tabs").replaceChildren(...report.tables.map((each) => element("button", {
    textContent: each.title,
    ariaPressed: String(each === table),
    onclick: () => chooseTable(each),
  })));
  showTable();
}

function startTables() {
  byId("table-section").hidden = !report.tables.length;
  byId("filter").oninput = showTable;
  byId("more").onclick = () => {
    view.limit *= 4;
    showTable();
  };
  if (report.tables.length) chooseTable(report.tables.find(({ title }) => title.startsWith(report.files ? "Files" : "Functions")) ?? report.tables[0]);
}

function startFindings() {
  const step = (lead, place) => element("div", { title: place.function }, [`${lead} ${nameOf(place)}, `, placeLink(place)]);
  const amountOf = ({ bytes, count }) => (bytes === undefined ? `${formatValue(count)}×` : `${formatValue(bytes)} bytes in ${formatValue(count)} block${count === 1 ? "" : "s"}`);
  byId("findings-section").hidden = !report.findings.length;
  byId("findings").replaceChildren(element("div", {}, report.findings.map((finding, index) => element("details", { open: index < 3 }, [
    element("summary", { textContent: `${finding.message} (${amountOf(finding)})` }),
    step("at", finding),
    ...finding.path.filter((call, index) => index || call.function !== finding.function || call.line !== finding.line).map((call) => step("in", call)),
  ]))));
}
