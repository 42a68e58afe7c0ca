
// ---- Who sends how much to whom

const MOST_CELLS_ACROSS = 32;

// In a large job, a cell stands for a range of ranks.
function axisOfTraffic(peers, width) {
  const ranks = peers.filter(Number.isInteger), last = ranks.reduce((most, rank) => Math.max(most, rank), -1);
  const ranges = Array.from({ length: Math.ceil((last + 1) / width) }, (_, index) => index * width);
  const nameOfPeer = (peer) => (Number.isInteger(peer) && width > 1 ? `${peer - (peer % width)}–${peer - (peer % width) + width - 1}` : `${peer}`);
  return { nameOfPeer, names: [...ranges, ...new Set(peers.filter((peer) => !Number.isInteger(peer)))].map(nameOfPeer) };
}

function drawTraffic() {
  const { messages = [] } = report;
  byId("traffic-section").hidden = !messages.length;
  const peers = messages.flatMap(({ from, to }) => [from, to]);
  const width = Math.ceil(peers.filter(Number.isInteger).reduce((most, rank) => Math.max(most, rank + 1), 1) / MOST_CELLS_ACROSS);
  const rows = axisOfTraffic(peers.filter((peer) => peer !== "all"), width), columns = axisOfTraffic(peers, width);
  const cells = new Map();
  for (const { from, to, count, bytes } of messages) {
    const key = `${rows.nameOfPeer(from)} to ${columns.nameOfPeer(to)}`, old = cells.get(key) ?? { count: 0, bytes: 0 };
    cells.set(key, { count: old.count + Number(count), bytes: old.bytes + Number(bytes) });
  }
  const most = Math.max(1, ...[...cells.values()].map(({ bytes }) => bytes));
  const cellOfPair = (key) => {
    const { count, bytes } = cells.get(key) ?? {};
    if (!count) return element("td");
    const cell = element("td", {
      className: "count",
      textContent: bytes.toLocaleString("en-US", { notation: "compact" }),
      title: `${key}: ${formatValue(bytes)} bytes in ${formatValue(count)} message${count === 1 ? "" : "s"}`,
    });
    cell.style.background = `rgb(232 131 58 / ${0.1 + (0.7 * bytes) / most})`;
    return cell;
  };
  const heading = (textContent) => element("th", { className: "count", textContent });
  byId("traffic").replaceChildren(
    element("thead", {}, [element("tr", {}, ["from \\ to", ...columns.names].map(heading))]),
    element("tbody", {}, rows.names.map((from) => element("tr", {}, [heading(from), ...columns.names.map((to) => cellOfPair(`${from} to ${to}`))]))));
}
