import { requestScoped } from 'runtime:host';
import { checkInteger, checkKnownOptions, invalid } from '../arguments.ts';
import type { MintError } from '../error.ts';
import { backfill } from './backfill.ts';
import { Host } from './host.ts';
import type { Client, Ids, OpenOptions } from './ids.ts';
import { LeasedIds } from './leased.ts';
import { leaseModule } from './module.ts';
import { checkName } from './name.ts';
import { openOffline, type Reserve } from './offline/open.ts';
import { openSeries } from './series.ts';
import { checkTimeout } from './timers.ts';
import type { Transport } from './transport.ts';

/** A client of whichever coordinator `transport` reaches. */
export function createClient(transport: Transport): Client {
  // A Worker opens a source in each request. All of them share one minter, and so take one worker ID.
  const hosts = new Map<string, Host>();
  const reserves = new Map<string, Reserve>();
  const series = new Map<string, Host>();

  async function open(source: string, options?: OpenOptions): Promise<Ids> {
    const given = checkKnownOptions(options, 'timeoutMs', 'keepWarm', 'ready', 'offline', 'onError');
    const { timeoutMs, keepWarm = false, ready = 0, offline, onError } = given;
    checkTimeout(timeoutMs);
    checkInteger('ready', ready, 0, 1_000_000);
    if (typeof keepWarm !== 'boolean') throw invalid('keepWarm must be true or false');
    if (onError !== undefined && typeof onError !== 'function') throw invalid('onError must be a function');
    const settings = { timeoutMs, keepWarm, ready, onError };
    if (offline !== undefined) return openOffline(transport, reserves, source, offline, settings);

    const key = ready ? `${source} ${ready}` : source;
    let host = hosts.get(key);
    if (!host) {
      checkName(source);
      const create = () => new (leaseModule().Minter)(requestScoped, keepWarm, ready, null, null, null, false);
      host = new Host(create, { transport, source });
      if (requestScoped) hosts.set(key, host);
    }
    host.onError = onError ?? host.onError;
    const ids = new LeasedIds(host, timeoutMs, requestScoped);
    try {
      if (!host.minter.isOpen(Date.now())) await host.call('open', timeoutMs);
      return ids;
    } catch (error) {
      ids.close();
      // What it knows of an outage spares the next request its wait.
      if ((error as MintError).code !== 'unavailable') hosts.delete(key);
      throw error;
    }
  }

  return {
    open,
    series: (source, options) => openSeries(transport, series, source, options),
    backfill: (source, options) => backfill(transport, source, options),
  } as Client;
}
