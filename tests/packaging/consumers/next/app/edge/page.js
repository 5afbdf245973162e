import { lease, mint } from '../../mint.js';

export const runtime = 'edge';

export default async function Page({ searchParams }) {
  const leased = await lease(await searchParams);
  return <output>{JSON.stringify({ minted: mint(), leased, isEdge: typeof EdgeRuntime === 'string' })}</output>;
}
