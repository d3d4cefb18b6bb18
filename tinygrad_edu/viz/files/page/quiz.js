// Asking for the next number before it is shown.

class Quiz {
  constructor(stepper, isOn) {
    this.stepper = stepper;
    this.isAsking = false;
    byId("ask").hidden = !stepper.steps.some((step) => step.question);
    byId("ask").setAttribute("aria-pressed", isOn);
    byId("ask").addEventListener("click", () => this.toggle());
    byId("check").addEventListener("click", () => this.check());
    byId("show").addEventListener("click", () => this.next());
    byId("answer").addEventListener("keydown", (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault(); // or it would also press Next, which is about to get the focus
      this.check();
    });
    stepper.addEventListener("change", () => this.stopAsking());
  }

  get isOn() {
    return byId("ask").getAttribute("aria-pressed") === "true";
  }

  get coming() {
    return this.stepper.steps[this.stepper.position + 1];
  }

  toggle() {
    this.stepper.pause();
    byId("ask").setAttribute("aria-pressed", !this.isOn);
    if (this.isAsking) this.stepper.goTo(this.stepper.position);
    else if (this.isOn && this.coming?.question) this.ask();
  }

  // What Next does: ask if there is something to ask, and otherwise show.
  next() {
    if (this.isOn && !this.isAsking && this.coming?.question) this.ask();
    else this.stepper.goTo(this.stepper.position + 1);
  }

  ask() {
    this.isAsking = true;
    this.stepper.present(this.coming, this.coming.question.prompt, this.coming.question.given);
    byId("question").hidden = false;
    byId("answer").value = byId("verdict").textContent = "";
    byId("answer").focus({ preventScroll: true });
    this.stepper.frame();
  }

  stopAsking() {
    if (byId("question").contains(document.activeElement)) byId("next").focus({ preventScroll: true });
    this.isAsking = false;
    byId("question").hidden = true;
  }

  check() {
    const objection = objectionTo(byId("answer").value, this.coming.question.answers);
    if (!objection) return this.stepper.goTo(this.stepper.position + 1, "Right. ");
    byId("verdict").textContent = objection;
    byId("answer").select();
  }
}

// A whole number must be right in every digit that a card would show. Any other may be rounded.
function matches(given, answer) {
  const isExact = Number.isInteger(answer) && Math.abs(answer) < 1e7;
  return Math.abs(given - answer) <= (isExact ? 0 : 0.01 * Math.abs(answer)) + 1e-12;
}

// Why an answer will not do; or nothing, if it is right.
function objectionTo(typed, answers) {
  const plain = typed
    .normalize("NFKC")
    .replace(/[−–—]/g, "-")
    .replace("⁄", "/")
    .trim()
    .replace(/^\((.*)\)$/, "$1");
  if (/^[+-]?[1-9]\d{0,2},\d{3}$/.test(plain)) {
    return "That comma could mark thousands or decimals. Leave it out, or use a point.";
  }
  const pieces = plain
    .replaceAll(",", ".")
    .replace(/^([+-])\s+/, "$1")
    .split("/")
    .map((piece) => piece.trim());
  if (pieces.length > 2 || !pieces.every((piece) => /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(piece))) {
    return "Type one number, such as -4, 0.25 or 1/4.";
  }
  const given = pieces[0] / (pieces[1] ?? 1);
  if (answers.some((answer) => matches(given, answer))) return "";
  if (answers.some((answer) => matches(-given, answer))) return "The size is right. Check the sign.";
  const isClose = (answer) => !Number.isInteger(answer) && Math.abs(given / answer - 1) < 0.06;
  if (answers.some(isClose)) return "That is close. Give three digits.";
  return `It is not ${typed.trim()}. Try again, or press Show me.`;
}
