// The settings' URL templates, filled in.

/**
 * Give null where the template is empty, needs a value that is not known, or makes anything but a web address.
 * @param {string} template
 * @param {Record<string, string | null>} values
 */
export function fromTemplate(template, values) {
  if (Object.entries(values).some(([name, value]) => value === null && template.includes(`{${name}}`))) return null;
  return webAddress(
    template.replace(/\{(\w+)\}/g, (whole, name) => {
      if (!Object.hasOwn(values, name)) return whole;
      const encoded = encodeURIComponent(String(values[name]).toWellFormed());
      return name === "file" ? encoded.replaceAll("%2F", "/") : encoded;
    }),
  );
}

/** @param {string} template @param {{name: string, file: string, line: number}} frame */
export function sourceAddress(template, { name, file, line }) {
  const values = { function: sourceQuery(name), file: file || null, line: String(line || 1), revision: "HEAD" };
  return fromTemplate(template, values);
}

/** @param {string} text */
export function webAddress(text) {
  return /^https?:\/\//i.test(text) ? text : null;
}

/** Say what to look for in the source: a function without its parameters or its script, or else the script's file. @param {string} name */
export function sourceQuery(name) {
  const script = /^(?:(\S+) )?\(?(?:\S*\/)?([^\s/]+\.(?:[cm]?[jt]sx?|jsm|py))(?::\d+)*\)?(?: from .*)?$/.exec(name);
  if (script) return /^[\w$.#]+$/.test(script[1] ?? "") ? script[1] : script[2];
  const cut = name.replaceAll("(anonymous namespace)::", "").replace(/(?<=\w)[(<].*$/s, "");
  return cut.replace(/(:\d+)+$/, "");
}
