"use strict";

// Names and source are users' text, so they only ever enter the page as textContent.
const byId = (id) => document.getElementById(id);
const sum = (numbers) => numbers.reduce((total, number) => total + Number(number), 0);

// The results of the tool that is shown.
let report;

function element(tag, properties = {}, children = []) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const child of children) node.append(child);
  return node;
}

// A count that a double cannot hold comes as a string.
function formatValue(value, type) {
  if (value === null || value === undefined) return "–";
  if (type === "share") return `${(100 * value).toFixed(1)}%`;
  if (type === "percent") return `${value.toFixed(1)}%`;
  if (type === "rate") return value.toFixed(3);
  if (type !== "time") return (typeof value === "string" ? BigInt(value) : value).toLocaleString("en-US", { maximumFractionDigits: 1 });
  const units = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"]];
  const [scale, unit] = units.find(([size]) => Math.abs(value) >= size) ?? [1, "ns"];
  return `${(value / scale).toFixed(scale === 1 ? 0 : 2)} ${unit}`;
}

// A weight is a list of columns, each with its whole. The reader chooses among the report's.
const chosenWeight = () => report.weights[weightPosition()];
const weightPosition = () => Math.max(0, report.weights.findIndex((weight) => keyOfWeight(weight) === view.metric));
const keyOfWeight = (weight) => weight.map(({ key }) => key).join("+");
const nameOfWeight = (weight) => (weight[0]?.type === "time" ? "time" : weight.map(({ heading }) => heading).join(" and "));
const weightOf = (row, weight) => sum(weight.map(({ key }) => row[key] ?? 0));
const wholeOf = (weight) => sum(weight.map(({ whole }) => whole));
const formatWeight = (value, weight = chosenWeight()) => formatValue(value, weight[0]?.type);
const formatShare = (part, whole) => formatValue(whole ? part / whole : null, "share");
const formatChange = (change, weight) => (change > 0 ? "+" : "") + formatWeight(change, weight);

// As in the text, ~ marks a change that is within its noise.
function formatGrowth(now, before, noise) {
  const mark = now !== before && Math.abs(now - before) <= noise ? "~" : "";
  if (!now || !before) return mark + (now ? "new" : before ? "gone" : "");
  return `${mark}${now < before ? "-" : "+"}${formatShare(Math.abs(now - before), before)}`;
}

const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);
const nameOf = (place) => place.shownName ?? (report.hasFullNames ? place.function : place.short_name);
const relativePath = (path) => (path.startsWith(report.root) ? path.slice(report.root.length) : path);

// A name that does not fit loses its start, since its end says most.
const clipped = (text) => element("bdi", { textContent: text });
