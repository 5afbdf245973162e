/** Whether a promise dies with the request that made it, so that calls must not wait on each other's. */
export const requestScoped: boolean = false;

/** Keeps work going that no call waits for. */
export function keepAlive(_work: Promise<unknown>): void {}
