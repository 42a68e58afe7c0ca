
// ---- Source

const LINES_AROUND = 1500;

function sourceLine(text, number, weight, heaviest, branches) {
  const row = element("div", { className: weight === 0 && report.hasUnrunLines ? "never" : "" }, [
    element("span", { className: "weight", textContent: weight === undefined ? "" : formatWeight(weight) }),
    element("span", { className: "number", textContent: number }),
    ...(branches ? [element("span", { className: "branches" }, (branches.get(number) ?? []).map(branchMark))] : []),
    element("span", { textContent: text }),
  ]);
  if (Number(weight) && report.hasUnrunLines) row.classList.add("ran");
  else if (Number(weight)) row.style.background = `rgb(255 130 30 / ${0.1 + 0.5 * Math.sqrt(weight / heaviest)})`;
  return row;
}

// Of a very long file, only the lines around one are laid out.
function showSource(source, chosenLine) {
  byId("files").selectedIndex = report.sources.indexOf(source);
  byId("source-changed").hidden = !source.hasChanged;
  if (source.excuse) {
    byId("source").replaceChildren(`${source.path} ${source.excuse}`);
    return;
  }
  const weights = new Map(source.weights);
  const [heaviestLine, heaviest] = source.weights[0] ?? [1, 1];
  const lines = source.text.split(/\r?\n/);
  const [firstUnrun] = (report.hasUnrunLines && source.weights.find(([, weight]) => weight === 0)) || [];
  const centre = Math.min(chosenLine ?? firstUnrun ?? heaviestLine, lines.length);
  const first = Math.max(1, centre - LINES_AROUND), last = Math.min(lines.length, centre + LINES_AROUND);
  const rows = lines.slice(first - 1, last).map((text, index) => sourceLine(text, first + index, weights.get(first + index), heaviest, source.branches));
  const onward = (label, line) => element("button", { className: "link", textContent: label, onclick: () => showSource(source, line) });
  byId("source").replaceChildren(
    first > 1 ? onward("Earlier lines", first) : "", element("code", {}, rows), last < lines.length ? onward("Later lines", last) : "");
  if (chosenLine) rows[centre - first].classList.add("chosen");
  byId("source").scrollTop = rows[centre - first].offsetTop - byId("source").clientHeight / 3;
}

function goToLine({ file, line }) {
  if (report.sourcesByPath.has(file)) showSource(report.sourcesByPath.get(file), line || undefined);
}

// It leads to the line, if the page has the file.
function placeLink({ file, line }) {
  const label = file.split("/").pop() + (line ? `:${line}` : "");
  const onclick = () => goToLine({ file, line });
  return report.sourcesByPath.has(file) ? element("button", { className: "link", textContent: label, onclick }) : label;
}

function startSources() {
  report.sourcesByPath = new Map(report.sources.map((source) => [source.path, source]));
  byId("source-section").hidden = !report.sources.length;
  byId("files").replaceChildren(...report.sources.map(({ path }) => element("option", { textContent: relativePath(path) })));
  byId("files").onchange = () => showSource(report.sources[byId("files").selectedIndex]);
  if (report.sources.length) showSource(report.sources[0]);
}
