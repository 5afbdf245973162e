// The files of the project that `mintid init` writes.
import { randomBytes } from 'node:crypto';
import manifest from '../../../../package.json' with { type: 'json' };
import { newSecrets } from '../serve/secrets.ts';
import { COMPATIBILITY_DATE } from '../serve/workerd.ts';

/** The project's copy of this package. With it, the project installs wherever this package came from. */
export const VENDORED = 'vendor/mintid';

export const STEPS = `Run the server on this machine (wrangler needs Node 22 or later):

    npm install
    npx wrangler dev

From a second terminal in that folder, define a source and mint from it:

    export MINTID_TOKEN=$(sed -n 's/^MINTID_ADMIN_TOKEN=//p' .dev.vars)
    npx mintid source define orders '{"kind":"snowflake"}'
    npx mintid next orders

Deploy it, and give it two secrets of its own, each from \`openssl rand -hex 32\`:

    npx wrangler deploy
    npx wrangler secret put MINTID_ADMIN_TOKEN
    npx wrangler secret put MINTID_TOKEN_KEY`;

const README = `# A mintid server

${STEPS}

\`mintid\` talks to the deployment once \`MINTID_URL\` is its address and \`MINTID_TOKEN\` its admin token.

\`${VENDORED}\` is mintid ${manifest.version}; commit it. To upgrade, put a newer tarball in its place, run
\`npm install ./vendor/mintid-VERSION.tgz\`, and deploy.
`;

const wranglerConfig = (name: string) => `name = "${name}"
main = "worker.js"
compatibility_date = "${COMPATIBILITY_DATE}"

assets = { directory = "node_modules/mintid/pkg/dist/www" }
durable_objects = { bindings = [{ name = "COORDINATOR", class_name = "Coordinator" }] }
migrations = [{ tag = "v1", new_sqlite_classes = ["Coordinator"] }]

# The journal, from which a Worker that is lost or renamed is restored. Keep its name when you rename the Worker.
# wrangler creates the database at the first deploy.
d1_databases = [{ binding = "MINTID_JOURNAL", database_name = "mintid-journal-${randomBytes(4).toString('hex')}" }]

# Query strings stay out of the log, because Tinyid's clients put their token there.
observability = { enabled = true, redact_query_string = true }
`;

const json = (value: unknown) => `${JSON.stringify(value, null, 2)}\n`;

export function projectFiles(workerName: string): Record<string, string> {
  // A package manager would build a folder that has these.
  const { scripts: _, devDependencies, ...built } = manifest;
  const secrets = Object.entries(newSecrets()).map(([name, secret]) => `${name}=${secret}\n`);
  return {
    'package.json': json({
      private: true,
      type: 'module',
      scripts: { dev: 'wrangler dev', deploy: 'wrangler deploy' },
      dependencies: { mintid: `file:${VENDORED}` },
      devDependencies: { wrangler: devDependencies.wrangler },
    }),
    'wrangler.toml': wranglerConfig(workerName),
    'worker.js': "export { Coordinator, default } from 'mintid/worker';\n",
    '.dev.vars': `# Secrets for wrangler dev. They are never deployed.\n${secrets.join('')}`,
    '.gitignore': 'node_modules/\n.wrangler/\n.dev.vars\n',
    'README.md': README,
    [`${VENDORED}/package.json`]: json(built),
  };
}
