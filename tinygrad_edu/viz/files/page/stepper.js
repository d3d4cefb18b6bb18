// Where we are in the steps, and playing them. A step has a sentence, and names the parts that it reveals.

const MILLISECONDS_A_STEP = 1200; // and more for each letter of its sentence:
const MILLISECONDS_A_LETTER = 25;

// A button that has the focus only looks disabled, or someone on a keyboard would lose their place.
function enable(button, isEnabled) {
  button.ariaDisabled = !isEnabled;
  button.disabled = !isEnabled && button !== document.activeElement;
}

class Stepper extends EventTarget {
  constructor(steps, picture, framing) {
    super();
    Object.assign(this, { steps, picture, framing, position: 0, timer: null });
    this.last = steps.length - 1;
  }

  goTo(position, praise = "") {
    this.position = clamp(position, 0, this.last);
    this.steps.forEach((step, i) => {
      for (const name of step.reveals) this.picture.setWaiting(name, i > this.position);
    });
    const step = this.steps[this.position];
    const hint = "Press Next to compute each step. Click or tap a card to see its numbers.";
    this.present(step, praise + step.sentence, this.position ? step.note : hint);
    this.dispatchEvent(new Event("change"));
    this.frame();
  }

  // The quiz presents a step before it is reached, with its question for a sentence.
  present(step, sentence, note) {
    this.presented = step;
    byId("position").textContent = `${this.steps.indexOf(step)} of ${this.last}: ${step.phase}`;
    byId("sentence").textContent = sentence;
    byId("sentence").className = step.phase;
    byId("note").textContent = note;
    for (const id of ["first", "back"]) enable(byId(id), step !== this.steps[0]);
    for (const id of ["next", "last"]) enable(byId(id), this.position < this.last);
  }

  frame(opened = []) {
    this.framing.show(this.presented, opened);
  }

  playOrPause() {
    if (this.timer) return this.pause();
    byId("play").textContent = "Pause";
    this.playFrom(this.position === this.last ? 0 : this.position + 1);
  }

  playFrom(position) {
    this.goTo(position);
    if (position === this.last) return this.pause();
    const wait = MILLISECONDS_A_STEP + MILLISECONDS_A_LETTER * this.steps[position].sentence.length;
    this.timer = setTimeout(() => this.playFrom(position + 1), wait / byId("speed").value);
  }

  pause() {
    clearTimeout(this.timer);
    this.timer = null;
    byId("play").textContent = "Play";
  }
}
