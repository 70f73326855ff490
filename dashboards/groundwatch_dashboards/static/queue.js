import { chooseClaim } from "./claims.js";

const desk = document.querySelector("#desk");
const status = document.querySelector("#status");
const query = desk.dataset.lane ? `?lane=${desk.dataset.lane}` : "";
const DONE = { promote: "Promoted.", dismiss: "Dismissed.", skip: "Skipped.", faithful: "Labelled faithful.", unfaithful: "Labelled unfaithful." };
let saving = false;
let active = false;

const form = () => desk.querySelector("form");
const lines = (text) => (text ?? "").split("\n").map((line) => line.trim()).filter(Boolean);

function entered() {
  const data = new FormData(form());
  return {
    turn_id: form().dataset.turn,
    cause: data.get("cause"),
    verdicts: data.getAll("verdicts"),
    question: data.get("question") ?? "",
    relevant_ids: [...data.getAll("ticked"), ...lines(data.get("other_ids"))],
    reference_answer: data.get("reference_answer") ?? "",
    key_facts: lines(data.get("key_facts")),
    tags: Object.fromEntries(["topic", "difficulty", "risk"].map((name) => [name, data.get(name) ?? ""])),
    with_repeats: data.has("with_repeats"),
  };
}

function refill(values) {
  const fields = form()?.elements;
  if (!fields?.question || values?.turn_id !== form().dataset.turn) return;
  const boxes = [...form().querySelectorAll("[name=ticked]")];
  for (const box of boxes) box.checked = values.relevant_ids.includes(box.value);
  fields.other_ids.value = values.relevant_ids.filter((id) => !boxes.some((box) => box.value === id)).join("\n");
  form().querySelectorAll("[name=verdicts]").forEach((select, place) => (select.value = values.verdicts[place] ?? select.value));
  fields.cause.value = values.cause ?? "";
  fields.question.value = values.question;
  fields.reference_answer.value = values.reference_answer;
  fields.key_facts.value = values.key_facts.join("\n");
  for (const [name, value] of Object.entries(values.tags)) fields[name].value = value;
  if (fields.with_repeats) fields.with_repeats.checked = values.with_repeats;
}

function say(text, failed = false) {
  Object.assign(status, { textContent: text, className: failed ? "bad" : "good", hidden: false });
}

// The form is replaced only after a save has succeeded, so a failed one keeps what was typed.
async function send(path, body, done) {
  if (saving) return;
  saving = true;
  try {
    const response = await fetch(`/queue/${path}${query}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(15000),
    });
    const reply = await response.json().catch(() => ({}));
    if (!response.ok) return say(reply.error ?? `Not saved (${response.status}). What you typed is kept: try again.`, true);
    desk.innerHTML = reply.html;
    sessionStorage.removeItem("draft");
    refill(reply.entered);
    scrollTo(0, 0);
    say(done);
  } catch {
    say("Not saved: groundwatch cannot be reached. What you typed is kept: try again.", true);
  } finally {
    saving = false;
  }
}

function moveClaim(step) {
  const rows = [...desk.querySelectorAll(".claims li")];
  const place = rows.findIndex((row) => row.classList.contains("chosen"));
  if (rows.length) chooseClaim(form(), place < 0 ? 0 : (place + step + rows.length) % rows.length);
}

function correctVerdict() {
  const select = desk.querySelector(".claims .chosen select");
  if (!select) return moveClaim(1);
  select.selectedIndex = (select.selectedIndex + 1) % select.length;
  select.dispatchEvent(new Event("input", { bubbles: true }));
}

desk.addEventListener("submit", (event) => event.preventDefault());
desk.addEventListener("input", () => sessionStorage.setItem("draft", JSON.stringify(entered())));
desk.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.value) send("decide", { ...entered(), action: button.value }, `${DONE[button.value]} U undoes it.`);
  else if (button) send("undo", {}, "Undone.");
});

document.addEventListener("keydown", (event) => {
  active = true;
  if (event.target.matches("textarea, select, input:not([type=checkbox], [type=radio])")) {
    // Enter in a one-line field would press the first button.
    if (event.key === "Escape" || (event.key === "Enter" && event.target.matches("input"))) {
      event.preventDefault();
      event.target.blur();
    }
    return;
  }
  if (event.key === "Enter" && event.target.matches("input")) event.preventDefault();
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const digit = event.code.match(/^(?:Digit|Numpad)(\d)$/)?.[1];
  const key = digit ? (event.shiftKey ? "shift+" : "") + digit : event.key.toLowerCase();
  const command = { j: () => moveClaim(1), k: () => moveClaim(-1), v: correctVerdict }[key];
  const control = desk.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (!command && !control) return;
  event.preventDefault();
  if (command) command();
  else if (control.matches("button, [type=checkbox], [type=radio]")) control.click();
  else control.focus();
});

// An item stays with a labeler who is working on it, and goes back to the queue from a tab left open.
document.addEventListener("pointermove", () => (active = true));
setInterval(() => {
  if (active) fetch("/queue/hold", { method: "POST" }).catch(() => {});
  active = false;
}, 30000);

history.replaceState(null, "", `/queue${query}`);
refill(JSON.parse(sessionStorage.getItem("draft")));
