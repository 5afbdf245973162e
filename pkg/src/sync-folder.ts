import { open } from 'node:fs/promises';

/** Makes a folder's new names durable. Windows cannot be asked to: it refuses to flush a folder. */
export async function syncFolder(path: string): Promise<void> {
  if (process.platform === 'win32') return;
  const folder = await open(path);
  await folder.sync().finally(() => folder.close());
}
