import type { Case } from "../www/whosenorm.js";

export type { Case };

/** `scored` holds each continuation's tokens as whosenorm scores them, so that peers score the same. */
export type PeerCase = Case & { scored: number[][]; generate?: number };

/** Summed log-probabilities, by case and then by option. */
export type Sums = number[][];

/** A case, with the sums that it should get. */
export type Question = PeerCase & { expected: number[] };

export interface Job {
  name: string;
  title: string;
  questions: Question[];
  /** The job's size in `unit`. */
  amount: number;
  unit: "questions" | "tokens";
  /** On how many questions a peer's set-ups are tried. */
  trial: number;
}

/** One way to configure a contender. */
export type Setup = Record<string, string | number | boolean>;

export interface Timed {
  seconds: number;
  sums: Sums;
}

/** A fresh process or browser, so that no cache lasts from one run to the next. */
export interface Instance {
  /** Loads the set-up on its first use, which is not timed. */
  score(setup: Setup, cases: PeerCase[]): Promise<Timed>;
  stop(): Promise<void>;
}

export interface Contender {
  name: string;
  section: "native" | "browser";
  /** The largest mean error that rounding explains. More means that it computes something else. */
  tolerance: number;
  /** Those that differ only in speed. */
  setups: Setup[];
  start(bench: Bench): Promise<Instance>;
}

/** What every measurement shares. */
export interface Bench {
  threads: number;
  runs: number;
  /** The folder that scripts/bench installs the peers in. */
  peers: string;
  scratch: string;
  /** Another build of whosenorm, to compare with. */
  other?: string;
  /** The size of each job, if it is not the usual one. */
  questions?: number;
  /** The address of a `whosenorm serve`. */
  server: string;
}

/** Figures from one run, by their names. */
export type Row = Record<string, number>;

export type Activity = (bench: Bench) => Promise<Row[]>;

/** The export of a browser peer's module. */
export type LoadPeer = (threads: number, setup: Setup) => Promise<(question: PeerCase) => Promise<number[]>>;
