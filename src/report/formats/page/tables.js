
// ---- Tables

const PAGE_OF_ROWS = 200;
const isNumeric = (column) => column.type !== "name" && column.type !== "place";
const naturally = new Intl.Collator("en", { numeric: true }).compare;
let rowLimit = PAGE_OF_ROWS;

const hasWeight = (table, weight) => weight.length && weight.every((part) => table.metrics.some(({ key }) => key === part.key));
// A table that lacks the reader's choice keeps its own.
const weightOfTable = (table) => (weightPosition() && hasWeight(table, chosenWeight()) ? chosenWeight().map(({ key }) => table.metrics.find((metric) => metric.key === key)) : table.weight);
const isPartOf = (weight, { key }) => weight.some((part) => part.key === key);
const isHistogram = (table) => table.keys.at(-1)?.isNumeric;
const column = (heading, type, value, more = {}) => ({ heading, type, value, text: (row) => (isNumeric({ type }) ? formatValue(value(row), type) : value(row)), ...more });

// Only the table's own weight has its noise.
function columnsOfWeight(table) {
  const weight = weightOfTable(table), [first = {}] = table.rows;
  const parts = table.metrics.filter((metric) => isPartOf(weight, metric)).map(columnOfMetric);
  if (!hasWeight(table, weight)) return parts;
  const hasNoise = "weight_noise" in first && keyOfWeight(weight) === keyOfWeight(table.weight);
  const now = (row) => weightOf(row, weight), before = (row) => weightOf(row.base, weight), noise = (row) => (hasNoise ? Number(row.weight_noise) : 0);
  const { type } = weight[0];
  return [
    ...(report.isCompared ? [
      column("change", type, (row) => now(row) - before(row), { text: (row) => formatChange(now(row) - before(row), weight) }),
      column("by", "share", (row) => (now(row) && now(row) / before(row)), { text: (row) => formatGrowth(now(row), before(row), noise(row)) }),
      column("before", type, before),
    ] : []),
    !report.isCompared && !report.hasUnrunLines && column("share", "share", (row) => (wholeOf(weight) ? now(row) / wholeOf(weight) : null)),
    ...parts,
    hasNoise && column("noise", type, noise),
  ];
}

function columnOfMetric({ key, heading, type }) {
  const value = (row) => (key === "calls" && row.lacks_calls ? null : row[key]);
  const text = (row) => (key !== "calls" || !row.is_inlined ? formatValue(value(row), type) : Number(row[key]) ? `${formatValue(row[key])}+` : "inlined");
  return column(heading, type, value, { text });
}

// What the rows are ordered by comes first, so that a narrow window has it.
function columnsOf(table) {
  const [first = {}] = table.rows, weight = weightOfTable(table);
  const ofSpread = (key) => column(key, table.weight[0].type, (row) => row.spread[key]);
  const names = [
    "function" in first && column("function", "name", nameOf, { isFunction: true }),
    "category" in first && !("function" in first) && column("category", "name", (row) => row.category),
    ...table.keys.map(({ key, isNumeric }) => column(key.replaceAll("_", " "), isNumeric ? "count" : "name", (row) => (isNumeric ? parseFloat(row[key]) : row[key]), { text: (row) => row[key] })),
    "file" in first && !("function" in first) && !table.keys.length && column("file", "name", (row) => relativePath(row.file), { isFile: true }),
    table.owner && column(table.owner, "name", (row) => row.ownerName ?? "none"),
    table.label && column(table.label.replaceAll("_", " "), "name", (row) => row[table.label]),
  ].filter(Boolean);
  return [
    ...names.slice(0, 1),
    ...columnsOfWeight(table),
    ...names.slice(1).map((each) => ({ ...each, isShort: true })),
    ...table.metrics.filter((metric) => !isPartOf(weight, metric)).map(columnOfMetric),
    "file" in first && ("function" in first || table.keys.length > 0) && column("source", "place", placeText),
    isHistogram(table) && column("", "bar", (row) => weightOf(row, weight) / wholeOf(weight), { text: () => "" }),
    ...(first.spread && weight === table.weight ? [...["least", "mean", "most", "imbalance"].map(ofSpread), column("most in", "name", (row) => row.spread.most_in.name, { isShort: true })] : []),
  ].filter(Boolean);
}

