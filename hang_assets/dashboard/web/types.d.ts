// The site's files, as the Python beside this folder writes them, and the page's own records.
// A `weight` is as stored; a `total` is in the dataset's unit. In a file of columns, a column that is named for
// something else, such as `hotspot` or `label_set`, holds row numbers of that.

export type Unit = "ms" | "samples" | "bytes" | "allocations" | "events";
export type Label = [key: string, value: string];
/** These are the rates on the index's `trend_dates`. An unknown one is null. */
export type Trend = (number | null)[];

export interface Index {
  name: string;
  unit: Unit;
  scale: number;
  traits: Traits;
  links: Record<"bug" | "new_bug" | "source", string>;
  biases: Record<string, string>;
  duration_edges: number[];
  days: Day[];
  shown_day: string | null;
  days_until_findings: number;
  labels: Record<string, string[]>;
  /** This folder holds the LabelSetsFile. */
  label_sets: string;
  /** This folder holds a list of PublishedAnswer. */
  answers: string;
  usual_sides: string[] | null;
  presets: Record<string, string[]>;
  releases: { name: string; first_date: string; last_date: string; hang_rate: HangRate | null }[];
  /** It is in seconds hung per hour. */
  budget: number | null;
  threads: Thread[];
  findings: Finding[];
  trend_dates: string[];
  bugs: Bug[];
}

export interface Traits {
  recordings: string;
  exposure: string;
  has_clients: boolean;
  has_single_events: boolean;
  arrives_late: boolean;
  is_level: boolean;
}

export interface Day {
  date: string;
  state: "published" | "failed";
  provisional: boolean;
  failed_checks: string[];
  recordings: number | null;
  clients: number | null;
  count: number | null;
  rejected: Record<string, number>;
  left_out: Record<string, number>;
  quarantined: Record<string, number>;
  symbol_coverage: Record<string, number>;
  basis: Basis | null;
  sampling_interval: number | null;
  hang_rate: HangRate | null;
}

export interface HangRate {
  seconds_per_hour: number | null;
  share_of_clients: number | null;
  hours: number;
}

export interface Basis {
  /** Rates can be compared only within one. */
  era: string;
  per: string;
  /** This is the day's exposure for each `per` that its recordings state. */
  exposure_per_unit: number;
  traits: Traits;
  has_clients: boolean;
  /** This says by platform why the figures by function are unknown. */
  unknown: Record<string, string>;
}

export interface DayFolder {
  folder: string;
  weight: number;
  count: number;
  hotspots: number;
}

export interface MonthFolder {
  folder: string;
  shards: number;
}

export interface Thread {
  name: string;
  tag: string;
  days: Record<string, DayFolder | undefined>;
  months: Record<string, MonthFolder>;
  heaviest: HeavyHotspot[];
}

export interface HeavyHotspot extends Sums {
  id: number;
  name: string;
  trend: Trend;
}

export interface Effect {
  per: string;
  before: number;
  after: number;
  ratio: number | null;
  low: number;
  high: number | null;
}

export interface Suspect {
  commit: string;
  summary: string;
  reason: string;
  url: string | null;
}

export interface Finding {
  id: string;
  kind: "regression" | "improvement" | "moved" | "data";
  pattern: string;
  thread: string;
  function: string;
  function_id: string;
  hotspot: string;
  onset: string;
  last_good: string | null;
  raised: string;
  recovered: string | null;
  /** It ended only because new rules or a new source no longer show its function. */
  lapsed: boolean;
  is_open: boolean;
  effect: Effect | null;
  added_per_day: number;
  clients: number | null;
  labels: Record<string, string>;
  annotation: string | null;
  folded: string[];
  moved_to: string | null;
  bug: string | null;
  summary: string;
  /** A comparison that takes in its days says this. */
  warning: string | null;
  trend: Trend;
  releases: { last_good: string; first_bad: string } | null;
  file: string | null;
  line: number | null;
  source_url: string | null;
  commits: { url: string | null; note: string } | null;
  suspects: Suspect[];
  owners: string[];
  component: { product: string; component: string } | null;
  triage: {
    state: "bug" | "accepted" | "muted";
    bug: string | null;
    until: string | null;
    reason: string;
    outgrown: boolean;
  } | null;
}

/** This is one of the `changes` of a diff. */
export interface Cause {
  kind: Finding["kind"];
  function: string;
  function_id: string;
  effect: Effect | null;
  share: number;
  moved_to: string | null;
  suspects?: Suspect[];
}

/** The rates are the thread's, and they and the exposures are by side. */
export interface DiffAnswer {
  changes: Cause[];
  warnings: string[];
  rates: number[];
  exposures: number[];
}

export interface PublishedAnswer {
  question: { command: string; thread: string; given: Record<string, string>; where: string[] };
  answer: any;
}

export interface Verdict {
  verdict: "fixed" | "reduced" | "moved" | "unchanged" | "worse" | "too_early";
  effect: Effect | null;
  text: string;
}

