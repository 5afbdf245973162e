// The web page's screens that keep no state. They run as one, and so share a browser and their servers.
import './page/mint.js';
import './page/inspect.js';
import './page/choose.js';
