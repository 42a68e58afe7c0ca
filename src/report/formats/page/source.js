
// ---- Source

const LINES_AROUND = 1500;

function sourceLine(text, number, weight, heaviest) {
  const row = element("div", { className: weight === 0 && report.hasUnrunLines ? "never" : "" }, [
    element("span", { className: "weight", textContent: weight === undefined ? "" : formatWeight(weight) }),
    element("span", { className: "number", textContent: number }),
    element("span", { textContent: text }),
  ]);
  if (Number(weight)) row.style.background = `rgb(255 130 30 / ${0.1 + 0.5 * Math.sqrt(weight / heaviest)})`;
  return row;
}

// Of a very long file, only the lines around one are laid out.
function showSource(source, chosenLine) {
  byId("files").selectedIndex = report.sources.indexOf(source);
  if (source.excuse) {
    byId("source").replaceChildren(`${source.path} ${source.excuse}`);
    return;
  }
  const weights = new Map(source.weights);
  const [heaviestLine, heaviest] = source.weights[0] ?? [1, 1];
  const lines = source.text.split(/\r?\n/);
  const centre = Math.min(chosenLine ?? heaviestLine, lines.length);
  const first = Math.max(1, centre - LINES_AROUND), last = Math.min(lines.length, centre + LINES_AROUND);
  const rows = lines.slice(first - 1, last).map((text, index) => sourceLine(text, first + index, weights.get(first + index), heaviest));
  const onward = (label, line) => element("button", { className: "link", textContent: label, onclick: () => showSource(source, line) });
  byId("source").replaceChildren(
    first > 1 ? onward("Earlier lines", first) : "", element("code", {}, rows), last < lines.length ? onward("Later lines", last) : "");
  if (chosenLine) rows[centre - first].classList.add("chosen");
  byId("source").scrollTop = rows[centre - first].offsetTop - byId("source").clientHeight / 3;
}

// It leads to the line, if the page has the file.
function placeLink({ file, line }) {
  const label = file.split("/").pop() + (line ? `:${line}` : "");
  const source = report.sourcesByPath.get(file);
  const onclick = () => showSource(source, line || undefined);
  return source ? element("button", { className: "link", textContent: label, onclick }) : label;
}

function startSources() {
  report.sourcesByPath = new Map(report.sources.map((source) => [source.path, source]));
  byId("source-section").hidden = !report.sources.length;
  byId("files").replaceChildren(...report.sources.map(({ path }) => element("option", { textContent: relativePath(path) })));
  byId("files").onchange = () => showSource(report.sources[byId("files").selectedIndex]);
  if (report.sources.length) showSource(report.sources[0]);
}
