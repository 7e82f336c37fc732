// The part of the code that a hotspot is in.

const SCRIPT = /(?:^|[\s(/\\])([^\s(/\\]+\.(?:[cm]?[jt]sx?|jsm|py))\)?(?: from .*)?$/;
const NAMESPACES = /^[a-z_][a-z0-9_]*(?:::[a-z_][a-z0-9_]*)?(?=::)/;
const PACKAGES = /^[a-z][a-z0-9_]*(?:[./][a-z][a-z0-9_]*){1,2}(?=[./])/;

/** Give a function's script, or its outer namespaces or packages, or else its lib. @param {string} name @param {string} lib */
export function codeArea(name, lib) {
  return SCRIPT.exec(name)?.[1] ?? NAMESPACES.exec(name)?.[0] ?? PACKAGES.exec(name)?.[0] ?? (lib || "(none)");
}
