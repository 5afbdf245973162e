// What a server tells its journal as it starts and as it stops.
import { batches } from '../../admin/batches.ts';
import type { Admin } from '../../admin/client.ts';
import type { Send } from '../../admin/routes.ts';
import { sweep } from '../journal.ts';
import { clearProgress } from '../progress.ts';
import { explain } from '../remote.ts';

const KEYS_AT_ONCE = 32;

/** A server that may not use its journal still answers, since that is what `mintid restore` talks to. */
export async function joinJournal(admin: Admin, send: Send): Promise<void> {
  try {
    const { cause } = await admin.journal.health();
    if (cause) return console.error(`mintid: ${cause}`);
    await send('POST', '/v1/journal/start');
    for (const [name, cause] of await sweep(admin)) console.error(`mintid: ${name}: ${cause}`);
  } catch (error) {
    console.error(`mintid: ${explain(error)}`);
  } finally {
    clearProgress();
  }
}

/**
 * Ends the grants, and brings the ceilings down to the marks, so that the next start leaves no gap. Only the workerd that
 * granted may do that: another would have to trust the files.
 */
export async function closeJournal(send: Send, written: Set<string>): Promise<void> {
  if (written.size === 0) return;
  try {
    await send('POST', '/v1/journal/stop');
    for (const keys of batches([...written], KEYS_AT_ONCE)) await send('POST', '/v1/journal/close', { body: { keys } });
  } catch (error) {
    console.error(`mintid: the journal was left open, which costs sequences a gap: ${explain(error)}`);
  }
}
