// One sorted list of all the names that frames can have, so that ids compare as the names do.
/* exported NameTable, poolName, programOf */
"use strict";

/** @typedef {Record<"frames" | "threads" | "holders" | "labels", Int32Array>} NameIds */

/**
 * As pool_name and thread_caption in src/profile/pools.c.
 * @param {string} name
 * @param {boolean} isVirtual
 */
function poolName(name, isVirtual) {
  const pool = name.replace(/[\d*]$/.test(name) ? /\d{6,}|\d+$/g : /\d{6,}|(?<![A-Za-z\d])\d+/g, "*");
  return isVirtual ? `${pool} virtual`.replace(/^ virtual/, "virtual threads") : pool || "unnamed threads";
}

/** @param {string} process Such as "cc1 pid=12". */
function programOf(process) {
  return process.replace(/ pid=.*/s, "");
}

/**
 * Without the numbers of a generated class, which differ from run to run. As in src/profile/frame_name.c.
 * @param {string} name
 */
function stableName(name) {
  const generated = /(\$\$Lambda|\$Proxy|Generated(?:Method|Constructor)Accessor|CGLIB\$(?=\$)\$|\$MockitoMock|\$HibernateProxy)(?:(?<=\$)|(?=[$\d]))[^./]*/;
  return name.replace(/[./](?:0x[\da-f]+|\d+)(?=\.[^.]*$|$)/, "").replace(generated, "$1");
}

/**
 * Also without the numbers that an edit of the source code shifts. As in src/profile/frame_name.c.
 * @param {string} name
 */
function nameAcrossVersions(name) {
  const ofNode = /^((?:JS|LazyCompile|Eval|Script):)[*~^+]?(.*?)(?::\d+)*$/s;
  return ofNode.test(name) ? name.replace(ofNode, "$1$2") : stableName(name).replace(/(\$|__|\$eval|\$lambda-)\d+(?![A-Za-z\d])/g, "$1*");
}

class NameTable {
  /** @type {Map<string, string>} */
  #withoutLine = new Map();

  /**
   * @param {Recording[]} recordings Two for a diff, in which nothing goes by a number that differs between runs.
   * @param {boolean} withLines
   * @param {boolean} byPool
   */
  constructor(recordings, withLines, byPool) {
    const isDiff = recordings.length > 1;
    const lists = recordings.map(({ frames, threads, labels }) => {
      const threadNames = byPool || isDiff ? threads.pool.map((pool) => `[${pool}]`) : threads.caption;
      const methods = isDiff ? frames.caption.map(nameAcrossVersions) : frames.caption;
      return {
        frames: withLines ? methods.map((name, i) => this.#addLine(name, frames.line[i])) : methods,
        threads: threadNames,
        holders: threadNames.map((name) => `[held by ${name.slice(1)}`),
        labels: labels.caption.map((caption, row) =>
          (byPool || isDiff) && labels.key[row] === "process" ? `[${programOf(labels.value[row])}]` : caption,
        ),
      };
    });
    const hidden = "[hidden]";
    /** @type {Map<string, number>} */
    const ids = new Map([[hidden, 0]]);
    lists.forEach((list) => Object.values(list).forEach((names) => names.forEach((name) => ids.set(name, 0))));
    /** The root's name comes first, and no other frame has that id. */
    this.names = ["all"].concat([...ids.keys()].sort());
    this.names.forEach((name, id) => id && ids.set(name, id));

    /** @param {string[]} names */
    const idsOf = (names) => new Int32Array(names.length).map((_, i) => ids.get(names[i]) ?? 0);
    /** @type {NameIds[]} */
    this.ids = lists.map(({ frames, threads, holders, labels }) => ({
      frames: idsOf(frames),
      threads: idsOf(threads),
      holders: idsOf(holders),
      labels: idsOf(labels),
    }));
    /** For a stack whose frames are all hidden. */
    this.hiddenId = ids.get(hidden) ?? 0;
  }

  /**
   * @param {number} id
   * @returns {string} The name without its line.
   */
  methodOf(id) {
    return this.#withoutLine.get(this.names[id]) ?? this.names[id];
  }

  /**
   * @param {number} id
   * @returns {string} What stays of the name under any choice.
   */
  keyOf(id) {
    return stableName(this.methodOf(id));
  }

  /**
   * @param {string} name
   * @param {number} line
   */
  #addLine(name, line) {
    const caption = line ? `${name}:${line}` : name;
    this.#withoutLine.set(caption, name);
    return caption;
  }
}
