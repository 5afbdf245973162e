import { isIPv6 } from 'node:net';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type Admin, connectAdmin } from '../admin/client.ts';
import { sender } from '../admin/routes.ts';
import type { Definition } from '../admin/sources.ts';
import { Server } from '../client/http.ts';
import { type Command, parseInteger, parseOptions, required, UsageError } from './command.ts';
import { PATIENCE_MS } from './remote.ts';
import { checkpoint } from './serve/checkpoint.ts';
import { DEMO_SOURCES, isLoopback } from './serve/demo.ts';
import { createFolder, makePrivate } from './serve/folder.ts';
import { isBucket } from './serve/journal.ts';
import { lockFolder } from './serve/lock.ts';
import { closeJournal, joinJournal } from './serve/membership.ts';
import { loadSecrets, SECRETS_FILE } from './serve/secrets.ts';
import { openSite } from './serve/site.ts';
import { DEFAULT_JOURNAL } from './serve/stamp.ts';
import { supervise } from './serve/supervise.ts';
import { watchFolder } from './serve/watch.ts';

const PASSED_ON = ['MINTID_PAUSED', 'MINTID_TOKEN_KEY_SECONDARY', 'MINTID_TOKEN_AUDIENCE'];
/** How long the last lines may wait for a reader. */
const FLUSH_MS = 1_000;

const packaged = (path: string) => fileURLToPath(new URL(path, import.meta.url));

async function defineDemoSources(admin: Admin): Promise<void> {
  const sources = await admin.listAll({ retired: true });
  for (const [name, definition] of Object.entries(DEMO_SOURCES)) {
    if (!sources.some((source) => source.name === name)) await admin.define(name, definition as Definition);
  }
}

function greeting(url: string, adminToken: string): string {
  return `
Mint a Snowflake over HTTP, and a UUID with no server at all:

  curl -X POST ${url}/v1/sources/demo/ids
  node --input-type=module -e "import { uuidv7 } from 'mintid'; console.log(uuidv7())"

Or open ${url} in a browser. Its console asks for the admin token: ${adminToken}
`;
}

/** A bucket's address, or an absolute path. */
function journalPlace(given: string | undefined, data: string): string {
  const place = given === undefined ? join(data, DEFAULT_JOURNAL) : required('the place after --journal', given);
  if (isBucket(place)) return place;
  // One letter is a drive on Windows.
  if (/^\w{2,}:\/|^s3:/i.test(place)) throw new UsageError('--journal must be a folder, or s3://BUCKET/PREFIX');
  if (resolve(place) === data) throw new UsageError('--journal must not be the data folder itself; leave it out');
  return resolve(place);
}

export const serve: Command = {
  usage: '[--port 8787] [--host 127.0.0.1] [--data .mintid] [--journal DIR | s3://BUCKET/PREFIX] [--demo]',
  summary: 'Runs the server on workerd',
  details: [
    'State is kept in the --data folder, which one server uses at a time. --port 0 takes any free port.',
    'The journal is in that folder too, and covers damaged files. Put it elsewhere, and it covers the loss of the folder.',
    'S3 takes AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_SESSION_TOKEN, AWS_REGION and AWS_ENDPOINT_URL.',
    'On a copy of the folder, the server starts paused and waits for mintid restore.',
    `MINTID_ADMIN_TOKEN and MINTID_TOKEN_KEY come from the environment, else from ${SECRETS_FILE} there, made on first need.`,
    '--demo, on loopback only, defines demo sources and gives the web page a token for those. Its folder is .mintid-demo.',
  ].join('\n'),
  async run(args) {
    const { values } = parseOptions(args, {
      port: { type: 'string', default: '8787' },
      host: { type: 'string', default: '127.0.0.1' },
      data: { type: 'string' },
      journal: { type: 'string' },
      demo: { type: 'boolean', default: false },
    });
    const port = parseInteger('--port', values.port, 0, 65_535);
    const host = isIPv6(values.host) ? `[${values.host}]` : values.host;
    if (values.demo && !isLoopback(host))
      throw new UsageError('--demo hands out tokens, so it needs a loopback --host');
    const data = resolve(values.data ?? (values.demo ? '.mintid-demo' : '.mintid'));
    const place = journalPlace(values.journal, data);

    createFolder(data);
    const lock = await lockFolder(data);
    makePrivate(data);
    const secrets = loadSecrets(data);
    const { stamper, journal, isCopy, noteRestored, describe } = await openSite(data, place);
    const passedOn = PASSED_ON.flatMap((name) => (process.env[name] ? [[name, process.env[name]]] : []));
    const variables = { ...secrets, ...Object.fromEntries(passedOn), ...(values.demo && { MINTID_DEMO: 'on' }) };
    const server = await supervise((boot) => {
      stamper.check();
      return {
        host,
        port,
        data,
        modules: { 'index.js': packaged('worker/index.js'), 'index_bg.wasm': packaged('worker/index_bg.wasm') },
        variables: { ...variables, MINTID_SITE: describe(boot) },
        page: { module: packaged('serve-page.js'), folder: packaged('www') },
        journal: journal.address,
        keepOpen: lock,
      };
    });

    const [url, token] = [`http://${host}:${server.port}`, secrets.MINTID_ADMIN_TOKEN];
    const ownUrl = url.replace('//*:', '//127.0.0.1:');
    const admin = connectAdmin({ url: ownUrl, token, timeoutMs: PATIENCE_MS });
    const send = sender(new Server({ url: ownUrl, token }), PATIENCE_MS);
    // npm and a terminal may each send the signal.
    new Promise((resolve) => {
      for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, resolve);
    }).then(() => closeJournal(send, journal.written).then(server.stop));
    const isRestored = async () => {
      if ((await admin.recovery.state()).copiedAt !== null) return false;
      await noteRestored();
      return true;
    };
    const stopWatching = watchFolder(stamper, isCopy ? isRestored : undefined, server.fail);
    const announce = async () => {
      const isKept = !process.env.MINTID_ADMIN_TOKEN;
      await joinJournal(admin, send);
      if (values.demo && !isCopy) await defineDemoSources(admin);
      console.log(`mintid is listening on ${url}, with its state in ${data}`);
      // A demo is watched by a person, and other output may go to a log.
      if (values.demo) console.log(greeting(url, isKept ? token : 'that of MINTID_ADMIN_TOKEN'));
      else if (isKept) console.log(`The admin token is in ${join(data, SECRETS_FILE)}`);
    };
    try {
      await Promise.all([server.ended, announce()]);
      await checkpoint(data);
    } finally {
      server.stop();
      await stopWatching();
      setTimeout(() => process.exit(), FLUSH_MS).unref();
    }
  },
};
