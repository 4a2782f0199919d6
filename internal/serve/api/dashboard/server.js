// Requests to the admin routes, with the operator's token.

const tokenKey = "instep-token";

/** Reports whether text has the form of a JWT. Other characters could not even be sent in a header. @type {(text: string) => boolean} */
const isToken = text => /^[\w-]+\.[\w-]+\.[\w-]+$/.test(text);

/** The token of this tab, or null. */
export function token() {
  const text = sessionStorage.getItem(tokenKey);
  return text && isToken(text) ? text : null;
}

/** Keeps a token, or returns what is wrong with it. @type {(text: string) => string} */
export function signIn(text) {
  const stray = text.match(/[^\w.-]/u);
  if (stray) return `A token has only letters, digits and . - _ but this one has ${/\s/.test(stray[0]) ? "a space" : stray[0]} at position ${(stray.index ?? 0) + 1}. Paste it again without that.`;
  if (!isToken(text)) return "This is not a whole token: one has three parts, with dots between them.";
  sessionStorage.setItem(tokenKey, text);
  return "";
}

export const signOut = () => sessionStorage.removeItem(tokenKey);

/** An answer of the server itself that is not a success. */
export class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * Sends a request to a route under /v1/, as a POST if it has a body. It throws unless the answer is a success.
 * @param {string} route
 * @param {{body?: object, timeoutMS?: number}} options
 */
export async function request(route, { body, timeoutMS = 10_000 }) {
  const bearer = token();
  const answer = await fetch(`../v1/${route}`, {
    method: body ? "POST" : "GET",
    body: body && JSON.stringify(body),
    headers: bearer ? { Authorization: `Bearer ${bearer}` } : {},
    signal: AbortSignal.timeout(timeoutMS),
  });
  if (answer.ok) return answer;
  const problem = await answer.json().catch(() => ({}));
  throw problem.code ? new Refusal(answer.status, problem.error) : new Error(`a proxy answers HTTP ${answer.status}`);
}
