"""Find which package a function belongs to, and which versions of it a lock file or manifest names."""

import re
from fnmatch import fnmatch
from pathlib import PurePosixPath

_MANIFESTS = (
    "*.lock *.lockfile *-lock.json *-lock.yaml npm-shrinkwrap.json package.json *requirements*.txt *constraints*.txt "
    "requirements/*.txt pylock*.toml pyproject.toml Cargo.toml go.mod Gemfile pom.xml build.gradle* *.versions.toml"
)
_PACKAGE_FOLDER = re.compile(r"(?:(?:.*/)?(?:node_modules|site-packages|gems|pkg/mod)|crates)/(.+)")
_GO_MODULE = re.compile(
    r"(?:.*/)?pkg/mod/([^@]+(?=@)|(?:github|gitlab|bitbucket|golang)\.\w+/[^/]+/[^/]+|[^/]+/[^/]+)"
    r"(/v(?:[2-9]|\d\d)(?=/))?"
)
_FOLDER_VERSION = re.compile(r"-\d+\.\d.*|\.py$")
_VERSION = re.compile(rb"[\^~><]?=?\s?(?<![\w.])v?\d+\.\d[\w.+-]*")
_LINES_TO_VERSION = 2


def is_manifest(path: str) -> bool:
    return any(fnmatch(f"/{path}", f"*/{pattern}") for pattern in _MANIFESTS.split())


def path_in_package(file: str) -> str | None:
    """Return what follows the folder that packages are installed in, if the file is in one."""
    match = _PACKAGE_FOLDER.fullmatch(file.replace("\\", "/"))
    return match[1] if match else None


def package_of(function: str, file: str | None) -> str | None:
    """Name the package of a function that is not the application's own, as its manifest would."""
    if module := _GO_MODULE.match(file or ""):
        return module[1] + (module[2] or "")
    if path := path_in_package(file or ""):
        parts = PurePosixPath(path).parts
        return "/".join(parts[:2]) if parts[0].startswith("@") else _FOLDER_VERSION.sub("", parts[0])
    # A Rust or C++ name starts with its crate or namespace, and a JVM name with its group.
    prefix = re.match(r"<?(\w+)::|((?:com|org|io|net)\.\w+)\.", function)
    return prefix[1] or prefix[2] if prefix else None


def versions_of(package: str, manifest: bytes) -> tuple[str, ...]:
    """List the versions on the lines that name the package, or on a `version` line just below one."""
    # Python's packages are imported under one spelling and installed under others, such as yaml and PyYAML.
    name = re.sub(r"_|\\-", "[-_]", re.escape(package)).encode()
    end = rb"(?![\w/-])" if "." in package else rb"(?![\w/.-])"
    pattern = rb"(?im)(?:(?<![\w@./-])(?:py|python-)?|node_modules/|^\s*/)" + name + end
    versions: set[str] = set()
    for mention in re.finditer(pattern, manifest):
        rest, *below = manifest[mention.end() : mention.end() + 500].split(b"\n")[: 1 + _LINES_TO_VERSION]
        candidates = [line for line in below if re.match(rb"\W*version\b", line)] + [rest]
        if version := next(filter(None, map(_VERSION.search, candidates)), None):
            versions.add(version[0].decode().strip(" ="))
    # A lock file also lists the ranges that other packages ask for, which say nothing of what is installed.
    return tuple(sorted([version for version in versions if version[0] not in "^~<>"] or versions))
