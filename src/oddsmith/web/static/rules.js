// The form for house rules. The server checks them, and writes their words and their file.

import { button, complain, field, fill, h, reporting, select, show } from "./dom.js";
import { drawJob } from "./jobs.js";
import { get, post, remembered, repeat, upload } from "./server.js";

const KEYS = [
  ["name", "Name"],
  ["target", "Target"],
  ["rounds", "Turns each", "The highest score then wins. 0 to play to the target"],
  ["dice", "Dice"],
  ["opening", "To get on the board", "The least first bank"],
  ["min_bank", "Least to bank"],
  ["nothing", "Points for no score", "From a roll of all the dice"],
  ["final_round", "Final round"],
  ["tie", "A tie", "Goes to the first, or is split"],
  ["piggyback", "Piggyback"],
  ["keep", "Scoring dice to keep"],
  ["hot_dice", "Rolling hot dice", "Strict: if they all score, you must also take them all"],
  ["finish", "Finish"],
  ["weights", "Weights of the faces", "For dice that differ, put / between their lists"],
  ["faces", "Names of the faces", "For pictures: green, yellow, red"],
];
const EXTRAS = [
  ["add_on", "Adding to a triple", "Points for each die, or set to score the larger set"],
  ["last_pair", "Doubles on the last two", "Their points, which may be 0"],
  ["hot_dice_bonus", "Bonus for hot dice"],
  ["wild", "Joker", "The face that stands for any other"],
  ["neutral", "Faces that do nothing", "A roll of only these is no bust"],
  ["roll_after", "Must roll again after", "AAA for any triple"],
  ["instant_win", "Wins outright", "AAAAAA for six of a kind"],
];
const ENDINGS = [["false", "None"], ["true", "One more turn each"], ["equal-turns", "Finish the round"],
  ["repeat", "Until nobody beats the leader"]];
const STREAK = [["busts", "Busts in a row", "0 for no such rule"], ["penalty", "Penalty", "Points, or score to lose it all"], ["floor", "Lowest score"]];
// These may take a word or a minus, which a phone's number pad lacks.
const NOT_ONLY_DIGITS = ["add_on", "last_pair", "wild", "penalty", "floor"];

const typed = (value) => !Array.isArray(value) ? String(value) : value.map(typed).join(Array.isArray(value[0]) ? "/" : ", ");

const DICE_KEY = { "aria-label": "Dice", autocapitalize: "characters" };
const SEAT_KEY = { "aria-label": "Seat", inputmode: "numeric" };

const mapValues = (table, change) => Object.fromEntries(Object.entries(table).map(([key, value]) => [key, change(value)]));

/** The rows of a table such as `[points]`. */
function entries(title, help, given, valueBox, noun, keyBox = DICE_KEY) {
  const list = h("ul", { class: "names entries" });
  const add = (key, value) => {
    const row = h("li", {}, h("input", { value: key, ...keyBox }), valueBox(value),
      button("×", () => row.remove(), { "aria-label": `Remove ${key}` }));
    list.append(row);
    return row;
  };
  Object.entries(given).forEach(([key, value]) => add(key, value));
  const box = h("fieldset", { class: "card" }, h("legend", {}, title), h("p", { class: "quiet" }, help), list,
    button(`Add a ${noun}`, () => add("", "").firstChild.focus()));
  const read = () => {
    const pairs = [...list.children].map(({ children: [key, value] }) => [key.value.trim(), value.value]).filter(([key]) => key);
    const twice = pairs.find(([key], place) => pairs.findIndex(([other]) => other === key) < place);
    if (twice) throw new Error(`${twice[0]} is listed twice under ${title}. Keep one.`);
    return Object.fromEntries(pairs);
  };
  return { box, read };
}

function save(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/toml" }));
  h("a", { href, download: `${name.toLowerCase().replace(/[^a-z0-9]+/g, "-")}.toml` }).click();
}

