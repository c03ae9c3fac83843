// The call tree of the selected samples, which every view reads.
/* global KIND, KINDS, deviationsOf */
/* exported Profile */
"use strict";

/**
 * A node is an index into the arrays, and comes after its parent. Node 0 is the added root, "all". Nodes with
 * the same path of names need not be one. In a diff the baseline's nodes come last, and each side is the mean
 * of its runs, or is scaled to the same total.
 */
class Profile {
  size = 1;
  #choices;
  /** Only a diff has these two. */
  variance = new Float64Array();
  selfVariance = new Float64Array();

  /**
   * @param {SampleSet[]} sets The profile's, and for a diff the baseline's.
   * @param {NameTable} table
   * @param {Choices} choices
   * @param {TimeRange | null} range Does not apply to a baseline.
   * @param {Comparison | undefined} comparison What the converter has worked out.
   */
  constructor(sets, table, choices, range, comparison) {
    this.#choices = choices;
    this.names = table.names;
    this.table = table;
    this.unit = sets[0].unit;
    this.isDiff = sets.length > 1;
    const capacity = sets.reduce((sum, { recording }) => sum + recording.stacks.caller.length, 16);
    this.nameId = new Int32Array(capacity);
    this.line = new Int32Array(capacity);
    this.depth = new Int32Array(capacity);
    this.parent = new Int32Array(capacity);
    this.kind = new Uint8Array(capacity);
    this.self = new Float64Array(capacity);
    this.selfVariance = new Float64Array(this.isDiff ? capacity : 0);
    this.kind[0] = KIND.thread;

    const [ownRuns, baseRuns] = [comparison?.after.runs ?? 1, comparison?.before.runs ?? 1];
    /** What the profile itself weighs, without a baseline. */
    this.ownTotal = this.#addSamples(sets[0], table.ids[0], range) / ownRuns;
    this.firstBaseNode = this.size;
    /** Likewise for the baseline, before any scaling to shares. */
    this.baseTotal = this.isDiff ? this.#addSamples(sets[1], table.ids[1], null) / baseRuns : 0;
    this.inShares = this.isDiff && choices.shares && this.baseTotal > 0;
    if (this.isDiff) {
      this.#scale(1, this.firstBaseNode, 1 / ownRuns);
      this.#scale(this.firstBaseNode, this.size, (this.inShares ? this.ownTotal / this.baseTotal : 1) / baseRuns);
    }
    /** By method, with dots: how many standard deviations of sampling its noise comes to. */
    this.deviations = deviationsOf(comparison, choices.event);

    this.total = this.self.slice(0, this.size);
    this.variance = this.selfVariance.slice(0, this.size);
    /** 0 stands for none in these two. */
    this.firstChild = new Int32Array(this.size);
    this.nextSibling = new Int32Array(this.size);
    this.#link();
    this.grandTotal = this.total[0];
  }

