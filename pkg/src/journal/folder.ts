// A journal in a folder, which several servers may share. Its one atomic step is a hard link, which fails if the name is
// taken. A key's first version is the file KEY, and its later ones are KEY~/2, KEY~/3 and so on. The highest counts.
import { createHash, randomUUID } from 'node:crypto';
import { link, mkdir, readdir, readFile, rm, unlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { syncFolder } from '../sync-folder.ts';
import type { JournalStore } from './store.ts';

/** What `step` gives, or `undefined` if it fails with this code. */
function unless<Result>(code: string, step: Promise<Result>): Promise<Result | undefined> {
  return step.catch((error) => (error.code === code ? undefined : Promise.reject(error)));
}

/** A file system may ignore letter case, so a name ends in a bit mask of its capitals. Escapes could pass 255 bytes. */
function encode(name: string): string {
  const mask = [...name].reduce((mask, char, at) => (/[A-Z]/.test(char) ? mask | (1n << BigInt(at)) : mask), 0n);
  return mask ? `${name}+${mask.toString(16)}` : name;
}

/** Other files, such as `.DS_Store`, are no keys. */
const NAME = /^([a-z\d][\w.@-]*)(?:\+[\da-f]+)?$/i;

/** With the hash, a folder that was emptied and has counted as far again has other versions. */
const versionOf = (count: number, body: string) => `${count}-${createHash('sha256').update(body).digest('base64')}`;

export async function makeFolder(path: string): Promise<void> {
  const first = await mkdir(path, { recursive: true });
  for (let made = path; first && made.length >= first.length; made = dirname(made)) await syncFolder(dirname(made));
}

/** `root` is an absolute path. */
export function folderStore(root: string): JournalStore {
  const fileOf = (key: string, count: number) =>
    join(root, key.replace(/[^/]+/g, encode) + (count > 1 ? `~/${count}` : ''));
  const laterCounts = async (key: string) =>
    ((await unless('ENOENT', readdir(dirname(fileOf(key, 2))))) ?? []).map(Number).filter((count) => count > 1);

  async function linkNew(file: string, body: string): Promise<boolean> {
    const draft = join(root, `draft-${randomUUID()}`);
    try {
      // It comes first, since it fails if the whole journal is gone.
      await writeFile(draft, body, { flush: true });
      await makeFolder(dirname(file));
      const linked = link(draft, file).then(() => syncFolder(dirname(file)));
      return (await unless('EEXIST', linked.then(Object))) !== undefined;
    } finally {
      await unless('ENOENT', unlink(draft));
    }
  }

  const get: JournalStore['get'] = async (key) => {
    const count = Math.max(1, ...(await laterCounts(key)));
    const body = await unless('ENOENT', readFile(fileOf(key, count), 'utf8'));
    // A writer may have removed that version meanwhile, and a late one may even have put another in its place.
    if ((await laterCounts(key)).some((later) => later > count)) return get(key);
    return body === undefined ? undefined : { body, version: versionOf(count, body) };
  };

  return {
    get,
    async put(key, body, replaces) {
      if (replaces && replaces !== (await get(key))?.version) return undefined;
      const count = replaces ? Number.parseInt(replaces, 10) + 1 : 1;
      if (!(await linkNew(fileOf(key, count), body))) return undefined;
      if (count > 1) {
        const counts = await laterCounts(key);
        // The name may have been free only because that version had come and gone.
        if (counts.some((later) => later > count)) throw new Error('another server wrote to it at the same time');
        for (const old of counts) if (old < count) await rm(fileOf(key, old), { force: true });
      }
      return versionOf(count, body);
    },
    async list(folder, after, limit) {
      const files = (await unless('ENOENT', readdir(fileOf(folder, 1)))) ?? [];
      const names = files.flatMap((file) => NAME.exec(file)?.[1] ?? []);
      return names
        .filter((name) => name > after)
        .sort()
        .slice(0, limit);
    },
  };
}
