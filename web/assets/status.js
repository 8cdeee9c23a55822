import { element, find } from "./dom.js";

/** A panel's line for outcomes, empty states and errors. */
export class Status {
  #line;
  #turn = 0;

  /** @param {string} panel its selector */
  constructor(panel) {
    this.#line = find(`${panel} .status`, HTMLElement);
  }

  /** @param {...(Node | string)} message */
  say(...message) {
    this.#line.classList.remove("error");
    this.#line.replaceChildren(...message);
  }

  /**
   * @param {unknown} error
   * @param {() => void} [retry]
   */
  fail(error, retry) {
    const message = error instanceof Error ? error.message : String(error);
    this.#line.classList.add("error");
    this.#line.replaceChildren(message.charAt(0).toUpperCase() + message.slice(1));
    if (!retry) return;
    const button = element("button", { class: "link" }, "Try again");
    button.addEventListener("click", retry);
    this.#line.append(" ", button);
  }

  /**
   * Shows what a read returns, or its error with a way to try again. The
   * outcome is dropped if the panel has begun another read meanwhile.
   * @template Data
   * @param {() => Promise<Data>} read
   * @param {(data: Data) => void} show
   */
  async load(read, show) {
    const turn = ++this.#turn;
    try {
      const data = await read();
      if (turn !== this.#turn) return;
      this.say();
      show(data);
    } catch (error) {
      if (turn === this.#turn) this.fail(error, () => this.load(read, show));
    }
  }

  /**
   * Runs a change, and shows its error if it has one.
   * @param {() => Promise<void>} change
   */
  attempt(change) {
    this.say();
    return change().catch((error) => this.fail(error));
  }
}
