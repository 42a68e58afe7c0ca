
// ---- Who had how much, and what experiments predict

const SERIES_COLOURS = ["#e8833a", "#3f7fd0", "#4fa866", "#c9527d", "#8b6cc9", "#c2a52b", "#3aa9b0"];
const OTHERS_COLOUR = "#9aa3ae";

function swatch(className, colour, properties = {}) {
  const node = element("span", { className, ...properties });
  node.style.background = colour;
  return node;
}

function startChart() {
  const { chart } = report;
  byId("chart-section").hidden = !chart;
  if (!chart) return;
  const names = [...chart.series, "all others"];
  const colours = [...SERIES_COLOURS.slice(0, chart.series.length), OTHERS_COLOUR];
  const longest = chart.bars.reduce((most, [, ...weights]) => Math.max(most, sum(weights)), 1);
  byId("chart-title").textContent = `By ${chart.unit}`;
  byId("legend").replaceChildren(...names.map((name, index) => element("span", {}, [swatch("key", colours[index]), name])));
  byId("chart").replaceChildren(element("div", {}, chart.bars.map(([label, ...weights]) => element("div", { className: "unit" }, [
    element("span", { textContent: label }),
    element("div", {}, weights.map((weight, index) => {
      const piece = swatch("", colours[index], { title: `${names[index]}: ${formatWeight(weight)}` });
      piece.style.width = `${(100 * weight) / longest}%`;
      return piece;
    })),
    element("span", { className: "count", textContent: formatWeight(sum(weights)) }),
  ]))));
}

// The namespace is taken from the parser, so that the page spells out no address.
const SVG = element("div", { innerHTML: "<svg></svg>" }).firstChild.namespaceURI;

function shape(tag, attributes, children = []) {
  const node = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function plotOf({ curve }, highest) {
  const lowest = -highest / 4;
  const x = (speedup) => 40 + 2.4 * speedup;
  const y = (gain) => 140 - (130 * (Math.min(highest, Math.max(lowest, gain)) - lowest)) / (highest - lowest);
  const line = (className, x1, y1, x2, y2) => shape("line", { class: className, x1, y1, x2, y2 });
  return shape("svg", { viewBox: "0 0 300 165", role: "img" }, [
    ...[0, highest / 2, highest].flatMap((gain) => [
      line("rule", x(0), y(gain), x(100), y(gain)), shape("text", { x: 35, y: y(gain) + 4, "text-anchor": "end" }, [`${gain}%`])]),
    ...[0, 50, 100].map((speedup) => shape("text", { x: x(speedup), y: 158, "text-anchor": "middle" }, [speedup === 50 ? "50% faster" : `${speedup}%`])),
    shape("polyline", { points: [{ speedup: 0, gain: 0 }, ...curve].map(({ speedup, gain }) => `${x(speedup)},${y(gain)}`).join(" ") }),
    ...curve.flatMap(({ speedup, gain, error, experiments }) => [
      line("error", x(speedup), y(gain - (error ?? 0)), x(speedup), y(gain + (error ?? 0))),
      shape("circle", { cx: x(speedup), cy: y(gain), r: 3 }, [shape("title", {}, [`${gain.toFixed(1)}%, from ${experiments} experiments`])])]),
  ]);
}

function startCurves() {
  const highest = 20 * Math.ceil(Math.max(20, ...report.gains.flatMap(({ curve }) => curve.map(({ gain }) => gain))) / 20);
  byId("curves-section").hidden = !report.gains.length;
  byId("curves").replaceChildren(...report.gains.map((place) => element("figure", {}, [
    element("figcaption", { title: place.function }, [`${nameOf(place)}, `, placeLink(place), place.too_few ? " (too few experiments)" : ""]),
    plotOf(place, highest),
  ])));
}
