import { ADMIN_TOKEN, scratchFolder, TOKEN_KEY } from '../support/server.js';
import { rootTool } from './support.js';

export const FREE_PORTS = ['--ip', '127.0.0.1', '--port', '0', '--inspector-port', '0'];
export const SECRETS = { MINTID_ADMIN_TOKEN: ADMIN_TOKEN, MINTID_TOKEN_KEY: TOKEN_KEY };

/** Runs `wrangler dev` in a project, with these variables, and with no earlier state unless `state` has it. */
export function wranglerDev(context, project, variables, { state = scratchFolder(), flags = [] } = {}) {
  const vars = Object.entries(variables).flatMap(([name, value]) => ['--var', `${name}:${value}`]);
  const all = ['dev', ...FREE_PORTS, '--persist-to', state, ...vars, ...flags];
  return project.serve(context, 'Ready on', rootTool('wrangler'), all);
}
