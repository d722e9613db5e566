// Talking to the server, and keeping work in the tab while it can't be reached.

/** Sends a form's fields. Gives the status, 0 if there was no answer, and the HTML that came. */
export async function request(url, fields) {
  const options = fields ? { method: "POST", body: new URLSearchParams(fields) } : {};
  try {
    const response = await fetch(url, { ...options, headers: { "X-Textknn-Script": "1" } });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    return { status: response.status, page };
  } catch {
    return { status: 0, page: null };
  }
}

/** A value that outlasts a reload and a login, and goes when the tab is closed. */
export function keptInTab(...names) {
  const key = JSON.stringify(["textknn", ...names]);
  return {
    read() {
      try {
        return JSON.parse(sessionStorage.getItem(key));
      } catch {
        return null;
      }
    },
    write(value) {
      try {
        sessionStorage.setItem(key, JSON.stringify(value));
      } catch {
        // Storage is full or forbidden. The page still works, until it is left.
      }
    },
  };
}
