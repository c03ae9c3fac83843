// Made-up profiles that several tests use.

/** Four seconds of a server. Its three workers stop for a pause at 1 s, and the second waits for a lock from 2 s on. */
export function server() {
  const worker = (number, frames, state, time, ticks) => [`Pool.run;${frames}`, ticks, { thread: `worker-${number}`, state, time }];
  const wall = [1, 2, 3].flatMap((number) => [
    worker(number, "Shop.get;Shop.render", "running", 0, 100),
    worker(number, "Shop.get;Shop.render", "pause", 1000, 50),
    worker(number, "Pool.take", "park", 1500, 50),
    number === 2 ? worker(number, "Shop.get;Rates.get", "monitor", 2000, 200) : worker(number, "Pool.take", "park", 2000, 200),
  ]);
  const call = (start, duration, split) => ({ start: start * 1e6, duration: duration * 1e6, split, outcome: "returned", thread: "worker-2", tid: 7, virtual_thread: "", trace_id: "" });
  const slowest = [call(2000, 2000, { locks: 2e9 }), call(0, 1500, { running: 1e9, pause: 5e8 })];
  const average = { duration: 1.75e9, split: { locks: 1e9, running: 5e8, pause: 2.5e8 } };
  return {
    duration: 4000,
    events: [{ name: "wall", interval: 10, stacks: [...wall, ["Main.main", 400, { thread: "main", state: "sleep", time: 0 }]] }],
    intervals: [["trace", "Shop.get", 0, 1500, "worker-2"], ["gc", "G1CollectFull", 1000, 500], ["trace", "Shop.get", 2000, 2000, "worker-2"]],
    series: [0, 2000, 4000].flatMap((time) => [["rss malloc", "bytes", time, (1 + time / 1000) * 2 ** 20], ["rss Java heap", "bytes", time, 2 ** 21], ["user load", "ppm", time, 250_000]]),
    durations: [["Shop.get", 1e6, 98], ["Shop.get", 1.5e9, 1], ["Shop.get", 2e9, 1]],
    calls: [{ name: "Shop.get", count: 100, p50: 1e6, p90: 1e6, p99: 1.5e9, longest: 2e9, slow: { count: 2, average, slowest, places: [] } }],
    findings: [{ rule: "lock", statement: "A lock in Rates.get is contended", evidence: "Of this", advice: "Split it", event: "wall", frame: "Rates.get" }],
  };
}

/** An hour of 2,000 threads in 20 pools, with 250 changes of state in each. */
export function crowd() {
  let seed = 1;
  const random = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
  const stacks = Array.from({ length: 500_000 }, (_, i) => {
    const details = { thread: `pool-${i % 20}-thread-${(i % 2000) / 20 | 0}`, state: ["running", "park", "io", "monitor"][random(4)], time: Math.floor(i / 2000) * 14_400 };
    return [`Pool.run;Task${random(100)}.run`, 288, details];
  });
  return { duration: 3_600_000, events: [{ name: "wall", interval: 50, stacks }] };
}
