const ENTITY = /&(?:[a-z][a-z\d]{1,31}|#\d{1,7}|#x[\da-f]{1,6});/gi;

const known = new Map<string, string>();

/** Turns each of Markdown's character references, such as `&amp;`, into its character. */
export function decodeEntities(text: string): string {
  return text.replace(ENTITY, (entity) => {
    const character = known.get(entity) ?? lookUp(entity);
    known.set(entity, character);
    return character;
  });
}

/**
 * The browser has the table of names. Its parser is given the reference alone, in a document that is never shown.
 * In an attribute it keeps white space, and leaves an unknown name as it is.
 */
function lookUp(entity: string): string {
  return new DOMParser().parseFromString(`<body title="${entity}">`, "text/html").body.title;
}
