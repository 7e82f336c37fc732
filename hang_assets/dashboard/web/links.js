// The settings' URL templates, filled in.

/**
 * Null where the template is empty, or makes anything but a web address.
 * @param {string} template
 * @param {Record<string, string>} values
 */
export function fromTemplate(template, values) {
  return webAddress(
    template.replace(/\{(\w+)\}/g, (whole, name) =>
      Object.hasOwn(values, name) ? encodeURIComponent(values[name]) : whole,
    ),
  );
}

/** @param {string} text */
export function webAddress(text) {
  return /^https?:\/\//i.test(text) ? text : null;
}

/** What to look for in the source: a function without its parameters or its script, or else the script's file. @param {string} name */
export function sourceQuery(name) {
  const script = /^(?:(\S+) )?(?:\S*\/)?([^\s/]+\.(?:[cm]?[jt]sx?|jsm|py))(?::\d+)*$/.exec(name);
  if (script) return /^[\w$.#]+$/.test(script[1] ?? "") ? script[1] : script[2];
  const cut = name.replaceAll("(anonymous namespace)::", "").replace(/(?<=\w)[(<].*$/s, "");
  return cut.replace(/(:\d+)+$/, "");
}
