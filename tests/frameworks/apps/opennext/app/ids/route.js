import { answer } from '../../answer.js';

export async function GET(request) {
  return Response.json(await answer(Object.fromEntries(request.nextUrl.searchParams)));
}
