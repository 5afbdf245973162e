// The server under wrangler: as `mintid init` writes it for someone who has only the tarball, and from the checkout.
import assert from 'node:assert/strict';
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { parseEnv } from 'node:util';
import { assertRising } from '../support/checks.js';
import { ADMIN_TOKEN, Api, CLI } from '../support/server.js';
import { Project, ROOT, rootTool, tarball } from './support.js';
import { FREE_PORTS, SECRETS, wranglerDev } from './wrangler.js';

const WWW = join(ROOT, 'pkg/dist/www');

async function assertServes(url, token) {
  const api = new Api(url);
  await api.ok('PUT', '/v1/sources/numbers', { kind: 'sequence' }, token);
  const numbers = await api.open('numbers', {}, { token });
  assert.deepEqual([...(await numbers.take(3))], [1n, 2n, 3n]);
  numbers.close();

  const page = await fetch(url);
  assert.equal(await page.text(), readFileSync(join(WWW, 'index.html'), 'utf8'));
  assert.match(page.headers.get('content-security-policy'), /'wasm-unsafe-eval'/);
}

function assertDeployable({ output }) {
  assert.match(output, /env\.COORDINATOR \(Coordinator\) +Durable Object/);
  assert.match(output, /env\.MINTID_JOURNAL \(mintid-journal[\w-]*\) +D1 Database/);
  assert.match(output, /Read [1-9]\d* files? from the assets directory/);
  assert.doesNotMatch(output, /warning/i);
}

test('the steps that init prints work as printed, with only the tarball', async (t) => {
  const home = new Project();
  const name = "Ann's IDs";
  const cache = { npm_config_cache: home.path('cache') };
  const { stdout } = await home.run(
    'npx',
    ['--yes', '--offline', '--package', await tarball(), 'mintid', 'init', name],
    cache,
  );
  rmSync(home.path('cache'), { recursive: true });
  const blocks = stdout.match(/(^ {4}.*\n)+/gm).map((block) => block.trim().split(/\n */));
  const [[enter], [install, dev], mint, [deploy]] = blocks;
  const inProject = (...lines) => ['-ec', [enter, ...lines].join('\n')];
  const secrets = parseEnv(home.read(`${name}/.dev.vars`));

  await home.run('sh', inProject(install));
  const { url } = await home.serve(t, 'Ready on', 'sh', inProject(`${dev} ${FREE_PORTS.join(' ')}`));
  const minted = await home.run('sh', inProject(...mint, mint.at(-1)), { MINTID_URL: url });
  const ids = minted.stdout.match(/^\d+$/gm).map(BigInt);
  assert.equal(ids.length, 2);
  assertRising(ids);
  await assertServes(url, secrets.MINTID_ADMIN_TOKEN);
  assertDeployable(await home.run('sh', inProject(`${deploy} --dry-run`)));

  await t.test('its secrets are private, and stay out of git', async () => {
    assert.equal(statSync(home.path(name, '.dev.vars')).mode & 0o777, 0o600);
    const tracked = await home.run('sh', inProject('git init -q', 'git add .', 'git grep --cached -h ""'));
    assert.match(tracked.stdout, /class_name = "Coordinator"/);
    for (const secret of Object.values(secrets)) assert.ok(!(stdout + tracked.stdout).includes(secret));
  });

  await t.test('it takes a newer tarball', async () => {
    const upgrade = `cp '${await tarball()}' vendor/new.tgz && rm -r vendor/mintid && npm install ./vendor/new.tgz`;
    assertDeployable(await home.run('sh', inProject(upgrade, `${deploy} --dry-run`)));
  });
});

test('init overwrites nothing, and then writes nothing', async () => {
  for (const name of ['package.json', '.dev.vars', 'README.md', 'vendor/mintid']) {
    const project = new Project();
    mkdirSync(project.path('vendor'));
    project.write(name, 'mine');
    const { status, output } = await project.attempt('node', [CLI, 'init', '.']);
    assert.deepEqual([status, output], [1, `mintid: . already has ${name}, so nothing was written\n`]);
    assert.deepEqual(readdirSync(project.folder, { recursive: true }).sort(), [name, 'vendor'].sort());
    assert.equal(project.read(name), 'mine');
  }
});

test('init needs one folder, which may hold other files', async () => {
  const project = new Project();
  project.write('notes', 'mine');
  const init = (...args) => project.attempt('node', [CLI, 'init', ...args]);
  for (const args of [[], [' '], ['a', 'b'], ['--force', 'a']]) assert.equal((await init(...args)).status, 2);
  assert.match((await init('notes')).output, /notes is a file/);
  assert.deepEqual(readdirSync(project.folder), ['notes']);

  for (const folder of ['.', 'a/b']) assert.equal((await init(folder)).status, 0);
  assert.notEqual(project.read('.dev.vars'), project.read('a/b/.dev.vars'));
});

test("the checkout's wrangler.toml serves, and deploys", async (t) => {
  // Without its build step, which would rewrite the files that other tests are reading.
  const [config, buildStep] = [
    new Project(ROOT).read('wrangler.toml'),
    /^\[build\]\ncommand = "npm run build"\n(.+\n)*/m,
  ];
  assert.match(config, buildStep);
  const checkout = new Project();
  checkout.write('wrangler.toml', config.replace(buildStep, ''));
  cpSync(join(ROOT, 'pkg/dist'), checkout.path('pkg/dist'), { recursive: true });
  assertDeployable(await checkout.run(rootTool('wrangler'), ['deploy', '--dry-run']));
  await assertServes((await wranglerDev(t, checkout, SECRETS)).url, ADMIN_TOKEN);
});
