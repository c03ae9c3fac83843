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
  #kindsInUse = 0;
  /** Only a diff has these two. */
  variance = new Float64Array();
  selfVariance = new Float64Array();

  /**
   * @param {SampleSet[]} sets The profile's, and for a diff the baseline's.
   * @param {NameTable} table
   * @param {Choices} choices
   * @param {TimeRange | null} range A baseline has no such time, and is scaled to its length.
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

    const part = range ? Math.min(1, (range.to - range.from) / sets[0].recording.duration) : 1;
    const [ownRuns, baseRuns] = [comparison?.after.runs ?? 1, (comparison?.before.runs ?? 1) / part];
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
    return [...KINDS.keys()].filter((kind) => this.#kindsInUse & (1 << kind));
  }

  /**
   * @param {SampleSet} set
   * @param {NameIds} ids
   * @param {TimeRange | null} range
   * @returns {number} Their weight.
   */
  #addSamples(set, ids, range) {
    const { stacks, frames } = set.recording;
    const { native: hidesNative, jdk: hidesJdk } = this.#choices;
    const shownIds = ids.frames.map((id, frame) => {
      const kind = frames.kind[frame];
      return (hidesNative && kind >= KIND.stub && kind <= KIND.kernel) || (hidesJdk && frames.isJdk(frame)) ? 0 : id;
    });
    // A stack is placed again under each root that it occurs under.
    const placed = new Int32Array(stacks.caller.length);
    const groups = this.#groupByRoot(set, ids, range);
    // Under a single root, placing every stack is quicker than finding those that are needed.
    const [neededBy, order] = [0, 1].map(() => new Int32Array(groups.size > 1 ? placed.length : 1).fill(-1));
    let sum = 0;
    for (const [root, rows] of groups) {
      placed[0] = neededBy[0] = root;
      this.#place(groups.size > 1 ? Profile.#stacksOf(set.recording, rows, neededBy, order) : null, set.recording, shownIds, placed);
      sum += this.#weigh(set, rows, range, placed);
    }
    return sum;
  }

  /**
   * @param {Recording} recording
   * @param {number[]} rows
   * @param {Int32Array} neededBy Each of the stacks gets the mark that row 0 has.
   * @param {Int32Array} order Room for the result.
   * @returns {Int32Array} The stacks of those samples and all their callers, callers first.
   */
  static #stacksOf({ samples, stacks: { caller } }, rows, neededBy, order) {
    let count = 0;
    for (let i = 0, mark = neededBy[0]; i < rows.length; i++) {
      const first = count;
      for (let stack = samples.stack[rows[i]] | 0; neededBy[stack] !== mark; stack = caller[stack]) {
        neededBy[stack] = mark;
        order[count++] = stack;
      }
      for (let low = first, high = count - 1; low < high; low++, high--) {
        const stack = order[low];
        order[low] = order[high];
        order[high] = stack;
      }
    }
    return order.subarray(0, count);
  }

  /**
   * @param {Int32Array | null} order Null for all the stacks.
   * @param {Recording} recording
   * @param {Int32Array} shownIds By frame, and 0 for one that is hidden.
   * @param {Int32Array} placed Gets each stack's node.
   */
  #place(order, { stacks: { caller, frame: frameOf }, frames }, shownIds, placed) {
    const { fold } = this.#choices;
    const count = order ? order.length : caller.length - 1;
    while (this.size + count >= this.self.length) {
      this.#grow();
    }
    const { parent, depth, nameId, kind, line } = this;
    let { size } = this;
    for (let i = 0; i < count; i++) {
      const stack = order ? order[i] : i + 1;
      const frame = frameOf[stack];
      const above = placed[caller[stack]];
      const earlier = fold && shownIds[frame] ? this.#callerNamed(above, shownIds[frame]) : 0;
      if (earlier || !shownIds[frame]) {
        placed[stack] = earlier || above;
      } else {
        parent[size] = above;
        depth[size] = depth[above] + 1;
        nameId[size] = shownIds[frame];
        kind[size] = frames.kind[frame];
        if (frames.line[frame]) {
          line[size] = frames.line[frame];
        }
        placed[stack] = size++;
      }
    }
    this.size = size;
  }

  /**
   * @param {SampleSet} set
   * @param {number[]} rows
   * @param {TimeRange | null} range
   * @param {Int32Array} placed Row 0 has their root.
   * @returns {number} Their weight.
   */
  #weigh(set, rows, range, placed) {
    const { stack, count } = set.recording.samples;
    let sum = 0;
    for (let i = 0, hidden = 0; i < rows.length; i++) {
      const row = rows[i];
      const node = placed[stack[row]] !== placed[0] ? placed[stack[row]] : (hidden ||= this.#add(placed[0], this.table.hiddenId, KIND.marker));
      const weight = set.weightIn(row, range);
      this.self[node] += weight;
      if (this.isDiff) {
        this.selfVariance[node] += (weight * set.weights[row]) / Math.max(1, count[row]);
      }
      sum += weight;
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
    for (let i = 0; i < set.rows.length; i++) {
      const row = set.rows[i];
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
          groups.set(path.reduceRight((parent, nameId) => this.#add(parent, nameId, KIND.thread), 0), rows);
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
   * @returns {number}
   */
  #add(parent, nameId, kind) {
    if (this.size === this.self.length) {
      this.#grow();
    }
    const node = this.size++;
    this.parent[node] = parent;
    this.depth[node] = this.depth[parent] + 1;
    this.nameId[node] = nameId;
    this.kind[node] = kind;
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
    const capacity = 2 * this.self.length;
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

  /** Nodes without samples stay out. */
  #link() {
    const { parent, total, kind, firstChild, nextSibling } = this;
    let kinds = 0;
    this.#withCallees(this.variance);
    for (let node = this.size - 1; node > 0; node--) {
      if (total[node] > 0) {
        total[parent[node]] += total[node];
        nextSibling[node] = firstChild[parent[node]];
        firstChild[parent[node]] = node;
        kinds |= 1 << kind[node];
      }
    }
    this.#kindsInUse = kinds;
  }
}
