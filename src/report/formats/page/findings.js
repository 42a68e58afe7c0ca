
// ---- Findings, and the holders of locks

const stepOfPath = (lead, place) => element("div", { title: place.function }, [`${lead} ${nameOf(place)}${place.file ? ", " : ""}`, placeLink(place)]);

// A path may start with the place again.
const callersOf = (place) => place.path.filter((call, position) => position || call.function !== place.function || call.line !== place.line);

const drawNote = (note) => element("div", { className: "note" }, [
  element("div", { textContent: note.text }),
  ...[...(note.function ? [note] : []), ...callersOf(note)].map((call, position) => stepOfPath(position ? "in" : "at", call)),
]);

function drawFinding(finding, index) {
  const { bytes, count, notes = [] } = finding;
  const amount = bytes === undefined ? `${formatValue(count)}×` : `${formatValue(bytes)} bytes in ${formatValue(count)} block${count === 1 ? "" : "s"}`;
  const callers = callersOf(finding);
  // A finding's path is taken only once, unless it is of blocks.
  const isOfFirst = bytes === undefined && count > 1 && callers.length;
  return element("details", { open: index < 3 }, [
    element("summary", { textContent: `${finding.message} (${amount})` }),
    stepOfPath("at", finding),
    isOfFirst ? element("div", { className: "hint", textContent: "The first time; later ones may have had other callers:" }) : "",
    ...callers.map((call) => stepOfPath("in", call)),
    ...notes.map(drawNote),
  ]);
}

function drawHolders() {
  const { lock_holders: holders = [] } = report;
  byId("holders-section").hidden = !holders.length;
  byId("holders").replaceChildren(element("div", {}, holders.map((holder, index) => element("details", { open: index < 3 }, [
    element("summary", { textContent: `${formatValue(Number(holder.waited_ns), "time")} of waiting` }),
    holder.function && stepOfPath("taken at", holder),
    ...holder.path.map((call, position) => stepOfPath(position ? "in" : "released at", call)),
  ]))));
}

function drawFindings() {
  byId("findings-section").hidden = !report.findings.length;
  byId("findings").replaceChildren(element("div", {}, report.findings.map(drawFinding)));
}
