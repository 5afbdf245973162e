// The example's alert rules and scrape configuration, by Prometheus's own checker and against a real server.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { ensurePromtool } from '../../scripts/programs.ts';
import { mintid } from '../support/cli.js';
import { scratchFolder, startServer } from '../support/server.js';

const folder = scratchFolder();
cpSync(join(import.meta.dirname, '../../examples/service'), folder, { recursive: true });
const read = (name) => readFileSync(join(folder, name), 'utf8');
const RULES = read('alerts.yml');

function promtool(...args) {
  const { path, env } = ensurePromtool();
  const { status, stdout, stderr } = spawnSync(path, args, { cwd: folder, env: { ...process.env, ...env } });
  assert.equal(status, 0, `${stdout}${stderr}`);
}

test('promtool accepts the rules and the scrape configuration', () => {
  writeFileSync(join(folder, 'mintid.token'), 'a-token\n');
  promtool('check', 'rules', 'alerts.yml');
  promtool('check', 'config', 'prometheus.yml');
});

/** A little over a day, which is as far back as a rule looks. The clock starts at 0. */
const MINUTES = 1_560;
const STEP_MINUTES = 4;
const STEPS = MINUTES / STEP_MINUTES;
const steady = (value) => `${value}+0x${STEPS}`;
const [WEST, EAST] = ['weur', 'enam'].map((region) => `{source="events",region="${region}"}`);
const ONLINE = '{source="events",pool="online"}';

/** Each figure is near the edge of its rule. */
const HEALTHY = {
  'up{job="mintid"}': 1,
  'mintid_source_up{source="events"}': 1,
  'mintid_source_paused{source="events"}': 0,
  'mintid_source_paused{source="orders"}': 0,
  'mintid_stripe_serving{source="orders",stripe="0"}': 1,
  [`mintid_region_up${WEST}`]: 1,
  [`mintid_region_up${EAST}`]: 1,
  'mintid_region_up{source="events",region=""}': 1,
  [`mintid_region_leases_total${WEST}`]: `0+20x${STEPS}`,
  [`mintid_region_leases_total${EAST}`]: `0+20x${STEPS}`,
  'mintid_day_used_ratio{source="orders"}': 0.79,
  'mintid_source_spent_ratio{source="orders"}': 0.79,
  'mintid_source_spent_ratio{source="events"}': 0.9,
  'mintid_layout_end_timestamp_seconds{source="events"}': 7e7,
  [`mintid_workers${ONLINE}`]: 100,
  [`mintid_workers_in_use${ONLINE}`]: 50,
  'mintid_workers{source="events",pool="offline"}': 0,
  'mintid_workers_in_use{source="events",pool="offline"}': 0,
  [`mintid_workers_wait_until_timestamp_seconds${ONLINE}`]: 60,
  mintid_journal_up: 1,
  mintid_journal_complete: 1,
  'mintid_journal_behind{source="orders"}': 0,
  'mintid_register_bytes{source="invoices",stripe="0"}': 7e9,
};

const [STOPPED_COUNTING, BLIP] = [`0+20x99 2000+0x${STEPS - 100}`, `1+0x${STEPS - 1} 0`];
const NO_REGION = { [`mintid_region_up${WEST}`]: 0, [`mintid_region_up${EAST}`]: 0 };
const NO_STRIPE = { 'mintid_stripe_serving{source="orders",stripe="0"}': 0 };

