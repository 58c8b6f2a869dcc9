// What the server sends. `web/view.py`, `web/history.py` and `web/boards/board.py` write these.

type Child = Node | string | number | false | null | undefined | Child[];
type ByPlayer<T> = Record<number, T | undefined>;
type Step = "undo" | "throw" | Record<string, unknown>;

interface Reply {
  status: number;
  text: string;
}

interface Die {
  value: number;
  name: string;
  pips: number;
  tags: string[];
  number?: number;
  colour?: string;
  symbol?: string;
}

interface Option {
  move: string;
  button: string | null;
  label: string;
  keep: number[] | null;
  box: string | null;
  detail: string;
  points: number;
}

interface Turn {
  prompt: string;
  pot: number | null;
  aside: Die[];
  dice: Die[];
  held: number[];
  is_locked: boolean;
  due: Die[][];
  buttons: [string, string];
  options: Option[];
  refused: Option[];
  boxes: { box: string; points: number | null }[];
}

interface GameEvent {
  step: number;
  player: number | null;
  sentences: string[];
  dice: Die[];
  kept: number[];
  pot: number | null;
  headline: string;
  tone: "" | "good" | "bad";
  is_roll: boolean;
  ends_turn: boolean;
  goal: string;
  scores: ByPlayer<number>;
}

interface Seat {
  player: number;
  name: string;
  strategy: string | null;
}

interface Player extends Seat {
  score: number;
  busts: number;
  has_won: boolean;
}

interface Summary {
  id: string;
  title: string;
  name: string;
  started: string;
  dice: "real" | "simulated";
  goal: string;
  players: Player[];
  mover: number;
  outcome: string | null;
}

interface Damaged {
  id: string;
  problem: string;
}

interface Job {
  id: string | null;
  kind: string;
  state: "working" | "done" | "cancelled" | "failed";
  stage: string;
  share?: number | null;
  problem?: string | null;
  address?: string | null;
}

interface Game extends Summary {
  revision: number;
  steps: number;
  target: number | null;
  most_dice: number;
  can_undo: boolean;
  is_waiting: boolean;
  notes: string[];
  turn: Turn | null;
  events: GameEvent[];
  jobs: Job[];
  corrections: {
    scores: boolean;
    results: boolean;
    flood: boolean;
    busts: boolean;
    round: number | null;
    offer: string;
    left: string[];
    are_alike: boolean;
  };
}

interface RankedMove {
  move: string;
  worth: string;
  cost: string;
  next_out: string;
}

interface Advice {
  revision: number;
  problem: string;
  objective: string;
  is_chance: boolean;
  caveat: string;
  approximate: boolean;
  moves: RankedMove[];
  values: ByPlayer<string>;
}

interface Chart {
  is_partial: boolean;
  objective: string;
  is_chance: boolean;
  approximate: boolean;
  lines: Record<number, (number | null)[]>;
}

interface GameHistory {
  revision: number;
  sheet: { label: string; cells: ByPlayer<{ text: string; note?: string; tone?: string }> }[];
  log: string[];
  chart: Chart | null;
}

interface Mistake {
  standing: string;
  dice: Die[];
  chosen: Option;
  better: Option;
  cost: string;
}

interface Account extends Seat {
  rows: [string, string][];
  decisions: number;
  mistakes: number;
  costliest: Mistake[];
}

interface Review {
  objective: string;
  approximate: boolean;
  players: Account[];
}

interface ListedRules {
  has_form?: boolean;
  rules: string;
  name: string;
  problem?: string | null;
}

interface Home {
  built_in: ListedRules[];
  house: ListedRules[];
  names: string[];
  latest: Summary | null;
  most_players: number;
  most_name: number;
}

interface Machine {
  strategy: string;
  name: string;
  about: string;
}

interface About {
  name: string;
  sentences: string[];
  target: number | null;
  caveat: string;
  has_scores: boolean;
  has_form: boolean;
  machines: Machine[];
  pages: string[];
}

interface TextFile {
  name: string;
  text: string;
}

interface Field {
  kind: "text" | "number" | "signed" | "choice" | "switch" | "group" | "entry" | "adder";
  key: string;
  label: string;
  value?: string;
  if_empty?: string | null;
  choices?: [string, string][];
  dice?: Die[];
  parts?: Field[];
  problem?: string;
  note?: string;
  can_remove?: boolean;
  is_wide?: boolean;
}

interface RulesForm {
  sections: { title: string; about: string; fields: Field[] }[];
  problem: string;
  sentences: string[] | null;
  file: TextFile | null;
}

interface SavedRules {
  rules: string;
  name: string;
  version: string;
}

interface RulesDraft {
  answers: Record<string, string>;
  saved: SavedRules | null;
}