export async function rulesPage(id, left) {
  const home = await get("home"), jobBox = h("div");
  const base = (id === "house" && remembered.get("house rules")) || home.races[id] || home.races.marbles;
  // Rules that are refused are still shown, so that they can be mended.
  const first = await post("rules", { rules: base })
    .catch((error) => ({ settings: base, sentences: [], problem: error.message }));
  let job = null;
  if (left.aborted) return;

  function draw({ settings, sentences }) {
    const control = (key, value) => key === "final_round" ? select(ENDINGS, String(value))
      : home.choices[key] ? select(home.choices[key].map((each) => [each, each]), value)
      : typeof value === "boolean" ? select([["true", "yes"], ["false", "no"]], String(value))
      : h("input", { value: typed(value), inputmode: typeof value === "number" && !NOT_ONLY_DIGITS.includes(key) && "numeric" });
    const group = (keys, values) => keys.map(([key, label, help]) => {
      const input = control(key, values[key] ?? (keys === STREAK ? 0 : ""));
      return { key, input, box: field(label, input, help) };
    });
    const plain = group(KEYS, settings), extras = group(EXTRAS, settings), streak = group(STREAK, settings.streak), words = h("ul");
    const scoring = entries("What scores", "Digits are faces, and letters any faces: 111, or AABBCC for three pairs. With letters, you may list points by face.",
      settings.points, (value) => h("input", { value: typed(value), "aria-label": "Points" }), "combination");
    const losing = entries("What loses", "2222 is exactly four 2s, and 2222+ four or more.", settings.lose,
      (value) => select([["turn", "the turn"], ["score", "the whole score"]], value, { "aria-label": "Loses" }), "losing roll");
    const ownDice = entries("Each has their own dice", "Give a seat, from 1, and the weights of that player's faces, as in 2, 1, 1, 1, 1, 1.",
      mapValues(settings.player ?? {}, ({ weights }) => weights),
      (value) => h("input", { value: typed(value), "aria-label": "Their weights" }), "player's dice", SEAT_KEY);
    const valuesOf = (controls) => Object.fromEntries(controls.map(({ key, input }) => [key, input.value]));
    const say = (lines) => fill(words, lines.map((line) => h("li", {}, line)));

    const checked = (then) => reporting(async (event) => {
      event.preventDefault();
      const counted = valuesOf(streak);
      const rules = { ...valuesOf(plain), ...valuesOf(extras), points: scoring.read(), lose: losing.read(), streak: Number(counted.busts) === 0 ? {} : counted };
      rules.player = mapValues(ownDice.read(), (weights) => ({ weights }));
      if (!rules.rounds.trim()) delete rules.rounds;
      if (!rules.target.trim()) delete rules.target; // a game of rounds needs none
      const answer = await post("rules", { rules });
      remembered.set("house rules", answer.settings);
      remembered.set("race", "house");
      say(answer.sentences);
      await then(answer);
    });
    // It has no `accept`, since iOS knows no type for .toml and would grey out every file.
    const file = h("input", { type: "file", hidden: true,
      onchange: reporting(async () => draw(await upload("rules", file.files[0]))) });
    const solve = checked(async (answer) => { job = await post("jobs", { kind: "solve", rules: answer.settings }); });

    say(sentences);
    show("House rules", h("h1", { class: "unseen" }, "House rules"),
      h("form", { class: "columns", onsubmit: checked(() => { location.hash = "#/"; }) },
        h("div", {}, h("div", { class: "card grid" }, plain.map(({ box }) => box)),
          h("fieldset", { class: "card grid" }, h("legend", {}, "More house rules"), extras.map(({ box }) => box)),
          h("fieldset", { class: "card grid" }, h("legend", {}, "A streak of busts"), streak.map(({ box }) => box))),
        h("div", {}, scoring.box, losing.box, ownDice.box,
          h("div", { class: "row" }, h("button", { class: "primary" }, "Use these rules"), button("Solve", solve)), jobBox,
          h("div", { class: "row" }, button("Download", checked((answer) => save(answer.settings.name, answer.toml))),
            button("Upload", () => file.click()), file),
          h("section", { class: "card" }, h("h2", {}, "In words"), words))));
  }

  draw(first);
  if (first.problem) complain(first.problem);
  await repeat(left, async () => {
    if (job?.state === "working") job = await get(`jobs/${job.id}`).catch(() => job);
    drawJob(jobBox, job?.state === "done" ? { ...job, problem: "Solved. Advice is ready." } : job);
    return 300;
  });
}