/** What differs from a healthy server, and all the alerts that it must raise. */
const CASES = [
  [{}],
  [{ 'up{job="mintid"}': BLIP, mintid_journal_up: BLIP, [`mintid_region_up${WEST}`]: BLIP }],
  [{ 'up{job="mintid"}': 0 }, 'Down'],
  [{ 'mintid_source_up{source="events"}': 0 }, 'SourceDown'],
  [NO_STRIPE, 'StripeNotServing'],
  [{ ...NO_STRIPE, 'mintid_source_paused{source="orders"}': 1 }, 'SourcePaused'],
  [{ [`mintid_region_up${WEST}`]: 0 }, 'RegionDown'],
  [NO_REGION, 'RegionDown', 'AllRegionsDown'],
  [{ ...NO_REGION, 'mintid_source_paused{source="events"}': 1 }, 'SourcePaused'],
  [{ [`mintid_region_leases_total${WEST}`]: STOPPED_COUNTING }, 'RegionUnused'],
  [Object.fromEntries([WEST, EAST].map((labels) => [`mintid_region_leases_total${labels}`, STOPPED_COUNTING]))],
  [{ 'mintid_day_used_ratio{source="orders"}': 0.81 }, 'DailyCapNear'],
  [{ 'mintid_day_used_ratio{source="orders"}': 1 }, 'DailyCapNear', 'DailyCapReached'],
  [{ 'mintid_source_spent_ratio{source="orders"}': 0.81 }, 'SourceRunningOut'],
  [{ 'mintid_layout_end_timestamp_seconds{source="events"}': 6e7 }, 'LayoutEnding'],
  [{ [`mintid_workers_in_use${ONLINE}`]: 51 }, 'WorkersRunningOut'],
  [{ [`mintid_workers_wait_until_timestamp_seconds${ONLINE}`]: 1e6 }, 'WorkersWaiting'],
  [{ mintid_journal_up: 0, mintid_journal_complete: 0 }, 'JournalDown'],
  [{ mintid_journal_complete: 0 }, 'JournalIncomplete'],
  [{ 'mintid_journal_behind{source="orders"}': 1 }, 'JournalBehind'],
  [{ 'mintid_register_bytes{source="invoices",stripe="0"}': 9e9 }, 'RegisterLarge'],
];

test('each alert fires for its own cause, and for no other', () => {
  const tests = CASES.map(([changes, ...alerts]) => ({
    interval: `${STEP_MINUTES}m`,
    input_series: Object.entries({ ...HEALTHY, ...changes }).map(([series, values]) => ({
      series,
      values: typeof values === 'number' ? steady(values) : values,
    })),
    promql_expr_test: [
      {
        expr: 'max by (alertname) (ALERTS{alertstate="firing"})',
        eval_time: `${MINUTES}m`,
        exp_samples: alerts.map((name) => ({ labels: `{alertname="Mintid${name}"}`, value: 1 })),
      },
    ],
  }));
  const file = { rule_files: ['alerts.yml'], evaluation_interval: `${STEP_MINUTES}m`, tests };
  writeFileSync(join(folder, 'cases.yml'), JSON.stringify(file));
  promtool('test', 'rules', 'cases.yml');
  assert.deepEqual(new Set(CASES.flatMap(([, ...alerts]) => alerts)), new Set(RULES.match(/(?<=alert: Mintid)\w+/g)));
});

test("with the example's token, a server gives every metric that the rules name, with the same labels", async (t) => {
  const server = await startServer(t);
  await server.define('events', { kind: 'snowflake', regions: ['enam', 'weur'] });
  await server.define('orders', { kind: 'sequence', maxPerDay: '1000000' });
  await server.define('invoices', { kind: 'series' });
  const [, command] = /mintid (token .*) >/.exec(read('prometheus.yml'));
  const token = (await mintid(server, command.replaceAll("'", '').split(' '))).stdout.trim();
  const { status, text } = await server.request('GET', '/metrics', { token });
  assert.equal(status, 200, text);

  const shapeOf = (series) => [/^\w+/.exec(series)[0], ...(series.match(/\w+(?==")/g) ?? []).sort()].join(' ');
  const served = new Set(text.match(/^mintid_.*/gm).map(shapeOf));
  for (const name of RULES.match(/mintid_\w+/g)) {
    const tested = Object.keys(HEALTHY).find((series) => series.split('{')[0] === name);
    assert.ok(served.has(shapeOf(tested)), `${tested} is not served`);
  }
});
