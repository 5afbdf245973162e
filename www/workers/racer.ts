// Times one contender. Each has a worker of its own, so that none shapes another's JIT or heap.
import { uuidv4, uuidv7 } from 'mintid';
import { v4, v7 } from 'uuid';

const WARM_UP_MS = 50;
const LAP_MS = 150;
const CALLS_PER_LOOK = 2_000;

const CONTENDERS = {
  'mintid uuidv4()': () => uuidv4(),
  'crypto.randomUUID()': () => crypto.randomUUID(),
  'uuid v4()': () => v4(),
  'mintid uuidv7()': () => uuidv7(),
  'uuid v7()': () => v7(),
};

export type Contender = keyof typeof CONTENDERS;

function perSecond(mint: () => string, forMs: number): number {
  const start = performance.now();
  let [calls, sink] = [0, 0];
  for (; performance.now() - start < forMs; calls += CALLS_PER_LOOK) {
    // Reading a character makes the engine finish a string that was built in parts.
    for (let call = 0; call < CALLS_PER_LOOK; call++) sink ^= mint().charCodeAt(9);
  }
  Object.assign(globalThis, { sink });
  return (calls * 1_000) / (performance.now() - start);
}

addEventListener('message', ({ data }: MessageEvent<Contender>) => {
  perSecond(CONTENDERS[data], WARM_UP_MS);
  postMessage(perSecond(CONTENDERS[data], LAP_MS));
});
