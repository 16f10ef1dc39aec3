// What users wait for, beside the jobs that the peers run too.

/** @import { Activity } from "../types.js" */
import { builds } from "./builds.js";
import { generation } from "./generation.js";
import { latency } from "./latency.js";
import { map } from "./map.js";
import { pictures } from "./pictures.js";
import { scaling } from "./scaling.js";
import { tuning } from "./tuning.js";
import { typing } from "./typing.js";

/** @type {Record<string, Activity>} */
export const ACTIVITIES = { latency, scaling, typing, map, generation, pictures, tuning, builds };
