
// ---- The header, and the order of the panels

const { origin: measured, base, reports, warnings, overview, overview_notes: overviewNotes } = JSON.parse(byId("data").textContent);

const formatDate = (seconds) => (seconds ? new Date(1000 * seconds).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" }) : "");

function drawOrigin() {
  const subject = measured.command ?? report.program ?? measured.name;
  document.title = `${report.tool} of ${subject}`;
  byId("subject").textContent = subject;
  const against = base && `against ${[base.name, base.command !== measured.command && base.command, formatDate(base.date)].filter(Boolean).join(", ")}`;
  byId("origin").textContent = [formatDate(measured.date), against].filter(Boolean).join(" · ");
}

function drawTimeline() {
  const { timeline } = report;
  byId("timeline-section").hidden = timeline === undefined;
  byId("timeline-held").hidden = !timeline;
  byId("timeline-lacking").hidden = Boolean(timeline);
  byId("timeline").href = `data:application/octet-stream;base64,${timeline ?? ""}`;
}

function drawReport() {
  report = reports.find(({ tool }, index) => view.tool === `${index + 1}-${tool}`) ?? reports[0];
  showChoices("tools", reports, report, ({ tool }) => tool, (each) => {
    changeView({ ...Object.fromEntries(Object.keys(view).map((key) => [key, ""])), tool: `${reports.indexOf(each) + 1}-${each.tool}` });
  });
  byId("summary").textContent = [`${report.processes} process${report.processes === 1 ? "" : "es"}`, ...report.facts].join(" · ");
  byId("cautions").replaceChildren(...[...report.cautions, ...warnings].map((text) => element("li", { textContent: text.replaceAll("\n", ". ") })));
  for (const step of [drawOrigin, drawTimeline, startCoverage, startSources, drawFindings, drawHolders, drawTraffic, drawCurves, drawGrowth, drawChart, readFlame]) step();
}

function drawMetrics() {
  byId("metric-bar").hidden = report.weights.length < 2;
  showChoices("metrics", report.weights, chosenWeight(), nameOfWeight, (weight) => changeView({ metric: keyOfWeight(weight), sort: "" }));
  weighFlame();
}

drawOverview(overview, overviewNotes);
addPanel([], drawReport);
addPanel(["metric"], drawMetrics);
connectInput("search");
connectInput("filter");
addPanel(["metric", "zoom", "search"], drawFlame);
addPanel(["metric", "function", "owner"], drawRelatives);
addPanel(["metric", "table", "sort", "filter"], drawTable);
addPanel(["metric", "file", "line"], drawSource);
addEventListener("popstate", drawPanels);
drawPanels();
if (view.line && !view.zoom) bringIntoView("source-section");