  /**
   * @param {Uint8Array} isKept By node.
   * @returns {Profile} With only the stacks that end at those nodes. Shares stay those of the whole.
   */
  only(isKept) {
    /** @param {Float64Array<ArrayBuffer>} column */
    const kept = (column) => column.subarray(0, this.size).map((value, node) => value * isKept[node]);
    const [self, selfVariance] = [kept(this.self), kept(this.selfVariance)];
    const [total, variance] = [self, selfVariance].map((column) => this.#withCallees(column.slice()));
    return Object.assign(Object.create(this), { self, selfVariance, total, variance, grandTotal: total[0] });
  }

  /** @returns {number[]} The kinds that occur, in legend order. */
  usedKinds() {
    const kinds = this.kind.subarray(1, this.size);
    return [...KINDS.keys()].filter((kind) => kinds.includes(kind));
  }

  /**
   * @param {SampleSet} set
   * @param {NameIds} ids
   * @param {TimeRange | null} range
   * @returns {number} Their weight.
   */
  #addSamples(set, ids, range) {
    const { samples, stacks, frames } = set.recording;
    const { caller, frame: frameOf } = stacks;
    const { native: hidesNative, jdk: hidesJdk, fold } = this.#choices;
    const hidden = frames.kind.map((kind, frame) =>
      Number((hidesNative && kind >= KIND.stub && kind <= KIND.kernel) || (hidesJdk && frames.isJdk(frame))),
    );
    // A stack is placed again under each root that it occurs under.
    const placed = new Int32Array(caller.length);
    const placedUnder = new Int32Array(caller.length).fill(-1);
    const path = [];
    let sum = 0;
    for (const [root, rows] of this.#groupByRoot(set, ids, range)) {
      placed[0] = placedUnder[0] = root;
      for (const row of rows) {
        let stack = samples.stack[row];
        for (; placedUnder[stack] !== root; stack = caller[stack]) {
          path.push(stack);
        }
        let node = placed[stack];
        while (path.length > 0) {
          stack = /** @type {number} */ (path.pop());
          const frame = frameOf[stack];
          if (!hidden[frame]) {
            const nameId = ids.frames[frame];
            node = (fold && this.#callerNamed(node, nameId)) || this.#add(node, nameId, frames.kind[frame], frames.line[frame]);
          }
          placed[stack] = node;
          placedUnder[stack] = root;
        }
        node = node === root ? this.#add(root, this.table.hiddenId, KIND.marker, 0) : node;
        const weight = set.weightIn(row, range);
        this.self[node] += weight;
        if (this.isDiff) {
          this.selfVariance[node] += (weight * set.weights[row]) / Math.max(1, samples.count[row]);
        }
        sum += weight;
      }
    }
    return sum;
  }

  /**
   * @param {SampleSet} set
   * @param {NameIds} ids
   * @param {TimeRange | null} range
   * @returns {Map<number, number[]>} The rows that weigh anything, by the node for their labels and threads.
   */
  #groupByRoot(set, ids, range) {
    const { samples, labels, threads } = set.recording;
    /** @type {Map<number, number[]>} */
    const byKey = new Map();
    /** @type {Map<string, number[]>} */
    const byPath = new Map();
    const groups = new Map();
    for (const row of set.rows) {
      if (!(set.weightIn(row, range) > 0)) {
        continue;
      }
      const thread = this.#choices.threads ? samples.thread[row] : 0;
      const holder = this.#choices.holders ? samples.holder[row] : 0;
      const key = (samples.labels[row] * threads.id.length + thread) * threads.id.length + holder;
      let rows = byKey.get(key);
      if (!rows) {
        const path = [holder && ids.holders[holder], thread && ids.threads[thread]].filter(Boolean);
        const shown = labels.rowsOf(samples.labels[row]).filter((label) => labels.isShown(label, this.#choices.group));
        path.push(...shown.map((label) => ids.labels[label]));
        // Sets that differ only in labels which are not shown share their root.
        rows = byPath.get(path.join());
        if (!rows) {
          byPath.set(path.join(), (rows = []));
          groups.set(path.reduceRight((parent, nameId) => this.#add(parent, nameId, KIND.thread, 0), 0), rows);
        }
        byKey.set(key, rows);
      }
      rows.push(row);
    }
    return groups;
  }

  /**
   * @param {number} node
   * @param {number} nameId
   * @returns {number} The node itself or its nearest caller with that name, or 0.
   */
  #callerNamed(node, nameId) {
    while (node && this.nameId[node] !== nameId) {
      node = this.parent[node];
    }
    return node;
  }

  /**
   * @param {number} parent
   * @param {number} nameId
   * @param {number} kind
   * @param {number} line
   * @returns {number}
   */
  #add(parent, nameId, kind, line) {
    if (this.size === this.self.length) {
      this.#grow();
    }
    const node = this.size++;
    this.parent[node] = parent;
    this.depth[node] = this.depth[parent] + 1;
    this.nameId[node] = nameId;
    this.kind[node] = kind;
    this.line[node] = line;
    return node;
  }

  /**
   * @param {number} first
   * @param {number} end
   * @param {number} factor
   */
  #scale(first, end, factor) {
    for (let node = first; node < end; node++) {
      this.self[node] *= factor;
      this.selfVariance[node] *= factor * factor;
    }
  }

  /** @param {Float64Array<ArrayBuffer>} column Changed in place. */
  #withCallees(column) {
    for (let node = column.length - 1; node > 0; node--) {
      column[this.parent[node]] += column[node];
    }
    return column;
  }

  #grow() {
    const capacity = 2 * this.size;
    /** @type {<T extends Int32Array | Uint8Array | Float64Array>(larger: T, old: T) => T} */
    const filled = (larger, old) => {
      larger.set(old);
      return larger;
    };
    for (const name of /** @type {const} */ (["nameId", "line", "depth", "parent"])) {
      this[name] = filled(new Int32Array(capacity), this[name]);
    }
    this.kind = filled(new Uint8Array(capacity), this.kind);
    this.self = filled(new Float64Array(capacity), this.self);
    this.selfVariance = filled(new Float64Array(this.isDiff ? capacity : 0), this.selfVariance);
  }

  /** Folding leaves nodes without samples, which stay out. */
  #link() {
    const { parent, total, firstChild, nextSibling } = this;
    this.#withCallees(this.variance);
    for (let node = this.size - 1; node > 0; node--) {
      if (total[node] > 0) {
        total[parent[node]] += total[node];
        nextSibling[node] = firstChild[parent[node]];
        firstChild[parent[node]] = node;
      }
    }
  }
}
