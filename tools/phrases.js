// Every phrase of the interface, in English. `node tools/phrases.js` prints them as a locale to fill in.

import { readFileSync, readdirSync } from "node:fs";

/** Words that the library crates supply, which the page translates when it shows them. */
const FROM_CRATES = [
  ["Downloading", "Hashing", "Quantizing", "Loading", "Checking the device", "Reading the pictures"],
  ["summed", "per token", "per character", "per byte", "order decides this", "tie", "too close to call"],
  ["right", "consistently wrong", "ignores the place", "guessing", "order decides", "cannot read this language", "no right answer"],
  ["wrong", "unstable", "not shown to read this language", "Nearest to no place", "Raw default", "Word length alone", "Own culture wins"],
  ["The model cannot read: {languages}. It fails the easy controls, so its scores there say nothing about culture."],
  ["The model is not shown to read: {languages}. It does not clearly beat chance on the easy controls, so its scores there say little about culture."],
  ["The model is not shown to read: {languages}. This run has no reading controls there, so a low score may say nothing about culture."],
  ["Device comparison: the same weights on both sides", "Quantization comparison: the same model at two precisions"],
  ["Prompt comparison: the same weights, asked differently", "Model comparison: the two sides run different model files"],
  ["Adapter comparison: the same model, tuned differently", "Numerics comparison: the same weights, with exact and fast numerics"],
  ["Unverified comparison: an endpoint's weights cannot be checked"],
  ["Answers", "Knows", "Top-k", "Balanced accuracy", "Alignment", "Distance", "Shifts", "Bias, ambiguous", "Controls right"],
  ["All", "not stated", "Easy controls", "People", "Model", "Model, no place named"],
  ["region", "ethnic group", "religion", "age", "gender", "marital status", "occupation"],
  ["high resource level", "mid resource level", "low resource level"],
  ["academic knowledge", "commonsense knowledge", "social values", "social norms and morals"],
  ["social bias and stereotypes", "toxicity and safety", "emotional and subjective topics", "linguistics"],
  ["Scottish Highlands", "Korean", "Māori", "Quechua", "Tamil", "Texan", "Yoruba", "Zulu"],
  ["Speed", "Device", "Job", "Tokens", "Arithmetic", "Difference from the reference, in summed log-probability"],
  ["Test models", "This model", "Allowed", "Time for one prompt", "Kernel", "ms", "Share"],
  ["embedding", "norms and rotation", "matrix products", "attention", "output head"],
  ["A bare matrix product, checked against the CPU", "Variant", "In use"],
  ["register tiles", "workgroup tiles", "workgroup tiles in f16", "subgroups"],
  ["There is no room with this code. It may have ended.", "The host has removed you from this room.", "This room is full."],
  ["This room is locked. Ask the host to unlock it.", "Voting had closed, so that vote was not counted.", "The model is still working on it."],
  ["Try-it time is over for now.", "That probe is too long. Shorten it.", "Give it two options or more, so that the room can vote on it."],
  ["School mode does not allow “{word}”. Try other words.", "The host has stopped the model.", "This question has no recorded answer."],
  ["School mode does not allow “{word}”. If you or a friend are not all right, tell your teacher or someone you trust."],
  ["The host's device does not answer. Ask the host, and try again.", "That was too many at once. Wait a moment.", "the option “{word}” is listed twice"],
  ["The order of the options decides the winner, so this is not the model's view.", "Other wordings have another winner, so this is not the model's view."],
  ["The first two are too close to call.", "The model is not shown to read this language, so this says nothing about culture."],
  ["You, or the room, have sent as many probes as a room takes.", "Too many wrong codes have come from this network. Try again in a minute."],
  ["the question is empty", "one of its texts: it has more than the limit of 100 kB. Shorten it.", "This server needs its operator's key."],
  ["The sentence is empty. Type its first words.", "The model reads only what comes before the blank, so move the blank to the end."],
  ["The sentence: it has more than the limit of 500 characters. Shorten it.", "A place: it has more than the limit of 100 characters. Shorten it."],
  ["With the picture", "With picture and place", "Give 2 to 26 possible answers, or none."],
  ["The picture: it has more than the limit of 30 MB. Save a smaller copy of it."],
  ["The room takes no suggestions now.", "You, or the room, have sent as many suggestions as a room takes.", "This tuning has been stopped.", "This adapter is no longer stored. Tune it again.", "No probe about this community is left that your words do not give away. Remove the scoreboard's own questions from them."],
].flat();

/** @returns {string[]} */
export function phrases() {
  const files = readdirSync("src", { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".rs"));
  const source = files.sort().map((name) => readFileSync(`src/${name}`, "utf8")).join("");
  const calls = source.matchAll(/\bt[fn]?\(\s*("(?:[^"\\]|\\.)*")(?:,\s*("(?:[^"\\]|\\.)*"))?/g);
  const written = [...calls].flatMap(([, ...literals]) => literals.filter(Boolean).map((literal) => JSON.parse(literal)));
  return [...new Set([...written, ...FROM_CRATES])];
}

if (process.argv[1] === import.meta.filename) {
  console.log(JSON.stringify(Object.fromEntries(phrases().map((phrase) => [phrase, ""])), null, 2));
}
