import { isIPv6 } from 'node:net';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type Admin, connectAdmin } from '../admin/client.ts';
import type { Definition } from '../admin/sources.ts';
import { type Command, parseInteger, parseOptions, UsageError } from './command.ts';
import { checkpoint } from './serve/checkpoint.ts';
import { DEMO_SOURCES, isLoopback } from './serve/demo.ts';
import { createFolder, makePrivate } from './serve/folder.ts';
import { lockFolder } from './serve/lock.ts';
import { loadSecrets, SECRETS_FILE } from './serve/secrets.ts';
import { findCopy, keepStamping, stamp } from './serve/stamp.ts';
import { supervise } from './serve/supervise.ts';

const PASSED_ON = ['MINTID_PAUSED', 'MINTID_TOKEN_KEY_SECONDARY', 'MINTID_TOKEN_AUDIENCE'];
/** How often a server that runs on a copy is asked whether it has been restored. */
const RESTORED_POLL_MS = 200;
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

function copyNotice(data: string, at: number): string {
  return `mintid: minting is paused, because ${data} is a copy of a folder from ${new Date(at).toISOString()}.
  If a server may have gone on after that, run:           mintid restore
  If you only moved the folder while it was stopped, run: mintid restore --moved`;
}

export const serve: Command = {
  usage: '[--port 8787] [--host 127.0.0.1] [--data .mintid] [--demo]',
  summary: 'Runs the server on workerd',
  details: [
    'State is kept in the --data folder, which one server uses at a time. --port 0 takes any free port.',
    'On a copy of that folder, the server starts paused and waits for mintid restore.',
    `MINTID_ADMIN_TOKEN and MINTID_TOKEN_KEY come from the environment, else from ${SECRETS_FILE} there, made on first need.`,
    '--demo, on loopback only, defines demo sources and gives the web page a token for those. Its folder is .mintid-demo.',
  ].join('\n'),
  async run(args) {
    const { values } = parseOptions(args, {
      port: { type: 'string', default: '8787' },
      host: { type: 'string', default: '127.0.0.1' },
      data: { type: 'string' },
      demo: { type: 'boolean', default: false },
    });
    const port = parseInteger('--port', values.port, 0, 65_535);
    const host = isIPv6(values.host) ? `[${values.host}]` : values.host;
    if (values.demo && !isLoopback(host))
      throw new UsageError('--demo hands out tokens, so it needs a loopback --host');

    const data = resolve(values.data ?? (values.demo ? '.mintid-demo' : '.mintid'));
    createFolder(data);
    const lock = await lockFolder(data);
    makePrivate(data);
    const secrets = loadSecrets(data);
    const copy = findCopy(data);
    // An operator who starts a copy with MINTID_PAUSED knows what it is, and may raise its marks by hand.
    const awaitsRestore = copy !== undefined && !process.env.MINTID_PAUSED;
    if (!awaitsRestore) stamp(data);
    const passedOn = PASSED_ON.flatMap((name) => (process.env[name] ? [[name, process.env[name]]] : []));
    const server = await supervise({
      host,
      port,
      data,
      modules: { 'index.js': packaged('worker/index.js'), 'index_bg.wasm': packaged('worker/index_bg.wasm') },
      variables: {
        ...secrets,
        ...Object.fromEntries(passedOn),
        ...(values.demo && { MINTID_DEMO: 'on' }),
        ...(copy && { MINTID_COPY: copy.id }),
      },
      page: { module: packaged('serve-page.js'), folder: packaged('www') },
      keepOpen: lock,
    });
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, server.stop);

    const url = `http://${host}:${server.port}`;
    const ownUrl = url.replace('//*:', '//127.0.0.1:');
    const admin = () => connectAdmin({ url: ownUrl, token: secrets.MINTID_ADMIN_TOKEN });
    const isRestored = async () => !awaitsRestore || (await admin().recovery.state()).copiedAt === null;
    const stopStamping = keepStamping(data, isRestored, RESTORED_POLL_MS);
    try {
      const isKept = !process.env.MINTID_ADMIN_TOKEN;
      if (values.demo) await defineDemoSources(admin());
      if (awaitsRestore) console.error(copyNotice(data, copy.at));
      console.log(`mintid is listening on ${url}, with its state in ${data}`);
      // A demo is watched by a person, and other output may go to a log.
      if (values.demo) console.log(greeting(url, isKept ? secrets.MINTID_ADMIN_TOKEN : 'that of MINTID_ADMIN_TOKEN'));
      else if (isKept) console.log(`The admin token is in ${join(data, SECRETS_FILE)}`);
      await server.ended;
      await checkpoint(data);
    } finally {
      server.stop();
      stopStamping();
      setTimeout(() => process.exit(), FLUSH_MS).unref();
    }
  },
};
