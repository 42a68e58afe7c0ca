
// ---- The overview of several tools

const OVERVIEW_COLUMNS = [
  ["self_ns", "time", "time"], ["calls", "calls"], ["flops", "flops"], ["bytes", "bytes"], ["misses", "misses"], ["memory_bytes", "memory bytes"],
  ["allocations", "allocations"], ["gigaflops_per_second", "GFLOP/s", "rate"], ["gigabytes_per_second", "GB/s", "rate"],
  ["flops_per_memory_byte", "flops/memory byte", "rate"],
];

// From values to places between two ends, with a tick at each power of ten.
function logarithmicAxis(values, start, end) {
  const powers = values.map(Math.log10), least = Math.floor(Math.min(...powers)), most = Math.floor(Math.max(...powers)) + 1;
  return {
    place: (value) => start + ((end - start) * (Math.log10(value) - least)) / (most - least),
    ticks: Array.from({ length: most - least + 1 }, (_, step) => Number(`1e${least + step}`)).filter((_, step) => step % Math.ceil((most - least) / 6) === 0),
  };
}

function plotOfIntensity(rows) {
  const x = logarithmicAxis(rows.map((row) => row.flops_per_memory_byte), 50, 400), y = logarithmicAxis(rows.map((row) => row.gigaflops_per_second), 200, 24);
  const label = (properties, text) => shape("text", properties, [String(text)]);
  // A name that would run into an earlier one is left to its dot's title.
  const named = [];
  const nameAt = (x, y, row) => (named.some(([otherX, otherY]) => Math.abs(otherX - x) < 100 && Math.abs(otherY - y) < 12) || !named.push([x, y]) ? []
    : [label(x > 330 ? { x: x - 7, y: y + 4, "text-anchor": "end" } : { x: x + 7, y: y + 4 }, row.short_name.slice(0, 22))]);
  return shape("svg", { viewBox: "0 0 480 240", role: "img", "aria-label": "Each function's rate of flops against its flops for each byte from memory" }, [
    ...x.ticks.flatMap((tick) => [shape("line", { class: "rule", x1: x.place(tick), x2: x.place(tick), y1: 24, y2: 200 }), label({ x: x.place(tick), y: 215, "text-anchor": "middle" }, tick)]),
    ...y.ticks.flatMap((tick) => [shape("line", { class: "rule", x1: 50, x2: 400, y1: y.place(tick), y2: y.place(tick) }), label({ x: 44, y: y.place(tick) + 4, "text-anchor": "end" }, tick)]),
    label({ x: 225, y: 234, "text-anchor": "middle" }, "flops for each byte from memory"),
    label({ x: 10, y: 12 }, "GFLOP/s"),
    ...rows.flatMap((row) => {
      const [cx, cy] = [x.place(row.flops_per_memory_byte), y.place(row.gigaflops_per_second)];
      return [shape("circle", { cx, cy, r: 4 }, [shape("title", {}, [row.function])]), ...nameAt(cx, cy, row)];
    }),
  ]);
}

function drawOverview(rows = [], notes = []) {
  const MOST_PLOTTED = 12;
  byId("overview-section").hidden = !rows.length;
  const columns = OVERVIEW_COLUMNS.filter(([key]) => rows.some((row) => key in row));
  byId("overview").replaceChildren(
    element("thead", {}, [element("tr", {}, [element("th", { textContent: "function" }), ...columns.map(([, heading]) => element("th", { className: "count", textContent: heading }))])]),
    element("tbody", {}, rows.slice(0, PAGE_OF_ROWS).map((row) => element("tr", {}, [
      element("td", { className: "name", title: `${row.function}\n${row.file}` }, [clipped(row.short_name)]),
      ...columns.map(([key, , type]) => element("td", { className: "count", textContent: formatValue(row[key], type) + (key === "calls" && row.is_inlined ? "+" : "") })),
    ]))));
  byId("overview-notes").textContent = [...notes, rows.length > PAGE_OF_ROWS && `Only the first ${PAGE_OF_ROWS} functions are listed`].filter(Boolean).join(". ");
  const plotted = rows.filter((row) => row.flops_per_memory_byte > 0 && row.gigaflops_per_second > 0).slice(0, MOST_PLOTTED);
  byId("intensity").replaceChildren(...(plotted.length ? [plotOfIntensity(plotted)] : []));
}
