// Collects measurements by row and tool, and prints them as medians with their quartiles.
const rows = new Map();

export function record(row, tool, value) {
  rows.set(row, { ...rows.get(row), [tool]: [...(rows.get(row)?.[tool] ?? []), value] });
}

function cell(values) {
  if (!values) {
    return "";
  }
  const sorted = values.toSorted((a, b) => a - b).map((value) => value.toFixed(1));
  const outer = Math.floor((sorted.length - 1) / 4);
  return `${sorted[sorted.length >> 1]} (${sorted[outer]} to ${sorted.at(-1 - outer)})`;
}

export function printTable(tools) {
  console.log(`| | ${tools.join(" | ")} |\n|---|${"---|".repeat(tools.length)}`);
  for (const [row, cells] of rows) {
    console.log(`| ${row} | ${tools.map((tool) => cell(cells[tool])).join(" | ")} |`);
  }
}
