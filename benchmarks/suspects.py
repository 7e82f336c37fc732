"""Times the ranking of a long range of commits, all of which edit a few large files that hold the hot functions."""

import argparse
import random
import tempfile
import time

import pygit2

from hang_assets.blame.repository import opened_repository
from hang_assets.blame.suspects.edits import SearchedRange
from hang_assets.blame.suspects.ranking import rank_commits
from hang_assets.blame.suspects.shares import ChangedFunction

FILES, FUNCTIONS_EACH, HOT_CALLEES = 5, 600, 14
BODY = "".join(f"  if (row[{n}] > limit) {{ total += scale(row[{n}], {n}); }}\n" for n in range(6))


def write_history(folder: str, commits: int) -> tuple[str, str, str]:
    """Return the first commit, the cause and the last. The history is packed, as a clone's is."""
    git, rng = pygit2.init_repository(folder, bare=True), random.Random(1)
    edits = [[""] * FUNCTIONS_EACH for _ in range(FILES)]
    tree, author = git.TreeBuilder(), pygit2.Signature("Benchmark", "benchmark@example.org", 0, 0)
    made: list[pygit2.Oid] = []
    for number in range(commits + 1):
        file, function = rng.randrange(FILES), rng.randrange(1, FUNCTIONS_EACH)
        if number == commits // 2:
            file, function = 0, 0
        edits[file][function] += f"  total += {number};\n"
        for own in [file] if made else range(FILES):
            text = "".join(f"function f{own}_{n}(row) {{\n{edit}{BODY}}}\n\n" for n, edit in enumerate(edits[own]))
            tree.insert(f"file{own}.js", git.create_blob(f"// A file\n\n{text}".encode()), pygit2.enums.FileMode.BLOB)
        made.append(git.create_commit(None, author, author, "Update", tree.write(), made[-1:]))
    git.references.create("refs/heads/main", made[-1])
    git.pack()
    return str(made[0]), str(made[commits // 2]), str(made[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commits", type=int, default=5000)
    commits = parser.parse_args().commits
    functions = [
        ChangedFunction(f"f{n % FILES}_{n}", f"file{n % FILES}.js", None, False, 1, 0.6 if n else 1, False)
        for n in range(1 + HOT_CALLEES)
    ]
    with tempfile.TemporaryDirectory() as folder:
        first, cause, last = write_history(folder, commits)
        started, cpu_started = time.perf_counter(), time.process_time()
        with opened_repository(folder) as repository:
            searched = SearchedRange(repository, repository.release(first), repository.release(last))
            suspects = rank_commits(searched, functions, rose=True, amount="time").suspects
        seconds, cpu_seconds = time.perf_counter() - started, time.process_time() - cpu_started
    is_right = [suspect.commit for suspect in suspects[:1]] == [cause]
    print(f"{commits:,} commits: {seconds:.1f} s, {cpu_seconds:.1f} s of CPU; the first suspect is right: {is_right}")


if __name__ == "__main__":
    main()
