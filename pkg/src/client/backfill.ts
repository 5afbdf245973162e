import { checkOptions, checkTime } from '../arguments.ts';
import { MintError } from '../error.ts';
import { type Listener, listen } from '../formats/reseed.ts';
import { Host } from './host.ts';
import type { BackfillOptions, Past } from './ids.ts';
import { leaseModule } from './module.ts';
import { checkName } from './name.ts';
import { checkTimeout } from './timers.ts';
import type { Transport } from './transport.ts';

export async function backfill(transport: Transport, source: string, options?: BackfillOptions): Promise<Past> {
  const { timeoutMs } = checkOptions(options);
  checkTimeout(timeoutMs);
  const host = new Host(() => leaseModule().Minter.forBackfill(), { transport, source: checkName(source) });
  try {
    await host.call('open', timeoutMs);
    const past = host.minter.takePast(Date.now());
    // A copy of the process has the same lease.
    const copies: Listener & { seen?: true } = {
      notify(occasion) {
        if (occasion === 'snapshot' || occasion === 'reseed') this.seen = true;
      },
    };
    listen(copies);
    return {
      at(time) {
        if (copies.seen) throw new MintError('closed', 'the process may have been copied since; call backfill again');
        return past.at(checkTime('time', time));
      },
    };
  } finally {
    host.close();
  }
}
