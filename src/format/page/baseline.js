// The earlier page that the reader picks for a comparison. The tab keeps it, so that a reload finds it again.
/* global Recording */
/* exported pickBaseline, recallBaseline */
"use strict";

/** @param {string} name */
function storageKeyOf(name) {
  return `sonde ${location.pathname} against ${name}`;
}

/**
 * @param {File} file
 * @param {string[]} ownKeys
 */
async function pickBaseline(file, ownKeys) {
  const data = /<script id="profile"[^>]*>([^<]+)/.exec(await file.text())?.[1];
  if (!data) {
    throw new Error("it is not one of sonde's pages, or is cut off; sonde-convert makes one from other files");
  }
  const recording = await Recording.unpack(data, ownKeys);
  try {
    sessionStorage.setItem(storageKeyOf(file.name), data);
  } catch {
    // It may be too large, or the browser may keep nothing for files. A reload then asks for it again.
  }
  return recording;
}

/**
 * @param {string} name
 * @param {string[]} ownKeys
 * @returns {Promise<Recording | null>}
 */
async function recallBaseline(name, ownKeys) {
  try {
    return await Recording.unpack(sessionStorage.getItem(storageKeyOf(name)) ?? "", ownKeys);
  } catch {
    return null;
  }
}
