// Answers wait here, and in the browser's memory, until the server has stored them.
import { send } from "./api.js";
import { recall, remember } from "./memory.js";

const AT_ONCE = 100;

export class Outbox {
  constructor(token) {
    this.name = `outbox/${token}`;
    this.waiting = recall(this.name) ?? [];
    this.sending = null;
  }

  holds(trial) {
    return this.waiting.some((answer) => answer.trial === trial);
  }

  add(answer) {
    this.keep([...this.waiting, answer]);
    this.flush();
  }

  keep(answers) {
    this.waiting = answers;
    remember(this.name, answers);
  }

  flush() {
    this.sending ??= this.sendAll().finally(() => (this.sending = null));
    return this.sending;
  }

  async sendAll() {
    while (this.waiting.length) {
      const batch = this.waiting.slice(0, AT_ONCE);
      // Even a refusal ends the wait: finishing then names the trials to ask again.
      await send("POST", "answers/", batch);
      this.keep(this.waiting.slice(batch.length));
    }
  }
}
