// S3 for tests. Start a server on it with `{ args: ['--journal', minio.newAddress()], env: minio.env }`.
import { NO_MINIO, startMinio } from '../../scripts/minio.ts';
import { findMinio } from '../../scripts/programs.ts';

/** The options of a test that needs MinIO. */
export const NEEDS_MINIO = { skip: !findMinio() && NO_MINIO };

/** Starts a MinIO that is stopped after the test or file that `context` belongs to: pass `t`, or `{ after }`. */
export async function minioFor(context) {
  const minio = await startMinio();
  context.after(minio.stop);
  return minio;
}
