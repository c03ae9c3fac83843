// The model: the embedded JSON, unpacked into typed arrays.
/* exported KINDS, Profile */
"use strict";

/** Frame kinds in legend order. Elsewhere a kind is an index into this list. */
const KINDS = [
  { id: "compiled", label: "Java compiled" },
  { id: "c1", label: "Java C1" },
  { id: "interpreted", label: "Java interpreted" },
  { id: "inlined", label: "Java inlined" },
  { id: "stub", label: "JVM stub" },
  { id: "cpp", label: "C++" },
  { id: "native", label: "Native" },
  { id: "kernel", label: "Kernel" },
  { id: "class", label: "Class" },
  { id: "thread", label: "Thread" },
  { id: "marker", label: "Marker" },
];

/** @typedef {"samples" | "ns" | "bytes"} Unit */

/**
 * What the writer embeds in the page.
 * @typedef {object} ProfileData
 * @property {string} title
 * @property {boolean} reverse Open with stacks merged from the leaves.
 * @property {boolean} inverted Open upside down.
 * @property {number} minWidth Hide frames below this percentage of the total.
 * @property {string[]} summary Short lines for the header.
 * @property {EventData[]} events
 */

/**
 * @typedef {object} EventData
 * @property {string} name
 * @property {Unit} unit
 * @property {[name: string, kind: string][]} frames
 * @property {number[]} nodes The call tree in pre-order, as triples of depth, frame index and self.
 */

/**
 * The call tree as recorded, with nothing merged. A node is an index into the arrays, in pre-order.
 * Node 0 is the added root, "all".
 */
class Profile {
  /** @param {EventData} data */
  constructor({ frames, nodes, unit }) {
    this.unit = unit;
    this.size = nodes.length / 3 + 1;
    /** Distinct and sorted, so that name ids compare as the names do. The root's name comes first. */
    this.names = ["all", ...[...new Set(frames.map(([name]) => name))].sort()];
    this.nameId = new Int32Array(this.size);
    this.kind = new Uint8Array(this.size);
    this.depth = new Int32Array(this.size);
    this.parent = new Int32Array(this.size);
    /** The node after the last descendant. */
    this.subtreeEnd = new Int32Array(this.size);
    this.self = new Float64Array(this.size);
    this.total = new Float64Array(this.size);

    this.#readNodes(frames, nodes);
    this.#sumSubtrees();
    this.grandTotal = this.total[0];
  }

  /** @returns {number[]} The kinds that occur, in legend order. */
  usedKinds() {
    return [...KINDS.keys()].filter((kind) => this.kind.includes(kind, 1));
  }

  /**
   * @param {EventData["frames"]} frames
   * @param {number[]} nodes
   */
  #readNodes(frames, nodes) {
    const idOfName = new Map(this.names.map((name, id) => [name, id]));
    const kindOfId = new Map(KINDS.map(({ id }, kind) => [id, kind]));
    const frameNameIds = frames.map(([name]) => idOfName.get(name) ?? 0);
    const frameKinds = frames.map(([, id]) => kindOfId.get(id) ?? kindOfId.get("marker") ?? 0);

    this.kind[0] = kindOfId.get("thread") ?? 0;
    const latestAtDepth = [0];
    for (let node = 1, at = 0; node < this.size; node++, at += 3) {
      const depth = nodes[at] + 1;
      this.depth[node] = depth;
      this.parent[node] = latestAtDepth[depth - 1];
      this.nameId[node] = frameNameIds[nodes[at + 1]];
      this.kind[node] = frameKinds[nodes[at + 1]];
      this.self[node] = nodes[at + 2];
      latestAtDepth[depth] = node;
    }
  }

  #sumSubtrees() {
    const { parent, subtreeEnd, total } = this;
    total.set(this.self);
    for (let node = this.size - 1; node > 0; node--) {
      subtreeEnd[node] ||= node + 1;
      subtreeEnd[parent[node]] ||= subtreeEnd[node];
      total[parent[node]] += total[node];
    }
  }
}
