// The package through each bundler, and through none, with no plugin or setting.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { cpSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { after, test } from 'node:test';
import { launchChromium } from '../../scripts/chromium.ts';
import { freePort } from '../../scripts/postgres.ts';
import { startServer } from '../support/server.js';
import { assertMinted, consumer, leasing, rootTool, TOOLS, tool } from './support.js';

const project = await consumer('common', 'page');
const { connection, assertLeased } = await leasing(await startServer({ after }));
const browser = await launchChromium();
after(() => browser.close());

/** The JSON that a page puts into its `<output>`. */
async function outputOf(url) {
  const page = await browser.newPage();
  page.setDefaultTimeout(120_000);
  try {
    const failed = new Promise((_, reject) => page.on('pageerror', reject));
    const shown = page.goto(`${url}?${new URLSearchParams(connection)}`).then((response) => {
      assert.equal(response.status(), 200);
      return page.locator('output:not(:empty)').textContent();
    });
    return JSON.parse(await Promise.race([failed, shown]));
  } finally {
    await page.close();
  }
}

async function assertPage(url) {
  const output = await outputOf(url);
  assertMinted(output.minted, { isWorker: output.isEdge });
  assertLeased(output.leased);
  return output;
}

/** Serves a folder of the project, and gives the address of one file in it. */
async function served(t, folder, { file = 'index.html', headers } = {}) {
  const server = createServer(({ url }, response) => {
    const { pathname } = new URL(url, 'http://localhost');
    const body = readFileSync(project.path(folder, pathname));
    response.writeHead(200, { 'content-type': pathname.endsWith('.js') ? 'text/javascript' : 'text/html', ...headers });
    response.end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close());
  return `http://127.0.0.1:${server.address().port}/${file}`;
}

/** Checks the page, with the `main.js` that a bundler has written to `folder`. */
async function assertBundle(t, folder, headers) {
  cpSync(project.path('index.html'), project.path(folder, 'index.html'));
  await assertPage(await served(t, folder, { headers }));
}

test('Vite, in dev', async (t) => {
  const args = ['--host', '127.0.0.1', '--port', await freePort()];
  await assertPage((await project.serve(t, 'Local', tool('vite'), args)).url);
});

test('Vite, built', async (t) => {
  const { output } = await project.run(tool('vite'), ['build']);
  // The page takes in the whole package, which as hex is over the size at which Vite suggests splitting a chunk.
  assert.doesNotMatch(output, /\bwarn(?!ing via build\.chunkSize)|externalized/i);
  await assertPage(await served(t, 'dist'));
});

test('webpack', async (t) => {
  await project.run(tool('webpack'), ['./main.js', '--mode=production', '--output-path=webpack']);
  await assertBundle(t, 'webpack');
});

test('esbuild', async (t) => {
  await project.run(rootTool('esbuild'), ['main.js', '--bundle', '--minify', '--outdir=esbuild']);
  await assertBundle(t, 'esbuild');
});

test('a bundler takes the browser build for require() too', async (t) => {
  await project.run(rootTool('esbuild'), [
    'main.js',
    '--bundle',
    '--packages=external',
    '--format=cjs',
    '--outfile=main.cjs',
  ]);
  await project.run(rootTool('esbuild'), ['main.cjs', '--bundle', '--outfile=required/main.js']);
  await assertBundle(t, 'required');
});

test('esbuild, for Node', async () => {
  project.write('cli.js', "import { mint } from './mint.js'; console.log(JSON.stringify(mint()));");
  for (const [format, file] of Object.entries({ cjs: 'node/cli.cjs', esm: 'node/cli.mjs' })) {
    const args = ['cli.js', '--bundle', '--platform=node', `--format=${format}`, `--outfile=${file}`];
    await project.run(rootTool('esbuild'), args);
    assertMinted(JSON.parse((await project.run('node', [file])).stdout));
  }
});

const DIST = './node_modules/mintid/pkg/dist';
const pageWith = (scripts) => project.read('index.html').replace(/<script.*/, () => scripts);

test('a module script tag, with an import map', async (t) => {
  const inline = (name) => `${DIST}/inline/${name}.js`;
  const imports = { mintid: inline('index'), 'mintid/uuid': inline('uuid'), 'mintid/codes': inline('codes') };
  const map = `<script type="importmap">${JSON.stringify({ imports })}</script>`;
  project.write('mapped.html', pageWith(`${map}<script type="module" src="main.js"></script>`));
  await assertPage(await served(t, '.', { file: 'mapped.html' }));
});

test('a plain script tag', async (t) => {
  const asScript = (file) =>
    project
      .read(file)
      .replace(/^import (.*) from '(mintid.*)'/gm, (_, names, from) => `const ${names} = ${from.replace('/', '.')}`)
      .replace(/^import .*|^export /gm, '');
  project.write('plain.js', asScript('mint.js') + asScript('main.js'));
  const scripts = [`${DIST}/mintid.min.js`, `${DIST}/mintid.codes.min.js`, 'plain.js'];
  project.write('plain.html', pageWith(scripts.map((path) => `<script src="${path}"></script>`).join('')));
  const under = (policy) => served(t, '.', { file: 'plain.html', headers: { 'content-security-policy': policy } });

  await t.test('from a file', () => assertPage(`file://${project.path('plain.html')}`));
  await t.test('under a policy that allows wasm', async () => {
    await assertPage(await under("script-src 'self' 'wasm-unsafe-eval'"));
  });
  await t.test('under one that does not, it names the directive', async () => {
    await assert.rejects(outputOf(await under("script-src 'self'")), /mintid needs .*'wasm-unsafe-eval'.*mintid\/js/s);
  });
});

test('mintid/js, under a policy that allows no wasm', async (t) => {
  for (const name of ['main.js', 'mint.js']) {
    project.write(
      `js-${name}`,
      project.read(name).replaceAll("'mintid", "'mintid/js").replace('./mint.js', './js-mint.js'),
    );
  }
  await project.run(rootTool('esbuild'), ['js-main.js', '--bundle', '--minify', '--outfile=js/main.js']);
  await assertBundle(t, 'js', { 'content-security-policy': "script-src 'self'" });
});

test('Next.js', async (t) => {
  const app = await consumer('common', 'next');
  tool('next');
  // Turbopack follows no link out of a project.
  const others =
    /\/node_modules\/(@?(babel|jest|react-native|rolldown|pnpm)|hermes|metro|typescript|vite|webpack|yarn)[^/]*$/;
  const filter = (path) => !others.test(path.slice(dirname(TOOLS).length));
  cpSync(TOOLS, app.path('node_modules'), { recursive: true, verbatimSymlinks: true, filter });
  const next = join('node_modules', '.bin', 'next');
  await app.run(next, ['build']);
  const { url } = await app.serve(t, 'Local', next, ['start', '--hostname', '127.0.0.1', '--port', await freePort()]);

  await t.test('on the server', () => assertPage(`${url}/server`));
  await t.test('in the client', () => assertPage(`${url}/client`));
  await t.test('at the edge', async () => assert.ok((await assertPage(`${url}/edge`)).isEdge));
  await t.test('a prerendered page repeats its ID, as the manual warns', async () => {
    assert.equal(await outputOf(`${url}/prerendered`), await outputOf(`${url}/prerendered`));
  });
});
