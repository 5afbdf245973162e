// A writer that races others for the numbers of one counter. As a process: writer.js FOLDER KEY COUNT
import { folderStore } from '../../pkg/src/journal/folder.ts';

/** Raises the counter until it has been told `count` times that it has. An error leaves it in doubt. */
export async function takeNumbers(store, key, count) {
  const result = { numbers: [], refusals: 0, doubts: 0 };
  while (result.numbers.length < count) {
    const { body = 0, version } = (await store.get(key)) ?? {};
    const number = Number(body) + 1;
    try {
      if (await store.put(key, `${number}`, version)) result.numbers.push(number);
      else result.refusals++;
    } catch (error) {
      if (!/at the same time/.test(error.message)) throw error;
      result.doubts++;
    }
  }
  return result;
}

if (process.argv[1] === import.meta.filename) {
  const [root, key, count] = process.argv.slice(2);
  console.log(JSON.stringify(await takeNumbers(folderStore(root), key, Number(count))));
}
