// What the page keeps in the browser. A browser may refuse, as when a site's data is blocked.

export const kept = {
  get(name) {
    try {
      return JSON.parse(localStorage.getItem(`backchat.${name}`));
    } catch {
      return null;
    }
  },
  set(name, value) {
    try {
      localStorage.setItem(`backchat.${name}`, JSON.stringify(value));
    } catch {
      // The page works without it.
    }
  },
};
