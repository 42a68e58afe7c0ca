
// ---- The tools

const reports = JSON.parse(byId("data").textContent);

function showReport(chosen) {
  report = chosen;
  document.title = `instrumentor ${report.tool}`;
  byId("tools").replaceChildren(...reports.map((each) => element("button", {
    textContent: each.tool,
    ariaPressed: String(each === report),
    onclick: () => showReport(each),
  })));
  byId("summary").replaceChildren(
    [`${report.processes} process${report.processes === 1 ? "" : "es"}`, ...report.facts].join(" · "),
    ...report.cautions.flatMap((caution) => [" · ", element("strong", { textContent: caution })]));
  for (const start of [startCoverage, startSources, startFindings, startCurves, startGrowth, startFlame, startTables, startChart]) start();
}

showReport(reports[0]);
