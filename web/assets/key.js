// The API key arrives in the URL's fragment, which browsers never send. It
// then moves to this tab's storage, so that a copied address does not carry it.
const storageName = "tagwell:key";

/** The name=value pairs after the URL's "#". */
export function fragment() {
  return new URLSearchParams(location.hash.slice(1));
}

/**
 * Rewrites the fragment without adding to the history.
 * @param {URLSearchParams} pairs
 */
export function replaceFragment(pairs) {
  history.replaceState(null, "", pairs.size ? `#${pairs}` : location.pathname);
}

/** Takes the key out of the fragment, and reports whether there was one. */
export function adoptKey() {
  const pairs = fragment();
  const key = pairs.get("key");
  if (key === null) return false;
  setKey(key);
  pairs.delete("key");
  replaceFragment(pairs);
  return true;
}

/** @param {string} key "" forgets it */
export function setKey(key) {
  sessionStorage.setItem(storageName, key.trim());
}

export function currentKey() {
  return sessionStorage.getItem(storageName) ?? "";
}
