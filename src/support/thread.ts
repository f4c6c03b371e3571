import { parentPort, Worker } from 'node:worker_threads';
import { HookgateError, messageOf } from '../errors.js';
import { packageFile } from '../package.js';

type Request = [id: number, method: string, args: unknown[]];
type Reply = [id: number, value: unknown, failure?: string];
type Method<Service, Name extends keyof Service> = Extract<Service[Name], (...args: never[]) => unknown>;

/** Calls the methods of a service in a worker thread. The thread starts on demand, and again if it dies. */
export class Thread<Service> {
  private worker?: Worker;
  private nextId = 0;
  private readonly waiting = new Map<number, { resolve(value: unknown): void; reject(error: Error): void }>();

  constructor(
    private readonly entry: string,
    private readonly workerData: unknown,
  ) {}

  get isRunning(): boolean {
    return this.worker !== undefined;
  }

  call<Name extends keyof Service & string>(
    method: Name,
    ...args: Parameters<Method<Service, Name>>
  ): Promise<Awaited<ReturnType<Method<Service, Name>>>> {
    return new Promise((resolve, reject) => {
      const id = this.nextId++;
      (this.worker ??= this.start()).postMessage([id, method, args] satisfies Request);
      this.waiting.set(id, { resolve, reject });
    });
  }

  async stop(): Promise<void> {
    await this.worker?.terminate();
  }

  private start(): Worker {
    // The parent's own flags, such as `--input-type`, can be wrong for a worker.
    const worker = new Worker(packageFile('dist', this.entry), { workerData: this.workerData, execArgv: [] });
    let cause = 'The gateway is stopping.';
    worker.on('message', ([id, value, failure]: Reply) => {
      if (failure === undefined) this.waiting.get(id)?.resolve(value);
      else this.waiting.get(id)?.reject(new HookgateError('unavailable', failure));
      this.waiting.delete(id);
    });
    worker.on('error', (error) => (cause = messageOf(error)));
    worker.on('exit', () => {
      this.worker = undefined;
      for (const call of this.waiting.values()) call.reject(new HookgateError('unavailable', cause));
      this.waiting.clear();
    });
    return worker;
  }
}

/** The worker's side of a `Thread`. */
export function serve(service: object): void {
  async function answer([id, method, args]: Request): Promise<Reply> {
    try {
      return [id, await Reflect.apply(service[method as keyof object], service, args)];
    } catch (error) {
      return [id, undefined, messageOf(error)];
    }
  }
  parentPort?.on(
    'message',
    (request: Request) => void answer(request).then((reply) => parentPort?.postMessage(reply)),
  );
}
