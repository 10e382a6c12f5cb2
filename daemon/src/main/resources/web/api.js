// Requests to Lockstep, with the token of this tab.
const READ_MILLIS = 10_000;

// An answer that is no success, as against no answer.
export class Refused extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

// A header takes only Latin-1, so the token goes as a Basic password, which can be any text.
function authorization(token) {
  const encoded = Array.from(new TextEncoder().encode(`lockstep:${token}`), byte => String.fromCharCode(byte));
  return {Authorization: `Basic ${btoa(encoded.join(''))}`};
}

async function call(path, options, token = sessionStorage.getItem('token')) {
  const headers = {'Content-Type': 'application/json', ...token && authorization(token)};
  const response = await fetch(path, {headers, ...options});
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  throw new Refused(response.status, problem.detail ?? `The answer was ${response.status} ${response.statusText}.`);
}

export const get = (path, token) => call(path, {signal: AbortSignal.timeout(READ_MILLIS)}, token);
export const read = async route => (await get(`api/${route}`)).json();
export const post = async (route, body) => (await call(`api/${route}`, {method: 'POST', body: JSON.stringify(body)})).json();

// Only a token that Lockstep has accepted is kept, so no other can get in the way of the next try.
export async function signIn(token) {
  await get('api/verify', token);
  sessionStorage.setItem('token', token);
}
