// The till, the console, and what holds on every screen. These wait for refreshes and timeouts, so they take minutes.
import './page/offline.js';
import './page/console.js';
import './page/everywhere.js';
import './page/fit.js';