export interface Bug {
  id: string;
  url: string;
  summary: string;
  status: string;
  tags: string[];
  fixed_in: string | null;
  dead_tags: string[];
  error: string | null;
  returned: boolean;
  verdict: Verdict | null;
  /** Its tags match these hotspots, on the last day before its fix or else on the day that is shown. */
  seen: { date: string; thread: string; hotspots: number[] } | null;
}

export interface LabelSet {
  labels: Record<string, string>;
  recordings: number;
  exposure: number;
  unknown: string | null;
  /** These are by the thread's tag. */
  weights: Record<string, number>;
  seconds_hung: number;
  hours: number;
}

export type Column = Uint8Array | Uint16Array | Uint32Array | Float64Array;
type Columns<Name extends string> = Record<Name, Column>;
type Texts<Name extends string> = Record<Name, string[]>;

export type LabelSetsFile = { days: Record<string, LabelSet[] | undefined> };
/** It has a row for each hotspot. */
export type NamesFile = Texts<"name" | "libs"> & Columns<"lib">;
/** It has a row for each hotspot, and a row for each hotspot in each label set. */
export type SumsFile = Columns<"id" | "all_clients" | "top_sender_weight"> &
  Columns<"hotspot" | "label_set" | "weight" | "count" | "clients">;
export type AnnotationsFile = Columns<"hotspot" | "label_set" | "annotation" | "weight"> & Texts<"annotations">;
/** It has a row for each signature, with how many `rows` of hangs it has; and then those hangs, in turn. */
export type HangsFile = Columns<"rows" | "hotspot" | "leaf"> &
  Columns<"label_set" | "annotation_set" | "runnable" | "weight" | "count"> &
  Texts<"leaves" | "annotations" | "runnables"> & { annotation_sets: number[][]; annotations_left_out: number };
/** It has a row for each spelling of a function. `id_row` numbers the distinct ids. A name may come as a length. */
export type FunctionsFile = Texts<"name" | "spelling" | "libs" | "files" | "noise_classes"> &
  Columns<"id" | "id_row" | "lib" | "file" | "line" | "noise">;
/** It has a row for each node, depth first; and a row for each signature, with the frames `kept` of the one before and the nodes `added`. */
export type TreeFile = Columns<"function" | "flags"> & Columns<"kept" | "added">;
/** It has a row for each node, depth first; a row for each function; and a row for each node in each label set. */
export type OutlineFile = Columns<"caller" | "function"> &
  Columns<"id"> &
  Texts<"name"> &
  Columns<"node" | "label_set" | "weight"> & { is_whole: boolean };
/** It has a row for each function in each label set. Clients are those of its own stacks. */
export type HistoryBlock = { date: string } & Columns<
  "id" | "label_set" | "weight" | "count" | "own_weight" | "own_count" | "clients" | "all_clients"
>;

export interface Site {
  datasets: string[];
  /** It is true where the server can answer questions too. */
  canAskServer: boolean;
  index: Index;
  /** It has no days where the dataset has none. */
  thread: Thread;
  /** These are the labels that the URL chooses. */
  labels: Label[];
  /** These are the days in the history, in order. */
  known: Map<string, Day & { basis: Basis }>;
  newest: string;
}

export interface View {
  title: string;
  /** The view chose these for itself. They go into the URL, which then shows the same after the next run. */
  pinned?: Record<string, string>;
  content: import("./dom.js").Child[];
}

/** A slice is the part of a day that has some labels. */
export interface Slice {
  date: string;
  sets: LabelSet[];
  isChosen: boolean[];
  era: string;
  per: string;
  exposure: number;
  /** This says why it has no recordings, if it has none. */
  missing: string | null;
  /** This says why its figures by function cannot be believed, if they cannot. */
  unknown: string | null;
}

export type Hangs = HangsFile & { signature: Uint32Array };
/** A node has its `caller` and the `end` of its subtree, and a signature has its last `node`. */
export type Tree = TreeFile & { functions: FunctionsFile } & Record<"caller" | "end" | "node", Uint32Array>;

/** A function counts either every stack that holds it, or only those whose hotspot it is. */
export type Scope = "function" | "hotspot";

export interface Sums {
  total: number;
  count: number;
  clients: number | null;
}

export type RateChange = Record<"before" | "after" | "change" | "more" | "longer", number>;

export interface Share {
  label: string;
  share: number;
  usual: number;
}

export interface Frame {
  id: number;
  name: string;
  spelling: string;
  lib: string;
  file: string;
  line: number;
  noise: string | null;
  inline: boolean;
}

export interface Stack {
  /** The innermost comes first. */
  frames: Frame[];
  /** This is the position of the function whose page shows it. */
  anchor: number;
  total: number;
}

export interface Box {
  id: number;
  name: string;
  kind: string;
  size: number;
  under(): Box[];
}

export type ChangeBox = Box & { before: number; after: number };
