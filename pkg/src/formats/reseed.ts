import { shared } from '../runtime/shared.ts';

/** One for each holder of buffered entropy or IDs that has been used. */
const reseeders = () => shared('mintid.reseeders', new Set<() => void>());

export function onReseed(reseeder: () => void): void {
  reseeders().add(reseeder);
}

/** Drops buffered entropy and IDs. Call it when a copy of the process resumes, as after a VM snapshot. */
export function reseed(): void {
  for (const reseeder of reseeders()) reseeder();
}
