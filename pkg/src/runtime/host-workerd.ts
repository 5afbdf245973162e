export { waitUntil as keepAlive } from 'cloudflare:workers';

export const requestScoped = true;
