import { batches } from '../../admin/batches.ts';
import { type Send, sender } from '../../admin/routes.ts';
import { Server } from '../../client/http.ts';
import { explain, PATIENCE_MS } from '../remote.ts';
import { startWorkerd, type WorkerdOptions } from './workerd.ts';

const KEYS_AT_ONCE = 32;

export const senderTo = (url: string, token: string): Send => sender(new Server({ url, token }), PATIENCE_MS);

/**
 * Brings the ceilings down to the marks, so that the next start leaves no gap. A caller would raise them again, and
 * workerd cannot stop listening. So the same boot goes on for a moment, on a port that nobody knows.
 */
export async function closeJournal(lastRun: WorkerdOptions, token: string, keys: Set<string>): Promise<void> {
  const workerd = await startWorkerd({ ...lastRun, host: '127.0.0.1', port: 0 });
  const send = senderTo(`http://127.0.0.1:${workerd.port}`, token);
  try {
    for (const batch of batches([...keys], KEYS_AT_ONCE))
      await send('POST', '/v1/journal/close', { body: { keys: batch } });
    await send('POST', '/v1/journal/stop');
  } catch (error) {
    console.error(`mintid: the journal was left open, which costs sequences a gap: ${explain(error)}`);
  } finally {
    workerd.drain();
    await workerd.exited;
  }
}
