
// ---- Source

const LINES_AROUND = 1500;

function sourceLine(text, number, weight, heaviest, branches) {
  const isShown = weight !== undefined && (Number(weight) || report.hasUnrunLines);
  const row = element("div", { className: weight === 0 && report.hasUnrunLines ? "never" : "" }, [
    element("span", { className: "weight", textContent: isShown ? formatWeight(weight) : "" }),
    element("span", { className: "number", textContent: number }),
    ...(branches ? [element("span", { className: "branches" }, (branches.get(number) ?? []).map(branchMark))] : []),
    element("span", { textContent: text }),
  ]);
  if (Number(weight) && report.hasUnrunLines) row.classList.add("ran");
  else if (Number(weight)) row.style.background = `rgb(255 130 30 / ${0.1 + 0.5 * Math.sqrt(weight / heaviest)})`;
  return row;
}

// Of a very long file, only the lines around one are laid out.
function drawLines(source, chosenLine) {
  const column = 1 + weightPosition();
  const weights = new Map(source.lines.map((line) => [line[0], line[column]]));
  const [heaviestLine, heaviest] = [...weights].reduce((best, each) => (each[1] - best[1] > 0 ? each : best), [1, 0]);
  const [firstUnrun] = (report.hasUnrunLines && [...weights].find(([, weight]) => weight === 0)) || [];
  const lines = source.text.split(/\r?\n/);
  const centre = Math.max(1, Math.min(chosenLine || firstUnrun || heaviestLine, lines.length));
  const first = Math.max(1, centre - LINES_AROUND), last = Math.min(lines.length, centre + LINES_AROUND);
  const rows = lines.slice(first - 1, last).map((text, index) => sourceLine(text, first + index, weights.get(first + index), heaviest, source.branches));
  const onward = (id, textContent, line) => element("button", { id, className: "link", textContent, onclick: () => changeView({ file: source.path, line }) });
  byId("source").replaceChildren(
    first > 1 ? onward("earlier", "Earlier lines", first) : "", element("code", {}, rows), last < lines.length ? onward("later", "Later lines", last) : "");
  if (chosenLine) rows[centre - first].classList.add("chosen");
  byId("source").scrollTop = rows[centre - first].offsetTop - byId("source").clientHeight / 3;
}

function drawSource() {
  const source = report.sourcesByPath.get(view.file) ?? report.sources.find(({ excuse }) => !excuse) ?? report.sources[0];
  if (!source) return;
  byId("files").selectedIndex = report.sources.indexOf(source);
  byId("source-changed").hidden = !source.hasChanged;
  if (source.excuse) byId("source").replaceChildren(`${source.path} ${source.excuse}`);
  else drawLines(source, parseInt(view.line, 10));
}

const viewOfLine = ({ file, line }) => (report.sourcesByPath.has(file) ? { file, line } : {});

function goToLine(place) {
  changeView(viewOfLine(place));
  bringIntoView("source-section");
}

const placeText = ({ file, line }) => baseName(file) + (line ? `:${line}` : "");

// It leads to the line, if the page has the file.
function placeLink(place) {
  const textContent = placeText(place);
  return report.sourcesByPath.has(place.file) ? element("button", { className: "link", textContent, onclick: () => goToLine(place) }) : textContent;
}

function startSources() {
  report.sourcesByPath = new Map(report.sources.map((source) => [source.path, source]));
  byId("source-section").hidden = !report.sources.length;
  byId("files").replaceChildren(...report.sources.map(({ path }) => element("option", { textContent: relativePath(path) })));
  byId("files").onchange = () => changeView({ file: report.sources[byId("files").selectedIndex].path, line: "" });
}
