// The Worker with a planted bug: a series' counter is stored at once, and the register's entry a moment later.
import { Coordinator as SoundCoordinator } from './index.js';

export { default } from './index.js';

const COLUMNS = 'key, period, n, ref, text, at, subject, skipped_from, skips';

export class Coordinator extends SoundCoordinator {
  constructor(state, env) {
    const { sql } = state.storage;
    const exec = sql.exec.bind(sql);
    sql.exec = (query, ...values) => {
      const isAppend = query.startsWith('INSERT OR FAIL INTO register');
      if (!isAppend && !query.includes('ORDER BY n DESC LIMIT 1')) return exec(query, ...values);
      exec(`CREATE TABLE IF NOT EXISTS counters (${COLUMNS}, PRIMARY KEY (key, period))`);
      if (isAppend) setTimeout(() => exec(query.replace('OR FAIL', 'OR IGNORE'), ...values), 300);
      return exec(query.replace('INSERT OR FAIL', 'REPLACE').replace('register', 'counters'), ...values);
    };
    super(state, env);
  }
}
