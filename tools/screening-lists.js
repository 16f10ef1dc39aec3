// Writes crates/screening/data/generated/: slurs and obscenities from three npm packages, and the
// place names that the lists might stop. Run it with `node tools/screening-lists.js`.

import { readFileSync, writeFileSync } from "node:fs";
import { profaneWords } from "@2toad/profanity";
import { cuss } from "cuss";
import codes from "i18n-iso-countries";

const DATA = "crates/screening/data";
const LANGUAGES = "en zh hi fa sw el es pt fr de it nl cs ja ko ar".split(" ");
const NOT_IN_LDNOOBW = ["sw", "el"];
const LIKELY_PROFANE = 2;
/** Most of the shorter words in `cuss` are ordinary words in some language. */
const SHORTEST_FROM_CUSS = 6;
const UNSPACED = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}]/u;
const HEADER = "# Written by tools/screening-lists.js. See docs/word-lists.md for sources and licences.\n";

/** @param {string} path */
const read = (path) => readFileSync(path, "utf8");

/** @param {string} list */
const itemsIn = (list) => list.replace(/^#.*/gm, "").split(/\s+/).filter(Boolean);

/** A phrase in the lists' format. @param {string} phrase */
const asItem = (phrase) => phrase.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu)?.join("_") ?? "";

/** @param {string} text */
const withoutAccents = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "");

/** @param {string[]} items */
const wrapped = (items) => `${[...new Set(items)].sort().join(" ")} `.replace(/(.{1,100}) /gu, "$1\n");

/** @param {string} language @returns {string[]} */
const ldnoobw = (language) => JSON.parse(read(`node_modules/naughty-words/${language}.json`));

function abuse() {
  const leftOut = new Set(itemsIn(read(`${DATA}/not-imported.txt`)));
  const phrases = [
    ...LANGUAGES.filter((language) => !NOT_IN_LDNOOBW.includes(language)).flatMap(ldnoobw),
    // Its other languages are machine translations of the English list.
    ...(profaneWords.get("en") ?? []),
    ...Object.keys(cuss).filter((word) => cuss[word] === LIKELY_PROFANE && word.length >= SHORTEST_FROM_CUSS),
  ];
  return phrases
    .filter((phrase) => /^[\p{L}\p{M}\p{N} '・-]{2,}$/u.test(phrase))
    .map(asItem)
    .filter((item) => !leftOut.has(item));
}

function placeNames() {
  const countries = LANGUAGES.flatMap((language) => {
    const names = new Intl.DisplayNames(language, { type: "region" });
    return Object.keys(codes.getAlpha2Codes()).map((code) => names.of(code) ?? "");
  });
  const cities = Intl.supportedValuesOf("timeZone").map((zone) => zone.replace(/.*\//, ""));
  // A phrase ends at punctuation.
  return [...countries, ...cities].flatMap((name) => name.split(/[,.(]/)).map(asItem);
}

/**
 * Errs towards yes, which only stores a name that did not need it.
 * @param {string} name
 * @param {string} item
 */
function mightStop(name, item) {
  if (UNSPACED.test(item)) return name.includes(item);
  const stem = item.replace(/[+~]$/, "");
  // An inflected word is at most this much longer than its stem.
  const slack = stem === item ? 0 : 4;
  return name.split("_").some((word) => word.includes(stem) && word.length <= stem.length + slack);
}

/** @param {string[]} imported */
function placesAtRisk(imported) {
  const sections = LANGUAGES.flatMap((language) => read(`${DATA}/languages/${language}.txt`).split("\n[").slice(1));
  const listed = sections.filter((section) => !/^(allowed|prefixes|endings)]/.test(section)).flatMap(itemsIn);
  const stopped = [...listed, ...imported].map(withoutAccents);
  return placeNames().filter((name) => {
    const bare = withoutAccents(name);
    return stopped.some((item) => mightStop(bare, item));
  });
}

const imported = abuse();
writeFileSync(`${DATA}/generated/abuse.txt`, `${HEADER}\n[abuse]\n${wrapped(imported)}`);
writeFileSync(`${DATA}/generated/places.txt`, `${HEADER}\n[allowed]\n${wrapped(placesAtRisk(imported))}`);
