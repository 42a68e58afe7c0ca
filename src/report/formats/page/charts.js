
// ---- Who had how much, how a level went, and what experiments predict

const SERIES_COLOURS = ["#e8833a", "#3f7fd0", "#4fa866", "#c9527d", "#8b6cc9", "#c2a52b", "#3aa9b0"];
const OTHERS_COLOUR = "#9aa3ae";

function swatch(className, colour, properties = {}) {
  const node = element("span", { className, ...properties });
  node.style.background = colour;
  return node;
}

function drawChart() {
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
      const piece = swatch("", colours[index], { title: `${names[index]}: ${formatWeight(weight, report.weights[0])}` });
      piece.style.width = `${(100 * weight) / longest}%`;
      return piece;
    })),
    element("span", { className: "count", textContent: formatWeight(sum(weights), report.weights[0]) }),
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

// Each band lies on those before it, and the last is what they leave of the total.
function plotOfGrowth({ nanoseconds, totals, series }, names, colours) {
  const highest = Math.max(1, ...totals), longest = Math.max(1, nanoseconds.at(-1));
  const width = Math.max(300, byId("growth").clientWidth);
  const x = (time) => 90 + ((width - 92) * time) / longest;
  const y = (value) => 130 - (120 * value) / highest;
  const outline = (values) => values.map((value, index) => `${x(nanoseconds[index])},${y(value)}`);
  const levels = [totals.map(() => 0)];
  for (const { values } of series) levels.push(levels.at(-1).map((below, index) => below + Number(values[index])));
  levels.push(totals.map((total, index) => Math.max(total, levels.at(-1)[index])));
  return shape("svg", { viewBox: `0 0 ${width} 152`, role: "img" }, [
    ...[0, 0.5, 1].flatMap((part) => [
      shape("line", { class: "rule", x1: x(0), y1: y(part * highest), x2: x(longest), y2: y(part * highest) }),
      shape("text", { x: 84, y: y(part * highest) + 4, "text-anchor": "end" }, [formatValue(Math.round(part * highest))]),
      shape("text", { x: x(part * longest), y: 147, "text-anchor": ["start", "middle", "end"][2 * part] }, [formatValue(part * longest, "time")])]),
    ...names.map((name, index) => shape("polygon", {
      points: [...outline(levels[index + 1]), ...outline(levels[index]).reverse()].join(" "),
      fill: colours[index],
    }, [shape("title", {}, [name])])),
  ]);
}

function drawGrowth() {
  const { growth } = report;
  byId("growth-section").hidden = !growth;
  if (!growth) return;
  const callerOf = ({ callers }) => (callers ? `, called by ${callers}` : "");
  const names = [...growth.series.map((place) => nameOf(place) + callerOf(place)), "all others"];
  const colours = [...SERIES_COLOURS.slice(0, growth.series.length), OTHERS_COLOUR];
  byId("growth-title").textContent = `Over time: ${growth.name}${growth.isOneOfSeveral ? " of the run with the highest peak" : ""}`;
  byId("growth").replaceChildren(plotOfGrowth(growth, names, colours));
  byId("growth-legend").replaceChildren(...names.map((name, index) => element("span", {}, [
    swatch("key", colours[index]), ...(growth.series[index] ? [placeLink(growth.series[index]), " in "] : []), name])));
}

// The plots have one scale, which holds every gain. Only a bar of error may be cut off.
function plotOf({ curve }, lowest, highest) {
  const x = (speedup) => 40 + 2.4 * speedup;
  const y = (gain) => 140 - (130 * (Math.min(highest, Math.max(lowest, gain)) - lowest)) / (highest - lowest);
  const line = (className, x1, y1, x2, y2) => shape("line", { class: className, x1, y1, x2, y2 });
  return shape("svg", { viewBox: "0 0 300 165", role: "img" }, [
    ...[...(lowest <= -10 ? [lowest] : []), 0, highest / 2, highest].flatMap((gain) => [
      line("rule", x(0), y(gain), x(100), y(gain)), shape("text", { x: 35, y: y(gain) + 4, "text-anchor": "end" }, [`${gain}%`])]),
    ...[0, 50, 100].map((speedup) => shape("text", { x: x(speedup), y: 158, "text-anchor": "middle" }, [speedup === 50 ? "50% faster" : `${speedup}%`])),
    shape("polyline", { points: [{ speedup: 0, gain: 0 }, ...curve].map(({ speedup, gain }) => `${x(speedup)},${y(gain)}`).join(" ") }),
    ...curve.flatMap(({ speedup, gain, error, experiments }) => [
      line("error", x(speedup), y(gain - (error ?? 0)), x(speedup), y(gain + (error ?? 0))),
      shape("circle", { cx: x(speedup), cy: y(gain), r: 3 }, [shape("title", {}, [`${gain.toFixed(1)}%, from ${experiments} experiments`])])]),
  ]);
}

function drawCurves() {
  const gains = report.gains.flatMap(({ curve }) => curve.map(({ gain }) => gain));
  const highest = 20 * Math.ceil(Math.max(20, ...gains) / 20), least = Math.min(0, ...gains);
  const lowest = least < -5 ? 10 * Math.floor(least / 10) : -5;
  byId("curves-section").hidden = !report.gains.length;
  byId("curves").replaceChildren(...report.gains.map((place) => element("figure", {}, [
    element("figcaption", { title: place.function }, [`${nameOf(place)}, `, placeLink(place), place.too_few ? " (too few experiments)" : ""]),
    plotOf(place, lowest, highest),
  ])));
}
