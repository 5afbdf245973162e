// A journal in a bucket of S3, or of anything that has its API and honours conditional writes.
import { AwsClient } from 'aws4fetch';
import { CONDITIONS, type JournalStore } from './store.ts';

const PATIENCE_MS = 5_000;
const CREDENTIALS =
  'check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and any AWS_SESSION_TOKEN, and that they may get, put and list there';
const REGION = 'check AWS_REGION and AWS_ENDPOINT_URL';

const elements = (xml: string, name: string) =>
  [...xml.matchAll(new RegExp(`<${name}>([^<]*)</${name}>`, 'g'))].map(([, text]) => text as string);

function remedy(status: number, code: string): string {
  if (/Bucket/.test(code)) return 'create the bucket, or check its name';
  if (/Skewed/.test(code)) return "set this machine's clock";
  if (status === 401 || status === 403 || /Token/.test(code)) return CREDENTIALS;
  if (status === 501) return CONDITIONS;
  return status === 429 || status >= 500 ? 'try again, or check the state of the service' : REGION;
}

/** `address` is `s3://BUCKET/PREFIX`. */
export function s3Store(address: string, variables: Record<string, string | undefined>): JournalStore {
  const variable = (...names: string[]) => names.map((name) => variables[`AWS_${name}`]?.trim()).find(Boolean);
  const [bucket = '', ...folders] = address.slice('s3://'.length).split('/');
  if (!/^[a-z\d][\w.-]*$/i.test(bucket) || folders.some((folder) => /^\.\.?$/.test(folder))) {
    throw new Error('it must have the form s3://BUCKET/PREFIX, with any credentials in AWS_* variables');
  }
  const prefix = folders.flatMap((folder) => (folder ? `${folder}/` : [])).join('');
  const [accessKeyId, secretAccessKey] = [variable('ACCESS_KEY_ID'), variable('SECRET_ACCESS_KEY')];
  if (!accessKeyId || !secretAccessKey) throw new Error('set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY');
  const [region = 'us-east-1', sessionToken = ''] = [variable('REGION', 'DEFAULT_REGION'), variable('SESSION_TOKEN')];
  const endpoint = variable('ENDPOINT_URL_S3', 'ENDPOINT_URL') ?? `https://s3.${region}.amazonaws.com`;
  if (!/^https?:\/\/[^@\s]+$/i.test(endpoint)) throw new Error('AWS_ENDPOINT_URL must be an http or https address');
  const base = `${endpoint.replace(/\/+$/, '')}/${bucket}`;
  const signer = new AwsClient({ accessKeyId, secretAccessKey, sessionToken, region, service: 's3' });

  /** `undefined` if the key is absent or a condition does not hold. */
  async function send(method: string, path: string, init: { body?: string; headers?: Record<string, string> } = {}) {
    const request = await signer.sign(base + path, { ...init, method, redirect: 'manual' }).catch(() => {
      throw new Error(`the request could not be signed; ${CREDENTIALS}`);
    });
    const silence = ({ name, cause }: Error): never => {
      throw new Error(
        `${endpoint} did not answer (${Object(cause).code ?? name}); check the network and AWS_ENDPOINT_URL`,
      );
    };
    const signal = AbortSignal.timeout(PATIENCE_MS);
    let failure: Error | undefined;
    // A server may close a kept connection just as it is used again. MinIO does after each write that it refuses.
    const response = await fetch(request.clone(), { signal }).catch((error) => {
      failure = error;
      return fetch(request, { signal }).catch(silence);
    });
    // A write that is sent again may have failed its own condition.
    if (failure && method === 'PUT' && !response.ok) silence(failure);
    const [{ ok, status }, body] = [response, await response.text().catch(silence)];
    if (ok) {
      const version = response.headers.get('etag') ?? '';
      if (path.startsWith('?') ? body.includes('<ListBucketResult') : version) return { body, version };
      throw new Error(`${endpoint} does not answer as S3 does; ${REGION}`);
    }
    // S3's own message may quote the credentials, so only its code is shown.
    const [code = 'with no code'] = elements(body, 'Code');
    if (['NoSuchKey', 'PreconditionFailed', 'ConditionalRequestConflict'].includes(code)) return undefined;
    throw new Error(`S3 answered ${status} ${code.slice(0, 64)}; ${remedy(status, code)}`);
  }

  const pathOf = (key: string) => `/${(prefix + key).split('/').map(encodeURIComponent).join('/')}`;
  // A proxy that compresses an answer makes its ETag weak, and If-Match takes none of those.
  const get = (key: string) => send('GET', pathOf(key), { headers: { 'accept-encoding': 'identity' } });

  return {
    get,
    async put(key, body, replaces) {
      // MinIO lets If-Match pass for a key that is absent.
      if (replaces && !(await get(key))) return undefined;
      const headers: Record<string, string> = replaces ? { 'if-match': replaces } : { 'if-none-match': '*' };
      return (await send('PUT', pathOf(key), { body, headers }))?.version;
    },
    async list(folder, after, limit) {
      const [start, from] = [prefix + folder, prefix + folder + after].map(encodeURIComponent);
      const listed = await send('GET', `?list-type=2&prefix=${start}&start-after=${from}&max-keys=${limit}`);
      // Names have no character that XML escapes.
      return elements(listed?.body ?? '', 'Key').map((key) => key.slice(key.lastIndexOf('/') + 1));
    },
  };
}
