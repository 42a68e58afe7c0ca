
// ---- Findings, and the holders of locks

const stepOfPath = (lead, place) => element("div", { title: place.function }, [`${lead} ${nameOf(place)}, `, placeLink(place)]);

function drawFinding(finding, index) {
  const { bytes, count, path } = finding;
  const amount = bytes === undefined ? `${formatValue(count)}×` : `${formatValue(bytes)} bytes in ${formatValue(count)} block${count === 1 ? "" : "s"}`;
  const callers = path.filter((call, position) => position || call.function !== finding.function || call.line !== finding.line);
  // A finding's path is taken only once, unless it is of blocks.
  const isOfFirst = bytes === undefined && count > 1 && callers.length;
  return element("details", { open: index < 3 }, [
    element("summary", { textContent: `${finding.message} (${amount})` }),
    stepOfPath("at", finding),
    isOfFirst ? element("div", { className: "hint", textContent: "The first time; later ones may have had other callers:" }) : "",
    ...callers.map((call) => stepOfPath("in", call)),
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
