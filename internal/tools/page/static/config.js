// Where this page finds its server, and how it gets a token. Edit this file freely:
// `build web` keeps it, and changes only the two lines that its flags set.

/** The server's URL, such as "https://play.example.com:7420". Empty means the site that this page is on. */
export const server = "";

/** Where your backend gives out tokens. Leave it empty for a server that has no secret. */
export const tokenURL = "";

/**
 * Returns the token with which to join, or "" for none. It is called before each join.
 * As written, it posts the page's query to tokenURL, and takes the answer's text as the token.
 * @param {URLSearchParams} query the page's own, such as ?match=m1&name=Ada
 * @returns {Promise<string>}
 */
export async function getToken(query) {
  if (!tokenURL) return "";
  const response = await fetch(tokenURL, { method: "POST", body: query }).catch(() => {
    throw new Error(`${tokenURL} does not answer, or does not allow requests from this site.`);
  });
  const text = await response.text();
  if (!response.ok) throw new Error(`${tokenURL} gave no token (HTTP ${response.status}): ${text.slice(0, 200)}`);
  return text.trim();
}