function chooseFunction(row) {
  const hasRelatives = report.hasPaths && report.flame;
  changeView({ ...(hasRelatives && viewOfRow(row)), ...viewOfLine(row) });
  bringIntoView(byId("relatives-section").hidden ? "source-section" : "relatives-section");
}

function cellOf(row, { type, value, text, isShort, isFile, isFunction }) {
  const shown = text(row);
  const cell = element("td", { className: isShort && type === "name" ? "place" : type === "bar" ? "gauge" : type, title: isFunction ? row.function : type === "place" ? row.file : shown });
  if (isFile) cell.append(element("button", { className: "link", onclick: () => goToLine(row) }, [clipped(shown)]));
  else if (type === "bar") cell.append(element("meter", { value: value(row) || 0 }));
  else if (type === "place") cell.append(placeLink(row));
  else if (isFunction) cell.append(element("button", { onclick: () => chooseFunction(row) }, [clipped(shown)]));
  else cell.append(type === "name" && !isShort ? clipped(shown) : shown);
  return cell;
}

// The view has a heading, after a minus if the order is falling.
function headingOf(each, index) {
  const [rising, falling] = [each.heading, `-${each.heading}`];
  const next = view.sort === falling || (view.sort !== rising && !isNumeric(each)) ? rising : falling;
  const heading = element("th", { className: isNumeric(each) ? "count" : "", onclick: () => changeView({ sort: next }) }, [
    element("button", { id: `heading-${index}`, textContent: each.heading }),
  ]);
  if ([rising, falling].includes(view.sort)) heading.ariaSort = view.sort === falling ? "descending" : "ascending";
  return heading;
}

// The rows come in the order of the table's own weight.
function sortRows(rows, table, columns) {
  const weight = weightOfTable(table);
  const size = (row) => Math.abs(weightOf(row, weight) - (row.base ? weightOf(row.base, weight) : 0));
  if (weight !== table.weight && !isHistogram(table)) rows.sort((a, b) => size(b) - size(a));
  const sign = view.sort?.startsWith("-") ? -1 : 1;
  const chosen = columns.find(({ heading }) => heading === view.sort?.slice(sign < 0));
  if (!chosen) return;
  const { value } = chosen;
  rows.sort((a, b) => sign * (isNumeric(chosen) ? (value(a) ?? -1) - (value(b) ?? -1) || 0 : naturally(value(a), value(b))));
}

function drawTable() {
  const usual = report.tables.find(({ title }) => title.startsWith(report.files ? "Files" : "Functions")) ?? report.tables[0];
  const table = report.tables.find(({ title }) => title === view.table) ?? usual;
  byId("table-section").hidden = !table;
  if (!table) return;
  showChoices("tabs", report.tables, table, ({ title }) => title, ({ title }) => changeView({ table: title, sort: "" }));
  const columns = columnsOf(table), names = columns.filter((each) => !isNumeric(each));
  const wanted = (view.filter ?? "").toLowerCase();
  const rows = table.rows.filter((row) => !wanted || names.some(({ text }) => text(row).toLowerCase().includes(wanted)));
  sortRows(rows, table, columns);
  const shown = rows.slice(0, rowLimit);
  byId("table").replaceChildren(
    element("thead", {}, [element("tr", {}, columns.map(headingOf))]),
    element("tbody", {}, shown.map((row) => element("tr", {}, columns.map((each) => cellOf(row, each))))));
  byId("more").hidden = shown.length === rows.length;
  byId("more").textContent = `Show more (${formatValue(rows.length - shown.length)} left)`;
  byId("table-notes").textContent = [
    report.isCompared && columns.some(({ heading }) => heading === "noise") && "~ marks a change that is within its noise.",
    table.restCount && `--top has left out ${formatValue(table.restCount)} more rows.`,
  ].filter(Boolean).join(" ");
}

byId("more").onclick = () => {
  const firstNew = rowLimit;
  rowLimit *= 4;
  drawTable();
  byId("table").tBodies[0].rows[firstNew].querySelector("button")?.focus();
};
