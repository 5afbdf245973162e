import { randomUUID } from 'node:crypto';
import { startWorkerd, type WorkerdOptions } from './workerd.ts';

/** A server that ends again and again is left to whatever started it. */
const MAX_ENDS = 10;
const WITHIN_MS = 10_000;
/** An object that is awake has three files open. This leaves over half of the limit for connections. */
const FILES_PER_OBJECT = 8;
const MAX_AWAKE = 10_000;

export interface Supervised {
  port: number;
  /** Resolves after `stop`, and rejects if workerd cannot be kept running. */
  ended: Promise<void>;
  stop(): void;
  /** Ends workerd at once, and has `ended` reject. */
  fail(error: Error): void;
}

/** Node has raised it as far as it may, and workerd inherits that. Windows has no such limit. */
function openFileLimit(): number {
  // Or else the report would look up the name of each socket's peer.
  const report = Object.assign(process.report, { excludeNetwork: true }).getReport();
  return Number(Object(report).userLimits?.open_files?.soft) || Infinity;
}

/** At the limit workerd refuses connections, or ends. Either way the operator must hear which limit it is. */
function fileLimitWatcher(fileLimit: number): (line: string) => void {
  let toldAt = -Infinity;
  return (line) => {
    if (!/too many open files/i.test(line) || performance.now() - toldAt < WITHIN_MS) return;
    toldAt = performance.now();
    console.error(
      `mintid: workerd reached its limit of ${fileLimit} open files; raise that with ulimit -n, or with LimitNOFILE in systemd`,
    );
  };
}

/** Runs workerd, and starts it again on the same port whenever it ends. `prepare` gives the options for each boot. */
export async function supervise(prepare: (boot: string) => WorkerdOptions): Promise<Supervised> {
  const fileLimit = openFileLimit();
  const maxAwake = Math.min(Math.floor(fileLimit / FILES_PER_OBJECT), MAX_AWAKE);
  const onError = fileLimitWatcher(fileLimit);
  const nextBoot = (): WorkerdOptions => {
    const given = prepare(randomUUID());
    return { ...given, variables: { ...given.variables, MINTID_MAX_AWAKE: String(maxAwake) }, onError };
  };
  let workerd = await startWorkerd(nextBoot());
  const { port } = workerd;
  let isStopping = false;
  let failure: Error | undefined;

  async function keepRunning(): Promise<void> {
    for (let ends: number[] = []; ; ) {
      const status = await workerd.exited;
      if (failure) throw failure;
      if (isStopping) return;
      const cause = `workerd ended${status === null ? ' by a signal' : ` with status ${status}`}`;
      ends = [...ends.filter((at) => performance.now() - at < WITHIN_MS), performance.now()];
      if (ends.length >= MAX_ENDS) throw new Error(`${cause}, and it has ended ${MAX_ENDS} times in ten seconds`);
      console.error(`mintid: ${cause}. Starting it again`);
      workerd = await startWorkerd({ ...nextBoot(), port });
      if (isStopping || failure) workerd.stop();
    }
  }

  return {
    port,
    ended: keepRunning(),
    stop() {
      isStopping = true;
      workerd.drain();
    },
    fail(error) {
      failure = error;
      workerd.stop();
    },
  };
}
