export { keepAlive } from './host.ts';

export const requestScoped = true;
