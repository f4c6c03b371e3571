import { HookgateError, messageOf } from '../errors.js';
import { interruptAfter } from '../support/interrupt.js';
import { letOthersCatchUp } from '../support/turn.js';
import { instantiate, type Evaluate } from './wasm.js';

/** Far above any honest policy, even on a busy machine, and well inside a callback's deadline. */
const EVALUATION_DEADLINE_MS = 2000;

/** The default pack cannot run long on an input this small. */
const SMALL_INPUT_CHARACTERS = 16_384;

const LONE_SURROGATE_ESCAPE = /\\\\|\\ud[89a-f][0-9a-f]{2}/g;

interface Job {
  inputJson: string;
  now: string;
  resolve(result: unknown): void;
  reject(error: Error): void;
}

export interface EngineOptions {
  /** Whether the module is the default pack alone, which needs no watchdog for small inputs. */
  trusted: boolean;
  deadlineMs?: number;
}

/** OPA's parser rejects half of a surrogate pair, which `JSON.stringify` writes as an escape. */
function toJson(input: object): string {
  const json = JSON.stringify(input);
  if (!json.includes('\\ud')) return json;
  return json.replace(LONE_SURROGATE_ESCAPE, (escape) => (escape === '\\\\' ? escape : '\ufffd'));
}

/** Evaluates one compiled policy. An evaluation that traps or runs too long fails alone. */
export class Engine {
  #evaluate: Evaluate | undefined;
  #waiting: Job[] = [];

  constructor(
    private readonly module: WebAssembly.Module,
    private readonly data: object,
    private readonly options: EngineOptions,
  ) {
    this.#evaluate = instantiate(module, data);
  }

  evaluate(input: { now: string }): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const job = { inputJson: toJson(input), now: input.now, resolve, reject };
      if (this.options.trusted && job.inputJson.length <= SMALL_INPUT_CHARACTERS)
        void letOthersCatchUp().then(() => this.#run(job));
      // Starting a watchdog costs more than an evaluation, so calls that arrive together share one.
      else if (this.#waiting.push(job) === 1) setImmediate(() => this.#runWaiting());
    });
  }

  #run(job: Job): void {
    try {
      this.#evaluate ??= instantiate(this.module, this.data);
      job.resolve(this.#evaluate(job.inputJson, job.now));
    } catch (error) {
      this.#fail(job, messageOf(error));
    }
  }

  #runWaiting(): void {
    const jobs = this.#waiting;
    const deadlineMs = this.options.deadlineMs ?? EVALUATION_DEADLINE_MS;
    const started = performance.now();
    let done = 0;
    try {
      interruptAfter(deadlineMs, () => {
        // No job starts late, so whichever is running at the deadline has had nearly all of it.
        for (const job of jobs) {
          if (done > 0 && performance.now() - started > deadlineMs / 20) return;
          this.#run(job);
          done += 1;
        }
      });
    } catch (error) {
      const job = jobs[done++];
      if (job) this.#fail(job, messageOf(error));
    }
    this.#waiting = jobs.slice(done);
    if (this.#waiting.length > 0) setImmediate(() => this.#runWaiting());
  }

  #fail(job: Job, problem: string): void {
    // The instance was stopped midway, so its memory cannot be trusted. The next evaluation starts a new one.
    this.#evaluate = undefined;
    job.reject(new HookgateError('plugin_failed', `The policy could not be evaluated: ${problem}`));
  }
}
