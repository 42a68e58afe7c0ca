
// ---- Coverage

const RATIOS = ["lines", "functions", "branches"];

function tableOfFiles() {
  const shareOf = ({ total, percent }) => (total ? percent / 100 : null);
  const rowOf = ({ file, ratios }) => ({
    file, missed: ratios.lines.total - ratios.lines.covered, ...Object.fromEntries(RATIOS.map((kind) => [kind, shareOf(ratios[kind])])),
  });
  const metrics = [...RATIOS.map((kind) => ({ key: kind, heading: kind, type: "share" })), { key: "missed", heading: "lines missed", type: "count" }];
  return { title: "Files", weight: [], metrics, rows: report.files.map(rowOf) };
}

function tableOfFunctions() {
  const rows = report.files.flatMap(({ functions }) => functions).sort((a, b) => Boolean(a.calls) - Boolean(b.calls));
  return { title: "Functions", weight: [], metrics: [{ key: "calls", heading: "calls", type: "count" }], rows };
}

// The files and the functions take the place of the tables that any tool has.
function startCoverage() {
  byId("source-legend").hidden = !report.files;
  if (!report.files || report.hasCoverageTables) return;
  report.hasCoverageTables = true;
  const ours = [tableOfFiles(), tableOfFunctions()].filter(({ rows }) => rows.length);
  report.tables = [...ours.map((table) => ({ ...table, keys: [] })), ...report.tables.filter(({ title }) => !["Files", "Functions"].includes(title))];
  const sources = new Map(report.sources.map((source) => [source.path, source]));
  report.sources = report.files.filter(({ file }) => sources.has(file)).map(({ file, hasChanged, branches }) => {
    const source = { ...sources.get(file), hasChanged, branches: new Map() };
    for (const [line, ...ways] of branches) source.branches.set(line, [...(source.branches.get(line) ?? []), ways]);
    return source;
  });
}

function branchMark(ways) {
  const taken = ways.filter(Number).length;
  const counts = ways.length === 2 ? `true ${formatValue(ways[0])}, false ${formatValue(ways[1])}` : ways.map((count) => formatValue(count)).join(", ");
  const [className, textContent] = taken === ways.length ? ["whole", "●"] : taken ? ["partial", "◐"] : ["untaken", "○"];
  return element("abbr", { className, textContent, title: `${taken} of ${ways.length} ways taken: ${counts}` });
}
