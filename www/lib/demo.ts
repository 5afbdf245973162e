/** Whether the server has said that it is no demo. */
let isDeployed = false;

/** A fresh token for the demo sources, if the server runs with `--demo`. Rejects if it is out of reach. */
export async function demoToken(): Promise<string | undefined> {
  if (isDeployed) return undefined;
  const response = await fetch('/demo.json');
  isDeployed = response.status === 404;
  return response.ok ? (await response.json()).token : undefined;
}
