// The site's files, as the Python beside this folder writes them, and the page's own records.
// A `weight` is as stored; a `total` is in the dataset's unit. In a file of columns, `hotspot` is a row number.

export type Unit = "ms" | "samples" | "bytes" | "allocations" | "events";
export type Per = "ping" | "usage hour" | "profile" | "day";

export interface Index {
  name: string;
  unit: Unit;
  scale: number;
  links: { bug: string; new_bug: string; source: string };
  biases: Record<Per, string>;
  duration_edges: number[];
  days: Day[];
  threads: Thread[];
  findings: Finding[];
  finding_trends: Record<string, number[]>;
  trend_dates: string[];
  bugs: Bug[];
}

export interface Day {
  date: string;
  state: "published" | "failed" | "no pings" | "out of date";
  provisional: boolean;
  problems: string[];
  pings: number | null;
  clients: number | null;
  hangs: number | null;
  rejected: Record<string, number>;
  quarantined: Record<string, number>;
  symbol_coverage: Record<string, number>;
  basis: Basis | null;
  has_durations: boolean;
  sampling_interval: number | null;
}

export interface Basis {
  date: string;
  kind: "pings" | "daily_files" | "profiles";
  rules: string;
  pings: number;
  usage_hours: number | null;
  platform_pings: Record<string, number>;
  has_clients: boolean;
}

export interface Part {
  folder: string;
  shards: number;
}

export interface ThreadDay extends Part {
  weight: number;
  count: number;
  hotspots: number;
}

export interface Thread {
  name: string;
  tag: string;
  days: Record<string, ThreadDay | undefined>;
  months: Record<string, Part>;
  heaviest: { id: number; name: string; weight: number; count: number; clients: number; trend: number[] }[];
}

export interface Effect {
  per: Per;
  before: number;
  after: number;
  ratio: number | null;
  low: number;
  high: number | null;
}

export interface Finding {
  id: string;
  kind: "regression" | "improvement" | "moved" | "data";
  pattern: string;
  thread: string;
  function: string;
  hotspot: string;
  onset: string;
  last_good: string | null;
  raised: string;
  recovered: string | null;
  effect: Effect | null;
  added_per_day: number;
  clients: number | null;
  platform: string | null;
  annotation: string | null;
  folded: string[];
  moved_to: string | null;
  bug: string | null;
  summary: string;
}

export interface Bug {
  id: string;
  url: string;
  summary: string;
  status: string;
  tags: string[];
  fixed_in: string | null;
  dead_tags: string[];
  verdict: {
    verdict: "fixed" | "reduced" | "moved" | "unchanged" | "worse" | "too_early";
    effect: Effect | null;
    text: string;
  } | null;
}

type Columns<Name extends string> = Record<Name, number[]>;

type Names = { name: string[]; lib: number[]; libs: string[] };
export type Filters = { platforms: string[]; annotations: string[]; left_out: number };
export type NamesFile = Names & { filters: Filters };
export type SumsFile = Columns<"id" | "weight" | "count" | "clients">;
export type PlatformsFile = Columns<"hotspot" | "platform" | "weight" | "count" | "clients"> & { platforms: string[] };
export type AnnotationsFile = Columns<"hotspot" | "platform" | "annotation" | "weight" | "count"> & Filters;
export type FunctionsFile = Names & Columns<"noise" | "inclusive" | "reach_firsts"> & { noise_classes: string[] };
export type ReachFile = Columns<"offsets" | "steps">;
export type HistoryFile = Columns<"id" | "offsets" | "day" | "platform" | "weight" | "count" | "clients"> & {
  platforms: string[];
};
export type Breakdown = Columns<"hotspot" | "label" | "weight" | "usual"> & { labels: string[] };
export type DetailFile = SumsFile &
  Columns<"top_sender_weight" | "signatures" | "p50" | "p95"> &
  Record<"platforms" | "annotations" | "runnables" | "leaves", Breakdown> & {
    name: string[];
    lib: string[];
    /** Absent, like the percentiles, where single hangs are not known. */
    histogram?: number[][];
    stacks: Columns<"weight" | "shared" | "added">;
    frames: number[];
  };

export interface Site {
  datasets: string[];
  index: Index;
  /** Has no days where the dataset has none. */
  thread: Thread;
  /** The days in the history, in order. */
  known: Map<string, Day & { basis: Basis }>;
  newest: string;
}

export interface View {
  title: string;
  content: import("./dom.js").Child[];
}

export interface Sums {
  total: number;
  count: number;
  clients: number | null;
}

export interface Share {
  label: string;
  share: number;
  usual: number;
}

export interface Durations {
  histogram: number[];
  median: number;
  p95: number;
}

export interface Frame {
  name: string;
  lib: string;
  noise: string | null;
  inline: boolean;
}

export interface Stack {
  /** Innermost first. */
  frames: Frame[];
  hotspotAt: number;
  total: number;
}

export interface Detail {
  id: number;
  name: string;
  lib: string;
  total: number;
  share: number;
  count: number;
  clients: number;
  topSenderShare: number;
  signatures: number;
  durations: Durations | null;
  platforms: Share[];
  annotations: Share[];
  runnables: Share[];
  leaves: Share[];
  /** The heaviest first. */
  loadStacks(): Promise<Stack[]>;
}
