// What is shown follows from the address, such as #/rules?board=shop&at=12, so any view can be shared.

export const encode = (values) => String(new URLSearchParams(Object.entries(values).filter(([, value]) => value != null && value !== "")));
const viewOf = (place) => place.view || (place.receipt ? "receipt" : place.board ? "board" : "inbox");

export const address = (place) => `#/${viewOf(place)}?${encode({ ...place, view: null })}`.replace(/\?$/, "");

/** The view may be left out, as in #board=shop and #receipt=r-…, which release 0.1.0 gave. */
export function currentPlace() {
  const [, view, query] = location.hash.match(/^#?(?:\/([^?]*)\??)?(.*)/);
  const place = Object.fromEntries([...new URLSearchParams(query)].filter(([, value]) => value));
  return { ...place, view: viewOf({ ...place, view }) };
}

export function go(place) {
  location.hash = address(place);
}
